"""Labels from statistics packages, design matrices and folders; and groups in a join."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from scipy.io import savemat

from elmscreen import InputError, join_cohorts, read_cohort
from support.cohorts import asked, lines, random_matrices, write

DESIGN = np.array([[1, 0, 31], [1, 0, 45], [0, 1, 28], [0, 1, 52]])


def matrices(folder, names="s1 s2 s3 s4"):
    for name, matrix in zip(names.split(), random_matrices(4), strict=True):
        write(folder / f"{name}.txt", matrix)
    return folder


@pytest.mark.parametrize(
    ("suffix", "save"), [(".sav", pyreadstat.write_sav), (".dta", pyreadstat.write_dta)]
)
def test_value_labels(tmp_path, suffix, save):
    table = pd.DataFrame({"id": [4, 3, 2, 1], "dx": [1, 1, 2, 2], "mood": [1, 2, np.nan, 5]})
    words = {"dx": {1: "Patient", 2: "Control"}, "mood": {1: "low", 5: "high"}}
    save(table, path := tmp_path / f"labels{suffix}", variable_value_labels=words)
    cohort = read_cohort(matrices(tmp_path / "data"), labels=path, covariates="mood")
    assert (cohort.labels, cohort.positive) == (["Control"] * 2 + ["Patient"] * 2, "Patient")
    assert cohort.covariates == {"mood": [5, None, 2, 1]}


def test_a_sas_transport_file_beside_the_data(tmp_path):
    table = pd.DataFrame({"ID": ["s4", "s3", "s2", "s1"], "DX": [1.0, 1, 0, 0]})
    pyreadstat.write_xport(table, matrices(tmp_path) / "clinic.xpt")
    assert read_cohort(tmp_path).labels == list("0011")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("design.txt", lambda path: write(path, lines(*DESIGN, sep=" "))),
        ("design.txt", lambda path: write(path, lines(*DESIGN[:, :2], sep="\t"))),
        ("design.mat", lambda path: savemat(path, {"design": DESIGN})),
        (
            "design.mat",
            lambda path: write(path, "/NumWaves 3\n/Matrix\n" + lines(*DESIGN, sep=" ")),
        ),
    ],
)
def test_a_design_matrix_follows_the_files_only_when_told_to(tmp_path, name, save):
    folder = matrices(tmp_path / "data")
    save(path := tmp_path / name)
    assert asked(folder, labels=path) == ["subject_order"]
    cohort = read_cohort(folder, labels=path, subject_order="labels")
    assert (cohort.labels, cohort.positive) == (["group 1"] * 2 + ["group 2"] * 2, None)
    order = write(tmp_path / "order.txt", "s4\ns1\ns2\ns3")
    assert read_cohort(folder, labels=path, subject_order=order).labels[::3] == ["group 1"] * 2
    np.save(stack := tmp_path / "stack.npy", random_matrices(4))
    assert read_cohort(stack, labels=path, subject_order="labels").labels == cohort.labels


def test_files_that_sort_in_two_ways_need_their_order(tmp_path):
    path = write(tmp_path / "design.csv", lines(("control", "patient"), *DESIGN[:, :2]))
    folder = matrices(tmp_path / "data", "s1 s2 s3 s10")
    assert asked(folder, labels=path, subject_order="labels") == ["subject_order"]


def test_groups_as_folders_may_number_their_people_alike(tmp_path):
    cohort = read_cohort(matrices(tmp_path, "HC/01 HC/02 MDD/01 MDD/02"))
    assert dict(zip(cohort.subjects, cohort.labels, strict=True))["MDD_02"] == "MDD"
    assert (cohort.positive, len(set(cohort.people))) == ("MDD", 4)


def test_other_folders_are_only_offered(tmp_path):
    matrices(tmp_path, "Leeds/s1 Leeds/s2 York/s3 York/s4")
    assert read_cohort(tmp_path).labels is None
    assert read_cohort(tmp_path, site_column="folder").sites == ["Leeds", "Leeds", "York", "York"]


def table_of(path, labels, **options):
    rows = ((f"s{n}", label, n + 0.5) for n, label in enumerate(labels.split() * 3))
    return read_cohort(write(path, lines(("id", "dx", path.stem), *rows)), **options)


@pytest.mark.parametrize(
    "groups", [["A-", "amyloid=A++A+T+"], ["A-", "amyloid=A+", "Amyloid=A+T+"]]
)
def test_labels_with_a_plus_can_be_merged(tmp_path, groups):
    cohort = table_of(tmp_path / "a.csv", "A- A+ A+T+", groups=groups)
    assert cohort.labels == ["A-", "amyloid", "amyloid"] * 3


def test_a_join_follows_renamed_groups_but_not_swapped_ones(tmp_path):
    plain = table_of(tmp_path / "a.csv", "1 2", positive="1")
    renamed = table_of(tmp_path / "b.csv", "1 2", groups=["autism=1", "control=2"], positive="1")
    for pair in ([plain, renamed], [renamed, plain]):
        joined = join_cohorts(pair)
        assert (joined.labels[:2], joined.positive) == (["autism", "control"], "autism")
    swapped = table_of(tmp_path / "c.csv", "1 2", groups=["autism=2", "control=1"])
    with pytest.raises(InputError, match="label these subjects differently"):
        join_cohorts([renamed, swapped])


def test_a_join_ignores_the_case_of_labels(tmp_path):
    both = [table_of(tmp_path / "a.csv", "x y"), table_of(tmp_path / "b.csv", "X Y", positive="Y")]
    assert join_cohorts(both).positive == "y"
