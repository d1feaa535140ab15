"""The cases in the test data's layouts/."""

import csv

import numpy as np

LAYOUTS = [
    "afni-netcc",
    "afni-roistats",
    "atlas-background-row",
    "atlas-coordinates-only",
    "atlas-repeated-names",
    "atlas-workbench-list",
    "conn-series",
    "conn-whole-folder",
    "edge-lists",
    "group-folders",
    "halfpipe",
    "is-control",
    "subject-folders",
    "units-row",
    "xcpd-whole-folder",
]


def assert_expected(folder, subjects, labels, X):
    _, *rows = csv.reader((folder / "expected.csv").read_text().splitlines())
    assert list(zip(subjects, labels, strict=True)) == [tuple(row[:2]) for row in rows]
    np.testing.assert_allclose(X, np.array([row[2:] for row in rows], float), atol=2e-4)
