"""Inclusion rules, against pandas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elmscreen import InputError, flow_table, join_cohorts, read_cohort
from elmscreen.data.cohort import Cohort
from elmscreen.reading import read
from elmscreen.reading.rules import ORDERINGS, Rule, parse_rule
from support.cohorts import errors, lines, write
from support.studies import write_sites

TABLE = lines(
    ("id", "dx", "age in years", "IQ", "hand", "f1", "f2"),
    ("a", "patient", 10, 100, "L", 1, 2),
    ("b", "control", 20, "", "R", 2, ""),
    ("c", "patient", 30, 90, "r", 3, 4),
    ("d", "control", 40, -9999, "", 4, 5),
    ("e", "sibling", 50, 110, "R", 5, 7),
)


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    return write_sites(tmp_path_factory.mktemp("sites"), n=60, n_regions=5)


@pytest.mark.parametrize(
    ("rule", "left"),
    [
        ("age in years < 30", "ab"),
        ("AGE_IN_YEARS\u226430", "abc"),
        ('"age in years" in 10, 4e1', "ad"),
        ("iq > 95", "ae"),
        ("IQ != 100", "ce"),
        ("IQ is missing", "bd"),
        ("IQ IS NOT MISSING", "ace"),
        ("hand == 'r'", "bce"),
        ("hand not in R", "a"),
        ("n_missing_values < 1", "ace"),
        ("id != a", None),
    ],
)
def test_each_kind_of_rule(tmp_path, rule, left):
    path = write(tmp_path / "table.csv", TABLE)
    if left is None:  # Ids are named by the option exclude.
        assert "no column id" in errors(path, where=rule)[0].cause
    else:
        assert "".join(read_cohort(path, where=rule).subjects) == left


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("IQ", "no column, comparison and value"),
        ("__import__('os').getcwd() == 1", "There is no column __import__"),
        ("IQ > 80 and hand = R", "each condition as a rule of its own"),
        ("IQ > nan", "not a number"),
        ("hands = R", "The nearest are hand"),
        ("hand != Right", "nobody has Right. The values are L, R"),
        ("hand < 3", "holds text: L, R"),
        ("IQ > 200", "nobody is left"),
    ],
)
def test_a_wrong_rule_is_refused_with_its_cause(tmp_path, rule, said):
    [problem] = errors(write(tmp_path / "table.csv", TABLE), where=rule)
    assert (problem.option, said in str(problem)) == ("where", True), problem


def test_a_named_column_is_no_feature_and_the_groups_left_decide_the_patients(tmp_path):
    path = write(tmp_path / "table.csv", TABLE)
    cohort = read_cohort(path, where=["dx != sibling", "age in years > 0"])
    assert (cohort.features, cohort.positive) == (["IQ", "f1", "f2"], "patient")
    assert errors(path, where="dx != sibling", positive="sibling")[0].option == "positive"


WORDS = st.text(' a,"<=in1', min_size=1, max_size=8) | st.sampled_from(["a in b", "is missing"])
NAMES = WORDS.map(lambda text: " ".join(text.split())).filter(bool)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(NAMES, st.lists(NAMES, min_size=1, max_size=3), st.booleans(), st.sampled_from(ORDERINGS))
def test_a_rule_is_read_back_as_it_is_written(column, values, wanted, sign):
    for rule in (
        Rule.among(column, values, wanted=wanted),
        Rule(column, sign, ("-1.5",)),
        Rule(column, "is not missing"),
    ):
        assert parse_rule(str(rule)) == rule


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(" a,\"'<=!in1\0\r", max_size=12))
def test_any_text_is_a_rule_or_a_plain_refusal(text):
    try:
        assert isinstance(parse_rule(text), Rule)
    except InputError as error:
        assert error.problems[0].option == "where"


def test_the_flow_counts_each_step_by_group(sites):
    rules = ["age < 18", "mean_fd <= 0.15", 'site in North, "West, upper"']
    cohort = read_cohort(sites[0], labels=sites[1], where=rules, exclude="s000")
    steps = [pd.read_csv(sites[1])]
    for query in ("id != 's000'", "age < 18", "mean_fd <= 0.15", "site != 'South'"):
        steps.append(steps[-1].query(query))
    flow = flow_table(Cohort.from_bytes(cohort.to_bytes()))
    assert flow["step"] == ["Subjects with data", "Left out by name", *rules]
    assert cohort.subjects == steps[-1].id.tolist()
    for group in ("patient", "control"):
        counts = [(step.dx == group).sum() for step in steps]
        assert flow[f"left_{group}"] == counts
        assert flow[f"removed_{group}"] == [0, *-np.diff(counts)]
    everyone = read_cohort(sites[0], labels=sites[1])
    assert np.array_equal(cohort.X, everyone.X[steps[-1].index])


def test_rules_on_scan_length_and_lost_regions(tmp_path):
    rng = np.random.default_rng(0)
    for name, length in (("s1", 30), ("s2", 50), ("s3", 60), ("s4", 70)):
        series = rng.normal(size=(length, 6))
        series[:, 2] *= name != "s3"
        series[: 40 * (name == "s4") // 2] = np.nan
        write(tmp_path / f"{name}.txt", series)
    cohort = read_cohort(tmp_path, where=["n_time_points >= 50", "n_missing_regions = 0"])
    assert (cohort.subjects, flow_table(cohort)["n_left"]) == (["s2", "s4"], [4, 3, 2])
    assert cohort.phenotypes["n_time_points"] == [50, 50]


@pytest.mark.parametrize(("repeats", "value"), [("average", 25), ("first", 20)])
def test_only_scans_that_meet_the_rules_stand_for_a_person(tmp_path, repeats, value):
    rows = [("a", 1, 0.9, 10), ("a", 2, 0.1, 20), ("a", 3, 0.1, 30), ("b", 1, 0.8, 1)]
    rows += [("b", 2, 0.7, 2), ("c", 1, 0.1, 5)]
    path = write(tmp_path / "t.csv", lines(("id", "session", "qc", "f"), *rows))
    cohort = read_cohort(path, where="qc < 0.5", repeats=repeats)
    assert cohort.X.ravel().tolist() == [value, 5]
    assert flow_table(cohort)["n_left"] == [6, 4, 3, 2]


def test_several_cohorts_parse_the_files_once(sites, monkeypatch):
    choices = [{"where": "age < 15"}, {"covariates": ["age"], "match": "sex"}, {"fisher_z": True}]
    choices = [{"labels": sites[1]} | options for options in choices]
    alone = [read_cohort(sites[0], **options).to_bytes() for options in choices]
    calls, gather = [], read.gather
    monkeypatch.setattr(read, "gather", lambda *given: calls.append(1) or gather(*given))
    assert [cohort.to_bytes() for cohort in read.read_cohorts(sites[0], choices)] == alone
    assert len(calls) == 2


def test_a_join_takes_rules_and_keeps_only_whole_sets(sites, tmp_path):
    first = read_cohort(sites[0], labels=sites[1], match="age")
    ids = [(name, n) for n, name in enumerate(first.subjects[1:])]
    other = read_cohort(write(tmp_path / "other.csv", lines(("id", "volume"), *ids)))
    joined = join_cohorts([other, first], skip_unreadable=True)
    assert flow_table(joined)["n_removed"][-2:] == [1, 1]
    assert set(np.unique_counts(joined.matched_sets).counts) == {2}
    boys = join_cohorts([first, other], skip_unreadable=True, where="sex = M", match="age")
    assert (set(boys.phenotypes["sex"]), boys.options["where"]) == ({"M"}, ["sex = M"])
