"""One matrix a subject, as text or CIFTI."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from nibabel import cifti2

from elmscreen import read_cohort
from elmscreen.reading.formats.text_arrays import text_frame
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.text.grid import read_grid
from elmscreen.reading.text.plain import plain_numbers
from support.cohorts import errors, lines, random_matrices, said, upper, write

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
        text_frame(read_grid("x", data, ProblemLog(CohortOptions()))).values, values
    )


@pytest.mark.parametrize(
    "text", ["1 2\n3\n4 5 6", "1,,2\n3,,4", "1,2\n,3,4", "1,5\t2,5\n3,5\t4,5", "1,5 2,5\n3,5 4,5"]
)
def test_the_quick_parser_declines_what_it_would_misread(text):
    assert plain_numbers(text.encode()) is None


def test_regions_are_matched_by_name(tmp_path):
    write(tmp_path / "a.csv", lines(*named(MATRICES[0])))
    write(tmp_path / "b.csv", lines(NAMES[::-1], *rows(MATRICES[1][::-1, ::-1])))
    write(tmp_path / "c.csv", lines(NAMES[1:], *rows(MATRICES[2][1:, 1:])))
    expected = EDGES[:3].copy()
    expected[2, :5] = np.nan
    np.testing.assert_array_equal(read_cohort(tmp_path).X, expected)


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
