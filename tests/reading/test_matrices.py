"""One matrix a subject, and stacks of them."""

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from nibabel import cifti2
from nilearn.connectome import sym_matrix_to_vec
from scipy import sparse
from scipy.io import savemat

from elmscreen import read_cohort
from elmscreen.reading.findings import Findings
from elmscreen.reading.frames import text_frame
from elmscreen.reading.grid import read_grid
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.plain import plain_numbers
from support.cohorts import errors, lines, random_matrices, said, square, upper, write, zipped

MATRICES = random_matrices(4)
EDGES = np.array([upper(matrix) for matrix in MATRICES])
NAMES = ["Ins L", "Ins_R", "Put-L", "Put.R", "Größe", "PCC"]


def rows(matrix, number=str):
    return [[number(float(cell)) for cell in row] for row in matrix]


def comma(number):
    return str(number).replace(".", ",")


def named(matrix, corner=("",)):
    return [
        [*corner, *NAMES],
        *([name, *row] for name, row in zip(NAMES, rows(matrix), strict=True)),
    ]


TEXTS = {
    "spaces": lambda m: lines(*rows(m), sep=" "),
    "matlab": lambda m: "".join("".join(f"{v:16.7e}\t" for v in row) + "\r\n" for row in m),
    "trailing comma": lambda m: lines(*rows(m)).replace("\n", ",\n"),
    "comma and space": lambda m: lines(*rows(m), sep=", "),
    "semicolons and decimal commas": lambda m: lines(*rows(m, comma), sep=";"),
    "tabs and decimal commas": lambda m: lines(*rows(m, comma), sep="\t"),
    "spaces and decimal commas": lambda m: lines(*rows(m, comma), sep=" "),
    "leading tab": lambda m: lines(*(["", *row] for row in rows(m)), sep="\t"),
    "comment": lambda m: "# made by a script, on a Monday\n" + lines(*rows(m), sep=" "),
    "title and empty rows": lambda m: "Subject 1\n\n" + lines(*rows(m)).replace("\n", "\n\n"),
    "old Mac lines": lambda m: lines(*rows(m)).replace("\n", "\r"),
    "UTF-16": lambda m: lines(*rows(m), sep="\t").encode("utf-16"),
    "BOM": lambda m: lines(*rows(m)).encode("utf-8-sig"),
    "numbered header": lambda m: lines(range(6), *rows(m)),
    "numbered both ways": lambda m: lines(
        ["", *range(6)], *([n, *r] for n, r in enumerate(rows(m)))
    ),
    "upper triangle": lambda m: lines(*rows(np.triu(m)), sep=" ").replace("\n", " \n"),
    "lower triangle": lambda m: lines(*rows(np.tril(m))),
    "infinite diagonal": lambda m: lines(*rows(m)).replace("1.0", "Inf"),
    "error diagonal": lambda m: lines(*rows(m)).replace("1.0", "#DIV/0!"),
    "empty diagonal": lambda m: lines(*rows(m)).replace("1.0", ""),
    "names on top": lambda m: lines(NAMES, *rows(m)),
    "names at the side": lambda m: lines(*named(m)[1:]),
    "names both ways": lambda m: lines(*named(m), sep="\t").encode("cp1252"),
    "names as R writes them": lambda m: lines(
        *([f'"{c}"' for c in r] for r in named(m, ())), sep=" "
    ),
}


@pytest.mark.parametrize("form", TEXTS)
def test_text_as_it_is_really_saved(tmp_path, form):
    for index, matrix in enumerate(MATRICES):
        write(tmp_path / f"s{index}.csv", TEXTS[form](matrix))
    cohort = read_cohort(tmp_path)
    np.testing.assert_allclose(cohort.X, EDGES)
    assert cohort.subjects == ["s0", "s1", "s2", "s3"]
    assert cohort.features[1] == ("Ins L--Put-L" if form.startswith("names") else "1--3")


@given(
    arrays(float, st.tuples(st.integers(2, 5), st.integers(2, 5)), elements=st.floats(-1e9, 1e9)),
    st.sampled_from([" ", "\t", ",", ", "]),
)
def test_the_quick_and_the_general_parser_agree_with_what_was_written(values, sep):
    values += 0.125  # So that no row or column merely counts.
    data = lines(*rows(values), sep=sep).encode()
    np.testing.assert_array_equal(plain_numbers(data), values)
    np.testing.assert_array_equal(
        text_frame(read_grid("x", data, Findings(CohortOptions()))).values, values
    )


@pytest.mark.parametrize(
    "text", ["1 2\n3\n4 5 6", "1,,2\n3,,4", "1,2\n,3,4", "1,5\t2,5\n3,5\t4,5", "1,5 2,5\n3,5 4,5"]
)
def test_the_quick_parser_declines_what_it_would_misread(text):
    assert plain_numbers(text.encode()) is None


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


def test_regions_are_matched_by_name(tmp_path):
    write(tmp_path / "a.csv", lines(*named(MATRICES[0])))
    write(tmp_path / "b.csv", lines(NAMES[::-1], *rows(MATRICES[1][::-1, ::-1])))
    write(tmp_path / "c.csv", lines(NAMES[1:], *rows(MATRICES[2][1:, 1:])))
    expected = EDGES[:3].copy()
    expected[2, :5] = np.nan
    np.testing.assert_array_equal(read_cohort(tmp_path).X, expected)


def test_aal90_is_cut_from_aal116_but_from_nothing_else(tmp_path):
    [matrix] = random_matrices(1, 120)
    cohort = read_cohort(write(tmp_path / "a.txt", matrix[:116, :116]), atlas="aal90")
    np.testing.assert_array_equal(cohort.X[0], upper(matrix[:90, :90]))
    assert cohort.features[::4004] == [
        "Precentral_L--Precentral_R",
        "Temporal_Inf_L--Temporal_Inf_R",
    ]
    [problem] = errors(write(tmp_path / "b.txt", matrix), atlas="aal90")
    assert "120 regions" in problem.cause
    desikan = read_cohort(write(tmp_path / "c.txt", matrix[:68, :68]), atlas="desikan68")
    assert desikan.features[-1] == "rh_transversetemporal--rh_insula"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("atlas.node", "# x y z\n" + "\n".join(f"-1.5\t2\t3\t1\t4\tR{n}" for n in range(6))),
        (
            "atlas.csv",
            lines(("index", "Name", "lobe"), *((n + 1, f"R{n}", "Frontal") for n in range(6))),
        ),
        ("atlas.txt", lines(*((n + 1, f"R{n}") for n in range(6)), sep=" ")),
        ("atlas.txt", lines(*([f"R{n}"] for n in range(6)))),
        ("atlas.csv", lines([f"R{n}" for n in range(6)])),
    ],
)
def test_an_atlas_from_a_file(tmp_path, name, content):
    write(tmp_path / "s1.edge", MATRICES[0])
    assert read_cohort(tmp_path, atlas=write(tmp_path / name, content)).features[-1] == "R4--R5"


def test_every_bad_file_is_named_at_once_and_can_be_left_out(tmp_path):
    for index, matrix in enumerate(MATRICES):
        write(tmp_path / f"good{index}.txt", matrix)
    whole = lines(*rows(MATRICES[0]))
    bad = {
        "small.txt": (MATRICES[0][:5, :5], "5 regions"),
        "oblong.txt": (MATRICES[0][:4], "square"),
        "cut.txt": (whole[:-20], "Line 6"),
        "typo.txt": (
            whole.replace("1.0", "l.O", 3).replace("l.O", "1.0", 2),
            "Line 3, column 3: 'l.O'",
        ),
        "empty.txt": ("", "empty"),
        "zeros.txt": (np.zeros((6, 6)), "all NaN or 0"),
        "broken.mat": (b"MATLAB 5.0 MAT-file" + bytes(range(200)), "cannot be read"),
        "picture.dat": (bytes(range(256)), "not text"),
        "pointer.txt": ("../../.git/annex/objects/xy/SHA256E-s1--ab.txt\n", "datalad get"),
    }
    for name, (content, _) in bad.items():
        write(tmp_path / name, content)
    found = {problem.file.rpartition("/")[2]: str(problem) for problem in errors(tmp_path)}
    assert found.keys() == bad.keys()
    assert [name for name, (_, cause) in bad.items() if cause not in found[name]] == []
    cohort = read_cohort(tmp_path, skip_unreadable=True)
    np.testing.assert_array_equal(cohort.X, EDGES)
    assert all(name in said(cohort) for name in bad)


def test_cifti(tmp_path):
    def parcel(index):
        return cifti2.BrainModelAxis.from_mask(np.arange(6) == index, name="CortexLeft")

    axis = cifti2.ParcelsAxis.from_brain_models([(f"P{n}", parcel(n)) for n in range(6)])
    for index, matrix in enumerate(MATRICES):
        cifti2.Cifti2Image(matrix, (axis, axis)).to_filename(tmp_path / f"s{index}.pconn.nii")
    cohort = read_cohort(tmp_path)
    np.testing.assert_allclose(cohort.X, EDGES)
    assert (cohort.subjects[0], cohort.features[0]) == ("s0", "P0--P1")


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


@pytest.mark.parametrize("pattern", ["{}--{}", "ROI{}_ROI{}", "fc_{}_{}"])
def test_flattened_edges_with_names_in_any_order(tmp_path, pattern):
    a, b = np.tril_indices(6, -1)
    header = ["id", "age", *(pattern.format(i + 1, j + 1) for i, j in zip(b, a, strict=True))]
    path = write(
        tmp_path / "t.csv",
        lines(header, *([f"s{n}", 30, *m[a, b]] for n, m in enumerate(MATRICES))),
    )
    cohort = read_cohort(path)
    np.testing.assert_array_equal(cohort.X, EDGES)
    assert (cohort.kind, len(cohort.regions), cohort.table_columns) == ("matrix", 6, ["age"])


def test_unnamed_edges_need_their_order(tmp_path):
    flat = sym_matrix_to_vec(MATRICES, discard_diagonal=True)
    header = ["id", *(f"e{n}" for n in range(15))]
    path = write(
        tmp_path / "t.csv", lines(header, *([f"s{n}", *row] for n, row in enumerate(flat)))
    )
    assert errors(path, kind="matrix")[0].option == "edge_order"
    np.testing.assert_array_equal(read_cohort(path, edge_order="columns").X, EDGES)
    np.save(path := tmp_path / "t.npy", EDGES)
    np.testing.assert_array_equal(square(read_cohort(path, edge_order="rows").X[1]), MATRICES[1])
