"""Only the same measure of the same person is a repeat."""

import numpy as np
import pytest

from elmscreen import read_cohort
from support.cohorts import asked, errors, random_matrices, upper, write

MATRICES = random_matrices(8)

EDGES = np.array([upper(matrix) for matrix in MATRICES])


def write_all(folder, names):
    for name, matrix in zip(names.split(), MATRICES, strict=False):
        write(folder / f"{name}.txt", matrix)
    return folder


@pytest.mark.parametrize(
    "pattern",
    ["sub-{0}_desc-{1}", "P{0}/{1}", "{1}/P{0}", "P{0}_{1}", "P{0}/P{0}_{1}", "all/P{0}/rest/{1}"],
)
@pytest.mark.parametrize("repeats", [None, "average", "keep"])
def test_different_measures_are_no_repeats(tmp_path, pattern, repeats):
    write_all(tmp_path, " ".join(pattern.format(n, m) for n in range(4) for m in ("fc", "sc")))
    write(tmp_path / "participants.csv", "id,dx\n0,a\n1,a\n2,b\n3,b\n")
    [question] = errors(tmp_path, repeats=repeats)
    assert question.option == "variant"
    cohort = read_cohort(tmp_path, repeats=repeats, variant=question.choices[1])
    np.testing.assert_array_equal(cohort.X, EDGES[1::2])
    assert cohort.labels == list("aabb")


def test_measures_named_before_the_id_are_no_repeats(tmp_path):
    write_all(tmp_path / "data", "fc_1 fc_2 sc_1 sc_2")
    options = {"labels": write(tmp_path / "l.csv", "id,dx\nfc_1,a\nfc_2,b\n"), "variant": "fc"}
    np.testing.assert_array_equal(read_cohort(tmp_path / "data", **options).X, EDGES[:2])


def test_different_people_whose_files_share_a_name(tmp_path):
    write_all(tmp_path, "Leeds/01 Leeds/02 Leeds/03 York/01 York/02 York/03")
    assert asked(tmp_path, repeats="average") == ["variant"]
    cohort = read_cohort(tmp_path, repeats="average", namesakes="people")
    assert cohort.subjects[:2] == ["Leeds_01", "York_01"]
    np.testing.assert_array_equal(cohort.X, EDGES[[0, 3, 1, 4, 2, 5]])
    averaged = read_cohort(tmp_path, repeats="average", namesakes="scans")
    np.testing.assert_allclose(averaged.X, (EDGES[:3] + EDGES[3:6]) / 2)


def test_folders_of_the_same_name_are_asked_about(tmp_path):
    folders = [write_all(tmp_path / site / "data", "s1 s2") for site in "ab"]
    assert asked(folders, repeats="average") == ["namesakes"]
    assert len(read_cohort(folders, repeats="average", namesakes="people").subjects) == 4


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("sub-{}_ses-post", "sub-{}_ses-pre"),
        ("sub-{}_ses-10", "sub-{}_ses-9"),
        ("sub-{}_ses-m06", "sub-{}_ses-bl"),
        ("sub-{}_ses-post_run-1", "sub-{}_ses-pre_run-2"),
        ("after/P{}", "before/P{}"),
        ("P{}/visit2/fc", "P{}/visit1/fc"),
    ],
)
def test_the_first_scan_is_the_first_in_time(tmp_path, later, earlier):
    write_all(tmp_path, " ".join(name.format(n) for n in range(4) for name in (later, earlier)))
    np.testing.assert_array_equal(read_cohort(tmp_path, repeats="first").X, EDGES[1::2])


def test_an_order_that_the_names_leave_open_is_asked_about(tmp_path):
    write_all(tmp_path, "sub-1_ses-drug sub-1_ses-placebo sub-2_ses-drug sub-2_ses-placebo")
    assert asked(tmp_path, repeats="first") == ["session_order"]
    cohort = read_cohort(tmp_path, repeats="first", session_order=["ses-Placebo", "drug"])
    np.testing.assert_array_equal(cohort.X, EDGES[[1, 3]])


def test_the_label_table_can_order_the_scans(tmp_path):
    table = "scan,person,visit,dx\na1,p,2,x\na2,p,1,x\na3,q,1,y\na4,r,1,y\n"
    options = {"labels": write(tmp_path / "l.csv", table), "repeats": "first"}
    folder = write_all(tmp_path / "data", "a1 a2 a3 a4")
    assert read_cohort(folder, **options).subjects == ["a2", "a3", "a4"]
    write(options["labels"], table.replace("visit", "room"))
    assert asked(folder, **options) == ["session_order"]
