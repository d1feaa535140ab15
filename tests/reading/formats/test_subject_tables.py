"""One table of subjects by features."""

import numpy as np
import pytest

from elmscreen import read_cohort
from support.cohorts import errors, lines, write

VALUES = (np.random.default_rng(0).normal(size=(6, 3)) * [1, 10, 5000]).round(2)

LABELS = ["Contrôle", "Patient"] * 3

FEATURES = [
    ["id", "a", "b", "Fläche"],
    *([f"00{n}", *row] for n, row in enumerate(VALUES.tolist())),
]

PHENOTYPES = [
    ["Subject ID", "DX", "age"],
    *([f"00{n}", LABELS[n], 20.5 + n] for n in (5, 3, 1, 0, 2, 4)),
]


def test_only_features_of_a_single_table_become_features(tmp_path):
    header = ["", "SubjID", "record_id", "site", "Diagnosis", "group", "notes", "iq", "f1", "f2"]
    rows = [
        [n, f"s{n}", 100 + n, n % 2, n // 3, n // 3, "fine", 99, n * 0.5, "NA" if n else -9999]
        for n in range(6)
    ]
    rows[5][-1] = 3
    path = write(tmp_path / "t.csv", lines(header, *rows))
    cohort = read_cohort(path, label_column="diagnosis", covariates="iq")
    assert (cohort.features, cohort.labels, cohort.subjects[0]) == (
        ["f1", "f2"],
        list("000111"),
        "s0",
    )
    assert np.isnan(cohort.X[:, 1]).sum() == 5


def test_a_folder_with_a_feature_table_and_a_label_table(tmp_path):
    write(tmp_path / "a.csv", lines(*FEATURES))
    write(tmp_path / "b.csv", lines(*PHENOTYPES))
    assert read_cohort(tmp_path).labels == LABELS


def test_columns_of_numbers_are_offered_as_label_or_covariate(tmp_path):
    path = write(
        tmp_path / "t.csv", lines(("id", "iq", "f"), *((n, 90 + n, n / 3) for n in range(12)))
    )
    assert read_cohort(path).table_columns == ["iq", "f"]
    assert read_cohort(path, label_column="iq").features == ["f"]


@pytest.mark.parametrize(
    "header",
    [
        [("", "", "Default", "", "Visual", ""), ("id", "dx", "lh", "rh", "lh", "rh")],
        [("id", "dx", "Default", "Default", "Visual", "Visual"), ("", "", "lh", "rh", "lh", "rh")],
    ],
)
def test_the_levels_of_a_header_are_joined(tmp_path, header):
    rows = [(f"s{n}", "ab"[n % 2], n, 2, 3, 4.5) for n in range(4)]
    cohort = read_cohort(write(tmp_path / "t.csv", lines(*header, *rows)))
    assert cohort.features == ["Default_lh", "Default_rh", "Visual_lh", "Visual_rh"]
    assert (cohort.labels, cohort.X[:, 0].tolist()) == (list("abab"), [0, 1, 2, 3])


@pytest.mark.parametrize("first", ["s0", "Ada"])
def test_a_failed_first_subject_is_no_row_of_units_and_gets_one_message(tmp_path, first):
    rows = [
        [first[:-1] + end, *range(n, n + 30)]
        for n, end in enumerate("bcde" if first == "Ada" else "1234")
    ]
    table = lines(["id", *(f"f{n}" for n in range(30))], [first, *["failed"] * 30], *rows)
    [problem] = errors(write(tmp_path / "t.csv", table))
    assert "Likewise in 29 other columns" in problem.cause
