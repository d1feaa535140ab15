"""Faults that users of other tools have reported.

The rest of that list is tested with its subject: a FreeSurfer folder without a file, tiny sites,
and a held-out subject multiplied by 100.
"""

import numpy as np

from elmscreen import read_cohort
from support.cohorts import errors, lines, random_matrices, run, said, upper, write


def test_ids_with_and_without_leading_zeros(tmp_path):
    for name, matrix in zip(("0010064", "6115230"), random_matrices(2), strict=True):
        write(tmp_path / "data" / f"{name}.txt", matrix)
    labels = write(tmp_path / "l.csv", "ScanDir ID,DX\n6115230,1\n10064,0\n")
    assert read_cohort(tmp_path / "data", labels=labels).labels == ["0", "1"]


def test_labels_follow_ids_not_position(tmp_path):
    for index, matrix in enumerate(random_matrices(4)):
        write(tmp_path / "data" / f"s{index}.txt", matrix)
    labels = write(tmp_path / "l.csv", "id,dx\ns3,b\ns2,b\ns1,b\ns0,a\n")
    assert read_cohort(tmp_path / "data", labels=labels).labels == list("abbb")


def test_pearson_is_not_shrunk(tmp_path):
    series = np.random.default_rng(0).normal(size=(12, 5))
    cohort = read_cohort(write(tmp_path / "s.txt", series), time_axis="rows")
    z = (series - series.mean(axis=0)) / series.std(axis=0)
    np.testing.assert_allclose(cohort.X[0], upper(z.T @ z / 12))


def test_features_run_along_the_upper_triangle_unscaled(tmp_path):
    matrix = np.triu(np.add.outer(10 * np.arange(1, 5), np.arange(1, 5)), 1)
    cohort = read_cohort(write(tmp_path / "s.txt", matrix))
    assert cohort.X.tolist() == [[12, 13, 14, 23, 24, 34]]
    assert cohort.features == ["1--2", "1--3", "1--4", "2--3", "2--4", "3--4"]


def test_constant_regions_and_their_subject_are_named(tmp_path):
    for index in range(3):
        series = np.random.default_rng(index).normal(size=(20, 116))
        series[:, [1, 101]] *= index != 1
        write(tmp_path / f"s{index}.txt", series)
    assert "s1 (Precentral_R)" in said(read_cohort(tmp_path, atlas="aal90"))


def test_parcels_missing_in_different_subjects(tmp_path):
    for index, matrix in enumerate(random_matrices(2)):
        matrix[index], matrix[:, index] = np.nan, np.nan
        write(tmp_path / f"s{index}.tsv", lines(*matrix, sep="\t").replace("nan", "n/a"))
    cohort = read_cohort(tmp_path)
    assert np.isnan(cohort.X).sum(axis=1).tolist() == [5, 5]
    assert "10 missing values in 2 subjects" in said(cohort)


def test_no_triangle_is_picked_silently(tmp_path):
    path = write(tmp_path / "s.txt", "NaN 0.2 0.1\n0.5 NaN 0.3\n0.1 0.3 NaN\n")
    assert [problem.option for problem in errors(path)] == ["triangle"]
    firsts = [read_cohort(path, triangle=choice).X[0, 0] for choice in ("upper", "lower", "mean")]
    assert firsts == [0.2, 0.5, 0.35]


def test_constant_columns_and_a_site_of_one_give_finite_scores(tmp_path):
    rows = [[f"s{n}", n % 2, "aaaaabbbbbc"[n], 7, n * n % 5] for n in range(11)]
    cohort = read_cohort(write(tmp_path / "t.csv", lines(("id", "dx", "site", "flat", "f"), *rows)))
    assert "Constant" in said(cohort)
    assert np.isfinite(run(cohort).tables["predictions"]["score_1"]).all()
