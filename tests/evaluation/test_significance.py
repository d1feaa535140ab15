"""Permutations and stability. benchmarks/significance.py has the larger simulations."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from elmscreen import example_cohort
from elmscreen.data.subjects import Subjects
from elmscreen.data.tables import rows_of
from elmscreen.evaluation import significance, stability
from elmscreen.reporting.report import standalone_report
from support.cohorts import run, shifted, table_cohort

TINY = {"n_permutations": 19, "n_folds": 2}


@given(st.integers(0, 10**6))
def test_labels_move_with_whole_people_within_sites_or_else_within_a_person(seed):
    rng = np.random.default_rng(seed)
    person = rng.permutation(np.repeat(np.arange(20), rng.integers(1, 4, 20)))
    y, site = rng.integers(2, size=20)[person], rng.integers(3, size=20)[person]
    y[person == 0] = np.arange(np.count_nonzero(person == 0)) % 2
    subjects = Subjects.of(y, person, site)
    new = subjects.relabelled(subjects.permutations(rng)[0]).y
    varies = np.isin(person, [p for p in range(20) if np.ptp(y[person == p])])
    assert sorted(new[varies]) == sorted(y[varies])
    before, after = (
        sorted(
            (s, label)
            for _, s, label in set(
                zip(person[~varies], site[~varies], labels[~varies], strict=True)
            )
        )
        for labels in (y, new)
    )
    assert before == after


def test_a_p_value_counts_ties_and_is_never_0():
    null = np.array([0.1 + 0.2, 0.3, 0.2, 0.1])
    assert [significance.p_value(null, value) for value in (0.3, 0.9, 0)] == [3 / 5, 1 / 5, 1]


@pytest.mark.slow
def test_on_noise_the_figure_is_at_chance_and_the_p_values_are_uniform():
    summaries = [
        run(
            table_cohort(*shifted((15, 15), 30, 0, seed)),
            method="sfs",
            preset="paper",
            n_candidates=4,
            seed=seed,
            **TINY,
        ).summary
        for seed in range(40)
    ]
    held_out = [summary["held_out"] for summary in summaries]
    assert np.mean([figures["balanced_accuracy"] for figures in held_out]) == pytest.approx(
        0.5, abs=0.04
    )
    assert (
        stats.kstest([figures["p_value"] - 0.025 for figures in held_out], "uniform").pvalue > 0.02
    )
    assert sum(summary["n_significant"] > 0 for summary in summaries) <= 5
    assert np.mean([summary["paper_protocol"]["accuracy"] for summary in summaries]) > 0.68


@pytest.mark.parametrize("method", ["kfs", "sfs"])
def test_planted_features_are_key_with_their_direction_and_no_others(method):
    X, y = shifted((40, 40), n_features=60, effect=0)
    X[:, 7] += 2 * y
    X[:, 8] -= 2 * y
    result = run(table_cohort(X, y), method=method, n_rounds=10)
    rows, summary = rows_of(result.tables["features"]), result.summary
    assert [index for index, row in enumerate(rows) if row["selected"]] == [7, 8]
    assert [rows[7]["direction"], rows[8]["direction"]] == ["higher in 1", "higher in 0"]
    t = stats.ttest_ind(X[y == 1, 8], X[y == 0, 8]).statistic
    assert rows[8]["statistic"] == pytest.approx(t, abs=1e-3)
    assert rows[8]["effect_size"] == pytest.approx(t / 20**0.5, abs=1e-3)
    assert rows[7]["selection_frequency"] == 1
    assert "2 key features" in " ".join(summary["verdict"]["details"])
    halves = summary["stability"]["halves"]
    assert (halves["n_top"], halves["n_by_chance"]) == (2, 4 / 60)
    assert halves["n_shared"] > halves["n_by_chance"]
    flipped = run(table_cohort(X, y, positive="0"), method=method, n_rounds=10)
    assert flipped.tables["features"]["statistic"][8] == pytest.approx(-t, abs=1e-3)


def test_noise_has_a_ranking_but_no_key_feature():
    result = run(table_cohort(*shifted(effect=0)))
    assert (result.summary["n_selected"], any(result.tables["features"]["screened"])) == (0, True)
    assert "no key feature" in " ".join(result.summary["verdict"]["details"])
    assert b"The ranking, unconfirmed" in standalone_report("", result)


def test_a_pair_is_confirmed_and_shown_as_a_pair():
    X = np.random.default_rng(0).normal(size=(200, 12))
    result = run(table_cohort(X, 1 * (X[:, 3] * X[:, 8] > 0)), method="sfs")
    best = rows_of(result.tables["pairs"])[0]
    assert (best["feature"], best["other_feature"], best["kind"]) == ("f3", "f8", "interaction")
    assert np.flatnonzero(result.tables["features"]["selected"]).tolist() == [3, 8]
    assert b"Pairs that matter only jointly" in standalone_report("", result)


def test_a_planted_block_gives_a_component_a_network_and_its_regions():
    cohort = example_cohort(80, 40)
    lobes = np.array([region.lobe for region in cohort.regions])
    block = (lobes[cohort.feature_regions] == "Frontal").all(axis=1)
    y = cohort.y == "patient"
    X = np.random.default_rng(0).normal(0, 0.1, cohort.X.shape) - 0.06 * np.outer(y, block)
    tables = run(replace(cohort, X=X)).tables
    [component] = [row for row in rows_of(tables["components"]) if row["p_fwer"] <= 0.05]
    assert component["direction"] == "lower in patient"
    assert component["n_edges"] == tables["features"]["component"].count(1) > 20
    [network] = [row for row in rows_of(tables["networks"]) if row["p_fwer"] <= 0.05]
    assert (network["network"], network["other_network"]) == ("Frontal", "Frontal")
    assert (network["n_edges"], network["statistic"] < 0) == (block.sum(), True)
    assert (np.array(tables["regions"]["p_fwer"]) <= 0.05).tolist() == (lobes == "Frontal").tolist()


def test_nogueiras_index_is_fleiss_kappa_and_its_interval_covers_the_truth():
    rng, chance = np.random.default_rng(0), np.repeat([0.9, 0.05], [10, 90])
    selected = rng.random((6, 100)) < chance
    agreeing = np.mean([a == b for i, a in enumerate(selected) for b in selected[:i]])
    by_chance = selected.mean() ** 2 + (1 - selected.mean()) ** 2
    assert stability.nogueira(selected)["index"] == pytest.approx(
        (agreeing - by_chance) / (1 - by_chance)
    )
    truth = 1 - np.mean(chance * (1 - chance)) / (chance.mean() * (1 - chance.mean()))
    bounds = [stability.nogueira(rng.random((50, 100)) < chance)["interval"] for _ in range(300)]
    assert 0.9 < np.mean([low <= truth <= high for low, high in bounds]) < 0.99


def test_the_convergence_curve_foretells_the_agreement_with_a_rerun():
    rng = np.random.default_rng(0)
    first, rerun = rng.random((2, 40, 2000)) < rng.beta(2, 30, 2000)
    curve = stability.convergence(first, 200, rng)
    actual = np.corrcoef(first.sum(axis=0), rerun.sum(axis=0))[0, 1]
    assert stability.reliability(curve) == pytest.approx(actual, abs=0.04)
    assert curve["overlap"][0] < 0.2 < curve["overlap"][-1]
