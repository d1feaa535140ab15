"""Arrays and stacks of them in .npy, .npz and .mat files."""

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from elmscreen import read_cohort
from support.cohorts import errors, lines, random_matrices, upper, write, zipped

MATRICES = random_matrices(4)

EDGES = np.array([upper(matrix) for matrix in MATRICES])


@pytest.mark.parametrize(
    ("suffix", "save"),
    [
        (".npy", np.save),
        (".npz", lambda path, m: np.savez(path, fc=m, tr=2.0)),
        (".mat", lambda path, m: savemat(path, {"fc": m, "note": "x"})),
        (".mat", lambda path, m: savemat(path, {"result": {"fc": m}})),
        (".mat", lambda path, m: savemat(path, {"fc": sparse.csc_array(m)})),
    ],
)
def test_binary_files_loose_and_zipped(tmp_path, suffix, save):
    (folder := tmp_path / "loose").mkdir()
    for index, matrix in enumerate(MATRICES):
        save(folder / f"s{index}{suffix}", matrix)
    members = {f"deep/{path.name}": path.read_bytes() for path in folder.iterdir()}
    litter = {"__MACOSX/deep/._s0.npy": b"\0", ".DS_Store": b"\0", "README.txt": "Our data"}
    for path in (folder, write(tmp_path / "all.zip", zipped(members | litter))):
        np.testing.assert_array_equal(read_cohort(path).X, EDGES)


def test_several_variables_are_asked_about(tmp_path):
    savemat(tmp_path / "s1.mat", {"PValMatrix": MATRICES[1], "CorrMatrix": MATRICES[0]})
    [question] = errors(tmp_path)
    assert (question.option, question.file) == ("variable", f"{tmp_path.name}/s1.mat")
    assert "CorrMatrix" in question.choices
    np.testing.assert_array_equal(read_cohort(tmp_path, variable="corrmatrix").X, EDGES[:1])


IDS = ["007", "008", "009", "010"]

LABELS = lines(("id", "dx"), (10, "patient"), (9, "control"), (8, "patient"), (7, "control"))


def save_73(path, stack):
    """As MATLAB writes it: reversed axes, a cell of references, and an empty array as its size."""
    with h5py.File(path, "w", userblock_size=512) as file:
        file["fc"] = stack.T
        file["nothing"] = np.zeros((2, 2), np.uint64)
        file["nothing"].attrs["MATLAB_empty"] = 1
        references = []
        for name in IDS:
            text = file.create_dataset(
                f"#refs#/{name}", data=np.array([[ord(c)] for c in name], np.uint16)
            )
            text.attrs["MATLAB_class"] = np.bytes_("char")
            references.append([text.ref])
        file.create_dataset("subjects", data=references, dtype=h5py.ref_dtype)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


def cell_of(items):
    cell = np.empty(len(items), object)
    for index, item in enumerate(items):
        cell[index] = item
    return cell


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npz", lambda path: np.savez(path, fc=MATRICES, subject_ids=IDS)),
        ("a.mat", lambda path: savemat(path, {"fc": MATRICES.T, "ids": cell_of(IDS)})),
        ("a.mat", lambda path: savemat(path, {"fc": cell_of(MATRICES), "SubID": [7, 8, 9, 10]})),
        ("a.mat", lambda path: save_73(path, MATRICES.T)),
    ],
)
def test_stacks_that_hold_their_ids(tmp_path, name, save):
    save(tmp_path / name)
    cohort = read_cohort(tmp_path / name, labels=write(tmp_path / "labels.csv", LABELS))
    np.testing.assert_array_equal(cohort.X, EDGES)
    assert cohort.labels == ["control", "patient", "control", "patient"]


def test_an_archive_of_one_array_a_subject(tmp_path):
    np.savez(path := tmp_path / "a.npz", **dict(zip(IDS, MATRICES, strict=True)))
    assert errors(path)[0].option == "variable"
    assert read_cohort(path, variable="*").subjects == IDS


def test_a_stack_without_ids_is_never_joined_by_position_unasked(tmp_path):
    np.save(stack := tmp_path / "stack.npy", MATRICES)
    labels = write(
        tmp_path / "labels.csv", lines(("id", "dx"), (4, "a"), (3, "b"), (2, "c"), (1, "c"))
    )
    assert [problem.option for problem in errors(stack, labels=labels)] == ["subject_order"]
    assert read_cohort(stack, labels=labels, subject_order="labels").labels == list("abcc")
    ids = write(tmp_path / "ids.txt", "1\n2\n3\n4\n")
    assert read_cohort(stack, labels=labels, subject_order=ids).labels == list("ccba")
    assert (
        "lists 3 subjects"
        in errors(stack, labels=labels, subject_order=write(ids, "1\n2\n3\n"))[0].cause
    )


def test_labels_without_ids_or_header(tmp_path):
    np.save(stack := tmp_path / "stack.npy", MATRICES)
    labels = write(tmp_path / "label.txt", "-1\n1\n1\n-1\n")
    assert read_cohort(stack, labels=labels, subject_order="labels").labels == [
        "-1",
        "1",
        "1",
        "-1",
    ]


def test_a_cube_is_settled_by_symmetry_or_asked_about(tmp_path):
    cube = random_matrices(6)
    np.save(path := tmp_path / "cube.npy", cube.T)
    np.testing.assert_array_equal(read_cohort(path).X, [upper(matrix) for matrix in cube])
    np.save(path, np.triu(cube).transpose(1, 2, 0))
    assert errors(path)[0].option == "subject_axis"
    np.testing.assert_array_equal(read_cohort(path, subject_axis="last").X[2], upper(cube[2]))
