"""Matching, against every possible pairing, and on ABIDE."""

from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elmscreen import InputError, flow_table, participants_table, read_cohort
from elmscreen.reading.selection import assignment
from support.studies import confounded, matched


def frame(cohort):
    columns = {"set": cohort.matched_sets, "label": cohort.labels, "site": cohort.sites}
    return pd.DataFrame(cohort.phenotypes | columns)


def smd(table, column):
    groups = table.groupby("label")[column]
    return np.ptp(groups.mean()) / np.sqrt(groups.var().mean())


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(4, 5))
def test_no_pairing_has_more_pairs_or_as_many_nearer_ones(seed, n_a, n_b):
    rng = np.random.default_rng(seed)
    a, b, calipers = rng.normal(size=(n_a, 2)), rng.normal(size=(n_b, 2)), np.array([1, 1.5])

    def merit(rows, partners):
        gaps = np.abs(a[rows] - b[partners])
        gaps = gaps[(gaps <= calipers).all(axis=1)]
        return len(gaps), -np.square(gaps).sum()

    best = max(merit(range(n_a), list(order)) for order in permutations(range(n_b), n_a))
    rows, partners = assignment.optimal_pairs(a, b, calipers)
    assert (rows.size, merit(rows, partners)[1]) == pytest.approx(best)


@pytest.mark.parametrize("n_groups", [2, 3])
def test_a_set_has_one_of_each_group_alike_in_all_that_was_asked(n_groups):
    cohort = confounded(0, n=400)
    labels = ["sibling" if n_groups == 3 and n % 3 == 0 else x for n, x in enumerate(cohort.labels)]
    cohort = replace(cohort, labels=labels)
    cohort.phenotypes["age"][5] = None
    result = matched(cohort, "age:1", "sex", "mean_fd")
    table = frame(result)
    sets = table.groupby("set")
    assert set(sets.size()) == set(sets.label.nunique()) == {n_groups}
    assert set(sets.site.nunique()) == set(sets.sex.nunique()) == {1}
    assert sets.age.agg(np.ptp).max() <= n_groups - 1 + 1e-9
    assert max(smd(table, "age"), smd(table, "mean_fd")) < 0.1 < smd(frame(cohort), "mean_fd")
    assert len(table) > 100
    assert flow_table(result)["n_missing"][1] == 1
    blind = matched(replace(cohort, X=cohort.X[::-1]), "age:1", "sex", "mean_fd")
    assert (blind.subjects, blind.matched_sets) == (result.subjects, result.matched_sets)


def test_a_persons_scans_are_matched_together():
    cohort = confounded(1)
    twice = replace(cohort.take([*range(80), *range(0, 80, 3)]), people=None)
    result = matched(replace(twice, people=twice.subjects))
    assert set(result.subjects) == set(matched(cohort).subjects)
    assert len(set(zip(result.people, result.matched_sets, strict=True))) == len({*result.people})


def test_a_large_stratum_is_matched_in_bands(monkeypatch):
    cohort = replace(confounded(2, n=600), sites=None)
    whole = [len(matched(cohort, column).subjects) for column in ("age", "sex")]
    monkeypatch.setattr(assignment, "_MOST_CELLS", 10_000)
    banded = [matched(cohort, column) for column in ("age", "sex")]
    assert all(len(b.subjects) > 0.9 * n for b, n in zip(banded, whole, strict=True))
    assert set(Counter(banded[0].matched_sets).values()) == {2}


@pytest.mark.parametrize(
    ("changes", "match", "said"),
    [
        ({}, "height", "no column height"),
        ({}, "sex:2", "cannot be matched to within 2"),
        ({"columns": {"label_column": "sex"}}, "sex", "sex is the label"),
        ({"continuous": True, "labels": list(map(str, range(80)))}, "age", "no groups"),
        ({"labels": None}, "age", "needs 2 to 20 groups"),
        ({"people": ["one"] * 80}, "age", "scans in several groups"),
        ({"sites": list(map(str, range(80)))}, "age", "alike in age within a site"),
        ({"phenotypes": {"age": [999.0, *map(float, range(79))]}}, "age", "far from its other"),
        ({"phenotypes": {"age": ["old", *map(float, range(79))]}}, "age", "but also old"),
        ({"phenotypes": {"age": [None] * 80}}, "age", "alike in age"),
    ],
)
def test_what_cannot_be_matched_is_refused(changes, match, said):
    with pytest.raises(InputError, match=said) as raised:
        matched(replace(confounded(0), **changes), match)
    assert raised.value.problems[0].option == "match"


def test_abide_is_balanced_and_keeps_half(data):
    cohort = read_cohort(
        data / "cohorts/abide-871",
        labels=data / "cohorts/abide-phenotypes.csv",
        label_column="DX_GROUP",
        positive=1,
        time_axis="rows",
        where=["AGE_AT_SCAN < 18", "func_mean_fd <= 0.2"],
        match=["AGE_AT_SCAN", "func_mean_fd"],
    )
    table = pd.read_csv(data / "cohorts/abide-phenotypes.csv").rename(columns={"DX_GROUP": "label"})
    table = table[table.SUB_ID.isin(map(int, cohort.subjects))]
    assert flow_table(cohort)["n_left"][:3] == [871, 605, 533]
    assert 2 * len(table) >= 533
    assert max(smd(table, name) for name in ("AGE_AT_SCAN", "func_mean_fd", "SEX")) < 0.1
    assert not any(participants_table(cohort)["imbalanced"])
