"""Subgroups, calibration, predictive values and the learning curve, against plain references."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from scipy.stats import linregress
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, brier_score_loss, roc_auc_score

from elmscreen import InputError, predictive_values
from elmscreen.data.subjects import Subjects
from elmscreen.data.tables import rows_of
from elmscreen.evaluation.for_whom import for_whom
from elmscreen.evaluation.learning_curve import trend
from elmscreen.evaluation.metrics import placements, skill
from elmscreen.evaluation.scored import Scored
from elmscreen.evaluation.subgroups import subgroup_table
from elmscreen.inference.holm import holm
from support.cohorts import plan_of, run, shifted, table_cohort
from support.sites import LIGHT, scanned


def scored_by(log_odds, y):
    scores = np.column_stack([-log_odds, log_odds]) / 2
    return Scored.by_one_model(scores, expit(2 * scores), Subjects.of(y), ["0", "1"], 1)


def calibrated(n, seed=0, spread=1.5):
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-0.5, spread, n)
    return log_odds, (rng.random(n) < expit(log_odds)).astype(int)


def test_subgroups_find_where_it_fails_and_match_scikit_learn():
    cohort = scanned("ABC", n=100)
    y, female = np.array(cohort.labels, int), np.array(cohort.demographics["sex"]) == "F"
    log_odds = np.random.default_rng(0).normal(size=300) + 3 * (y - 0.5) * ~female
    cohort.demographics["age"][:2] = None, 9999.0
    cohort.sites[0] = "alone"
    rows = rows_of(subgroup_table(scored_by(log_odds, y), cohort))
    women = rows[0]
    assert (women["subgroup"], women["n"]) == ("F", female.sum())
    expected = balanced_accuracy_score(y[female], log_odds[female] > 0)
    assert women["low"] < women["balanced_accuracy"] == pytest.approx(expected)
    assert women["auc"] == pytest.approx(roc_auc_score(y[female], log_odds[female]))
    assert {row["variable"] for row in rows if row["p_differs"] <= 0.05} == {"sex"}
    ages = [row["n"] for row in rows if row["variable"] == "age"]
    assert (sum(ages), len(ages), min(ages) > 80) == (298, 3, True)
    assert (rows[-1]["subgroup"], rows[-1]["sensitivity"], rows[-1]["low"]) == ("alone", None, None)


def test_subgroups_that_are_alike_are_seldom_said_to_differ():
    cohort = scanned("ABC", n=30)
    tables = (subgroup_table(scored_by(*calibrated(90, seed)), cohort) for seed in range(100))
    assert sum(min(table["p_differs"]) <= 0.05 for table in tables) <= 10


@given(
    st.lists(st.none() | st.floats(-1e6, 1e6).map(lambda x: round(x, 6)), min_size=20, max_size=20)
)
def test_bands_hold_nobody_twice_and_have_names_of_their_own(ages):
    cohort = table_cohort(*shifted((10, 10), 4), demographics={"age": ages})
    table = subgroup_table(scored_by(cohort.X[:, 2], np.array(cohort.labels, int)), cohort)
    assert sum(table.get("n", [])) <= sum(age is not None for age in ages)
    assert len(set(table.get("subgroup", []))) == len(table.get("n", [])) != 1


def test_calibration_matches_scikit_learn_and_shows_boldness():
    log_odds, y = calibrated(400)
    cohort = table_cohort(np.zeros((400, 1)), y)
    summary, tables = for_whom(scored_by(2 * log_odds, y), cohort)
    chances, figures = expit(2 * log_odds), summary["calibration"]
    observed, predicted = calibration_curve(y, chances, n_bins=10, strategy="quantile")
    curve = tables["calibration"]
    np.testing.assert_allclose([curve["observed"], curve["predicted"]], [observed, predicted])
    assert figures["brier"]["value"] == pytest.approx(brier_score_loss(y, chances))
    assert figures["brier_of_guessing"] == pytest.approx(y.var())
    slope = LogisticRegression(C=1e9, tol=1e-8).fit(logit(chances)[:, None], y).coef_[0, 0]
    assert figures["slope"]["value"] == pytest.approx(slope, rel=1e-3)
    assert figures["slope"]["interval"][0] < 0.5 < figures["slope"]["interval"][1] < 1
    assert for_whom(scored_by(4.0 * y - 2, y), cohort)[0]["calibration"]["slope"] is None


def test_a_scores_calibration_slope_is_that_of_least_squares():
    predicted, noise = np.random.default_rng(0).normal(size=(2, 200))
    subjects = Subjects.of(0.7 * predicted + noise, continuous=True)
    scored = Scored.by_one_model(predicted[:, None], None, subjects, [], None)
    summary, _ = for_whom(scored, scanned("A", n=200))
    slope, line = summary["calibration"]["slope"], linregress(predicted, subjects.value)
    assert slope["value"] == pytest.approx(line.slope)
    assert np.ptp(slope["interval"]) == pytest.approx(2 * 1.96 * line.stderr, rel=0.15)
    assert summary["predictive_values"] is None


@given(st.floats(0.001, 0.999), st.integers(0, 20))
def test_predictive_values_follow_bayes(prevalence, seed):
    log_odds, y = calibrated(60, seed)
    summary, _ = for_whom(scored_by(log_odds, y), table_cohort(np.zeros((60, 1)), y))
    found, cleared = (log_odds[y == 1] > 0).mean(), (log_odds[y == 0] <= 0).mean()
    values = predictive_values(summary, prevalence)
    for call, right, wrong in (
        ("positive", prevalence * found, (1 - prevalence) * (1 - cleared)),
        ("negative", (1 - prevalence) * cleared, prevalence * (1 - found)),
    ):
        low, high = values[call]["interval"]
        assert low <= values[call]["value"] == pytest.approx(right / (right + wrong))
        assert values[call]["value"] <= high


def test_predictive_values_at_the_edges():
    y = np.arange(20) % 2
    perfect, _ = for_whom(scored_by(y - 0.5, y), cohort := table_cohort(np.zeros((20, 1)), y))
    positive = predictive_values(perfect, 0.01)["positive"]
    assert (positive["value"], positive["interval"][0] < 0.05) == (1, True)
    assert for_whom(scored_by(y - 5.0, y), cohort)[0]["predictive_values"]["positive"] is None
    for summary, prevalence, cause in ((perfect, 2, "Give 2% as"), ({}, 0.1, "no predictive")):
        with pytest.raises(InputError, match=cause):
            predictive_values(summary, prevalence)


def test_holm_and_placements_match_known_answers():
    np.testing.assert_allclose(holm(np.array([0.04, 0.01, 0.03, 0.5])), [0.09, 0.04, 0.09, 0.5])
    scored = scored_by(*(pair := calibrated(80)))
    shares = placements(scored.scores, scored.subjects, scored.fold_of)
    assert skill(shares, scored.subjects) == pytest.approx(roc_auc_score(*pair[::-1]))


@pytest.mark.parametrize(
    ("half", "whole", "expected"), [(0.5, 2, "rising"), (5, 5, "flat"), (0, 0, "open")]
)
def test_the_trend_of_a_learning_curve(half, whole, expected):
    y, noise = np.arange(200) % 2, np.random.default_rng(0).normal(size=(2, 200))
    fits = (
        scored_by(effect * y + own, y) for effect, own in zip((half, whole), noise, strict=True)
    )
    assert trend([80, 160], *fits)["trend"] == expected


def test_the_gains_interval_is_as_wide_as_gains_scatter():
    y, noise = np.arange(100) % 2, np.random.default_rng(0).normal(size=(200, 2, 100))
    gains = [trend([40, 80], *(scored_by(y + own, y) for own in pair))["gain"] for pair in noise]
    reach = np.mean([np.ptp(gain["interval"]) / 2 for gain in gains])
    assert reach == pytest.approx(1.96 * np.std([gain["value"] for gain in gains]), rel=0.15)


@pytest.mark.parametrize("settings", [{"n_repeats": 2}, {"method": "sfs", "model": "screened"}])
def test_a_run_has_them_all_and_its_curve_rises(settings):
    result = run(scanned("AB", n=80, effect=0.9, n_features=60), **LIGHT | settings)
    curve = result.tables["learning_curve"]
    assert curve["n_people"] == pytest.approx([13, 27, 53, 107], abs=1)
    assert curve["auc"][0] + 0.1 < curve["auc"][-1]
    assert set(result.tables["subgroups"]["variable"]) == {"sex", "age", "motion", "site"}
    assert ("calibration" in result.tables) == ("model" not in settings)


def test_a_tested_subject_shapes_no_point_of_the_curve():
    cohort = scanned("AB", n=40)
    plan = plan_of(cohort, **LIGHT, site_correction="combat")
    X, others = cohort.X.copy(), plan.units.samples.splits[1].test[1:]
    X[others] *= 100
    spoiled = plan_of(replace(cohort, X=X), **LIGHT, site_correction="combat")
    spoiled.units.study.subjects.y[others] ^= 1
    before, after = (
        one.compute("curve/1", {}, lambda _: None)["scores"] for one in (plan, spoiled)
    )
    np.testing.assert_array_equal(before[0], after[0])
    assert before.shape[1] == 2
    assert not np.allclose(before[1], after[1])
