from dataclasses import replace

import numpy as np
import pytest

from elmscreen.evaluation.agreement import findings_in, outcomes_in
from elmscreen.reporting.comparison import compare
from support.cohorts import run, table_cohort

QUICK = {"n_rounds": 2, "n_hidden": 30, "n_folds": 2, "n_feature_permutations": 99}


@pytest.fixture(scope="module")
def runs():
    """150 of 170 features differ. The second has other people, scans twice, and the other sign."""
    y = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, 170))
    X[:, :150] += 3 * y[:, None]
    cohort = table_cohort(X, y, people=[f"p{row % 40}" for row in range(60)])
    other = replace(cohort.take(list(range(10, 60))), positive="0", options={"where": ["age > 9"]})
    return run(cohort, **QUICK), run(other, **QUICK | {"n_folds": 3})


def test_options_are_put_in_words_and_no_shared_finding_is_cut(runs):
    comparison = compare(runs)
    assert {row.title: row.values for row in comparison.in_words} == {
        "Inclusion rules": ["None", "age > 9"],
        "Subjects": ["60", "50"],
        "Folds": ["2", "3"],
    }
    assert {row.finding for row in comparison.findings if row.kind == "feature"} >= {
        f"f{n}" for n in range(150)
    }
    keys = (
        {*np.array(r.tables["features"]["feature"])[r.tables["features"]["selected"]]} for r in runs
    )
    assert comparison.ranks.keys() == set.union(*keys)
    assert (comparison.paired[1].n_shared, comparison.paired[1].same_folds) == (40, False)


def test_repeated_scans_that_were_not_recorded_get_no_test(runs):
    predictions = {n: c for n, c in runs[0].tables["predictions"].items() if n != "person"}
    older = replace(runs[0], tables=runs[0].tables | {"predictions": predictions})
    assert "which scans are one person's" in str(compare([older, runs[1]]))


def tables(members, statistic=4, p_fwer=0.01):
    """Of six edges, ``members`` make one component. The first edge is significant alone."""
    return {
        "components": {"component": [1], "direction": [None], "p_fwer": [p_fwer]},
        "features": {
            "feature": list("abcdef"),
            "statistic": [statistic] * 6,
            "p_fwer": [p_fwer, *[1] * 5],
            "component": [1 if name in members else None for name in "abcdef"],
        },
    }


@pytest.mark.parametrize(
    ("other", "holds"),
    [
        (tables("cdef"), [True, True]),
        (tables("def"), [False, True]),
        (tables("abcd", statistic=-4), [False, False]),
        (tables("abcd", p_fwer=0.06), [False, False]),
        ({"features": {"feature": ["z"], "statistic": [4], "p_fwer": [0.01]}}, [False, False]),
    ],
)
def test_a_finding_holds_where_it_is_significant_with_its_sign(other, holds):
    findings = findings_in(tables("abcd"))
    assert [finding.title for finding in findings] == ["4 connections", "a"]
    assert [outcome.holds for outcome in outcomes_in(other, findings)] == holds
