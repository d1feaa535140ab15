"""Permutations and stability. benchmarks/significance.py has the larger simulations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from elmscreen.data.subjects import Subjects
from elmscreen.data.tables import rows_of
from elmscreen.evaluation import significance, stability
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
            for _, s, label in set(zip(person[~varies], site[~varies], own[~varies], strict=True))
        )
        for own in (y, new)
    )
    assert before == after


def test_a_p_value_counts_ties_and_is_never_0():
    null = np.array([0.1 + 0.2, 0.3, 0.2, 0.1])
    assert [significance.p_value(null, value) for value in (0.3, 0.9, 0)] == [3 / 5, 1 / 5, 1]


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
    assert np.mean([own["balanced_accuracy"] for own in held_out]) == pytest.approx(0.5, abs=0.04)
    assert stats.kstest([own["p_value"] - 0.025 for own in held_out], "uniform").pvalue > 0.02
    assert sum(summary["n_significant"] > 0 for summary in summaries) <= 5
    assert np.mean([summary["paper_protocol"]["accuracy"] for summary in summaries]) > 0.68


@pytest.mark.parametrize("method", ["kfs", "sfs"])
def test_planted_features_are_significant_with_their_direction_and_no_others(method):
    X, y = shifted((40, 40), n_features=60, effect=0)
    X[:, 7] += 2 * y
    X[:, 8] -= 2 * y
    result = run(table_cohort(X, y), method=method, n_rounds=10, **TINY)
    rows = rows_of(result.tables["features"])
    assert [index for index, row in enumerate(rows) if row["p_fwer"] <= 0.05] == [7, 8]
    assert [rows[7]["direction"], rows[8]["direction"]] == ["higher in 1", "higher in 0"]
    t = stats.ttest_ind(X[y == 1, 8], X[y == 0, 8]).statistic
    assert rows[8]["effect_size"] == pytest.approx(t / 20**0.5, abs=1e-3)
    assert rows[7]["selection_frequency"] == 1
    assert "Significant after family-wise correction: 2" in result.summary["verdict"]["details"][-1]


def test_without_permutations_the_weights_are_called_a_ranking():
    result = run(table_cohort(*shifted()))
    assert "p_fwer" not in result.tables["features"]
    assert "a ranking, not findings" in result.summary["verdict"]["details"][-1]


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
