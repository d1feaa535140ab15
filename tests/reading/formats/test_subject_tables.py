"""One table of subjects by features."""

import numpy as np

from elmscreen import read_cohort
from support.cohorts import lines, write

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
