"""Imputation, covariates and sites."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from neuroCombat import neuroCombat
from sklearn.impute import SimpleImputer
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from elmscreen import InputError
from elmscreen.data.obstacles import stray_values
from elmscreen.data.tables import rows_of
from elmscreen.prediction.model import parse_model
from elmscreen.preprocessing.curves import Curves
from elmscreen.preprocessing.nuisance import UNSEEN, Nuisance
from elmscreen.preprocessing.preprocessor import Preprocessor
from support.cohorts import headline, run, shifted, table_cohort


@pytest.mark.parametrize(
    ("scaling", "scaler"), [("standard", StandardScaler), ("range", MinMaxScaler)]
)
def test_preprocessing_equals_scikit_learn_and_survives_constant_columns(scaling, scaler):
    X, _ = shifted()
    X[::7, 3], X[:, 4], X[:, 5] = np.nan, 0.1, 0
    ours = Preprocessor.fit(X[:40], scaling=scaling).transform(X[40:])
    peer = make_pipeline(SimpleImputer(), scaler()).fit(X[:40]).transform(X[40:])
    np.testing.assert_allclose(ours, peer, atol=1e-6)


def test_site_means_and_covariates_of_any_scale_are_removed():
    rng = np.random.default_rng(0)
    site, head = np.repeat([0, 1, 2], [5, 5, 1]), rng.normal(1.5e6, 1e5, 11)
    X = np.column_stack(
        [rng.normal(size=11) + 9 * site + head / 1e4, np.ones(11), site, np.full(11, np.nan)]
    )
    nuisance, design = Nuisance(site, 4, head[:, None]), np.column_stack([np.eye(3)[site], head])
    fitted = Preprocessor.fit(X, nuisance, scaling="standard")
    cleaned = fitted.transform(X, nuisance)
    residual = X[:, 0] - design @ np.linalg.lstsq(design, X[:, 0])[0]
    np.testing.assert_allclose(cleaned[:, 0], residual / residual.std(), atol=1e-5)
    assert not cleaned[:, 1:].any()
    strangers = Nuisance(np.array([3, UNSEEN]), 4, np.full((2, 1), np.nan))
    assert np.isfinite(fitted.transform(X[:2], strangers)).all()


def test_combat_equals_neurocombat():
    rng = np.random.default_rng(0)
    site, age = np.repeat([0, 1, 2], [30, 12, 20]), rng.normal(size=62)
    X = rng.normal(size=(62, 40)) * rng.uniform(0.5, 2, (3, 40))[site]
    X += rng.normal(size=(3, 40))[site] + np.outer(age, rng.normal(size=40))
    nuisance = Nuisance(site, 3, age[:, None])
    fitted = Preprocessor.fit(X, nuisance, scaling="none", harmonise=True)
    table = pd.DataFrame({"site": site, "age": age})
    peer = neuroCombat(X.T, table, "site", continuous_cols=["age"])["data"].T
    # neuroCombat puts the covariates' effect back, where a run leaves it out.
    ours = fitted.transform(X, nuisance) + (age - age.mean())[:, None] * fitted.slopes
    np.testing.assert_allclose(ours, peer, atol=2e-3)


def test_slopes_from_the_controls_keep_the_disease_in_the_features():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], 100)
    age = 60 + 15 * y + rng.normal(0, 6, 200)
    X = rng.normal(size=(200, 10)) + 0.1 * age[:, None] + 1.5 * y[:, None]
    cohort = table_cohort(X, y, covariates={"age": age.tolist()})
    assert headline(cohort, reference_group="0") > headline(cohort) + 0.1


def test_a_confound_is_named_even_if_nobody_asks_and_adds_nothing_once_removed():
    rng = np.random.default_rng(0)
    y = np.arange(160) % 2
    head = 1.8 * y + rng.normal(size=160)
    X = head[:, None] + rng.normal(size=(160, 20))
    noticed = {"demographics": {"head_size": head.tolist()}, "trait_columns": {"head_size": "eTIV"}}
    cohort = table_cohort(X, y, **noticed)
    left, removed = (
        run(each).summary for each in (cohort, replace(cohort, covariates={"eTIV": head.tolist()}))
    )
    words = " ".join(left["verdict"]["details"])
    assert "eTIV (head size) alone predicts the groups" in words
    assert "was not removed" in words
    assert "add nothing clear to the confounds: eTIV" in left["verdict"]["headline"]
    assert left["verdict"]["beyond_confounds"] is False
    assert left["held_out"]["balanced_accuracy"] > 0.72
    assert removed["held_out"]["balanced_accuracy"] < 0.6
    assert [(each["name"], each["removed"]) for each in removed["confounds"]] == [("eTIV", True)]


def site_cohort(seed, spread):
    """The features carry only site, and the diagnosis is tied to site."""
    rng = np.random.default_rng(seed)
    site = np.repeat([0, 1], 100)
    y = (rng.random(200) < np.where(site, 0.85, 0.15)).astype(int)
    X = rng.normal(size=(200, 30)) * np.where(site, spread, 1)[:, None] + 2 * site[:, None]
    return table_cohort(X, y, sites=list(map(str, site)))


@pytest.mark.parametrize("method", [None, "kfs", "sfs"])
@pytest.mark.parametrize("correction", ["means", "combat"])
@pytest.mark.parametrize("spread", [1, 3])
def test_site_does_not_pass_as_disease(method, correction, spread):
    model = {"method": method, "model": "screened"} if method else {}
    cohorts = [site_cohort(seed, spread) for seed in range(4)]
    figures = [headline(each, **model, site_correction=correction) for each in cohorts]
    assert np.mean(figures) == pytest.approx(0.5, abs=0.06)
    assert headline(cohorts[0], **model, site_correction="none") > 0.7


def test_the_report_says_that_site_predicts():
    summary = run(site_cohort(0, 1)).summary
    assert summary["baselines"]["site_only"]["balanced_accuracy"] > 0.78
    assert "Site alone predicts" in " ".join(summary["verdict"]["details"])


@pytest.mark.parametrize("correction", ["means", "combat"])
def test_leaving_out_sites_that_are_tiny_or_hold_one_class(correction):
    X, y = shifted((40, 40), n_features=10, effect=3)
    sites = ["one class"] * 6 + ["a", "b"] * 36 + ["tiny", "a"]
    result = run(table_cohort(X, y, sites=sites), split="sites", site_correction=correction)
    assert len(set(zip(sites, result.tables["predictions"]["fold"], strict=True))) == 4
    by_site = {row["site"]: row for row in rows_of(result.tables["sites"])}
    assert [by_site[name]["balanced_accuracy"] for name in ("one class", "tiny")] == [None, None]
    assert by_site["a"]["balanced_accuracy"] > 0.9


@pytest.mark.parametrize(
    ("cohort", "settings", "message"),
    [
        ({}, {"split": "sites"}, "no two sites"),
        ({}, {"site_correction": "combat"}, "no two sites"),
        ({"sites": ["a"] * 40 + ["b"] * 20}, {"split": "sites"}, "Only one site has group 0"),
        ({}, {"reference_group": 0}, "no covariates"),
        ({"covariates": {"age": [1.0] * 60}}, {"reference_group": "x"}, "not among the groups"),
    ],
)
def test_designs_that_the_cohort_cannot_carry_are_refused(cohort, settings, message):
    with pytest.raises(InputError, match=message):
        run(table_cohort(*shifted(), **cohort), **settings)


def age_cohort(slope):
    """Sites differ in mean age, and each has an offset of its own in every feature."""
    rng = np.random.default_rng(0)
    site = np.arange(160) % 4
    age = np.array([10, 16, 24, 35])[site] + rng.normal(0, 3, 160)
    X = rng.normal(size=(160, 20)) + 2 * rng.normal(size=(4, 20))[site]
    X[:, :5] += slope * age[:, None]
    return table_cohort(X, age, continuous=True, sites=list(map(str, site)))


@pytest.mark.parametrize("method", ["kfs", "sfs"])
def test_a_score_is_unbiased_in_each_site_and_judged_beyond_it(method):
    cohort = age_cohort(0.4)
    result = run(cohort, method=method)
    table = pd.DataFrame(result.tables["predictions"]).assign(site=cohort.sites, age=cohort.y)
    table["saved"] = parse_model(result.model).predict(cohort)
    means = table.groupby("site")[["age", "prediction", "saved"]].transform("mean")
    np.testing.assert_allclose(means[["prediction", "saved"]], means[["age", "age"]], atol=0.5)
    beyond = r2_score(table.age - means.age, table.prediction - means.prediction)
    assert result.summary["held_out"]["beyond_site"]["r2"] == pytest.approx(beyond)
    assert beyond > 0.7
    assert result.summary["verdict"]["above_chance"]


@pytest.mark.parametrize("settings", [{}, {"site_correction": "none"}, {"split": "sites"}])
def test_sites_that_differ_in_a_score_are_no_signal(settings):
    assert not run(age_cohort(0), **settings).summary["verdict"]["above_chance"]


@pytest.mark.parametrize("curve", [np.square, np.abs, lambda age: np.cos(2 * age)])
@pytest.mark.parametrize("n_curved", [2, 40])
def test_features_that_follow_a_curve_of_a_covariate_are_at_chance(curve, n_curved):
    figures = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        y = np.arange(200) % 2
        age = rng.normal(0, 0.5 + y)
        X = rng.normal(size=(200, 40))
        X[:, :n_curved] += 2 * curve(age)[:, None]
        figures.append(headline(table_cohort(X, y, covariates={"age": (40 + 9 * age).tolist()})))
    assert np.mean(figures) == pytest.approx(0.5, abs=0.04)


def test_no_curve_is_taken_for_noise_or_for_a_difference_between_groups():
    n_terms = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        y = np.arange(40) % 2
        X, age = rng.normal(size=(40, 50)) + y[:, None], rng.normal(y, 0.5 + y)
        n_terms.append(len(Curves.fit(X, np.arange(40), age[:, None], y[:, None]).terms))
    assert np.mean(n_terms) < 0.2


AGES = [20.0 + row % 23 for row in range(60)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sites": list(map(str, range(60)))}, "By CENTRE, most subjects are alone"),
        ({"sites": ["a"] * 30 + ["b"] * 30}, "By CENTRE, hardly anyone of group 0, group 1"),
        ({"covariates": {"IQ": [None] * 30 + AGES[:30]}}, "IQ, .* missing for 30 of 30 in group 0"),
        ({"covariates": {"drug": ["none"] * 30 + ["a", "b"] * 15}}, "drug, hardly anyone"),
        ({"covariates": {"ADOS": list(map(float, range(60)))}}, "ADOS, group 0 lies wholly"),
        ({"covariates": {"age": [99.0, -9.0, *AGES[2:]]}}, "age holds -9, 99, far"),
        ({"labels": ["9999", *map(str, AGES[1:])], "continuous": True}, "AGE holds 9999"),
        ({"labels": [*map(str, AGES)], "continuous": True, "covariates": {"a": AGES}}, "itself"),
    ],
)
def test_a_design_that_cannot_answer_is_stopped_with_its_column_named(changes, message):
    columns = {"site_column": "CENTRE", "label_column": "AGE"}
    with pytest.raises(InputError, match=message):
        run(replace(table_cohort(*shifted(), columns=columns), **changes))


@given(st.integers(0, 10**6), st.integers(20, 300))
def test_skewed_scores_hold_no_strays(seed, n):
    assert stray_values(np.random.default_rng(seed).lognormal(0, 0.8, n).tolist()) == []


@pytest.mark.parametrize(("effect", "beyond"), [(0, False), (2, True)])
def test_the_verdict_says_whether_features_add_to_a_confound_of_spread(effect, beyond):
    rng = np.random.default_rng(0)
    y = np.arange(240) % 2
    age = rng.normal(0, 0.4 + 1.2 * y)
    X = rng.normal(size=(240, 10)) + np.square(age)[:, None]
    X[:, 0] += effect * y
    noticed = {"demographics": {"age": age.tolist()}, "trait_columns": {"age": "age"}}
    verdict = run(table_cohort(X, y, **noticed)).summary["verdict"]
    assert (verdict["above_chance"], verdict["beyond_confounds"]) == (True, beyond)
    assert run(table_cohort(X, y)).summary["verdict"]["beyond_confounds"] is None


@given(st.integers(0, 99), st.sampled_from(["standard", "range", "none"]))
def test_fitting_on_rows_is_fitting_on_a_copy_of_them(seed, scaling):
    """With more features than one tile of the compiled loops."""
    rng = np.random.default_rng(seed)
    X, rows = rng.normal(size=(30, 4200)), rng.permutation(30)[:20]
    X[rng.random(X.shape) < 0.05] = np.nan
    nuisance = Nuisance(rng.integers(2, size=20), 2, rng.integers(2, size=(20, 1)).astype(float))
    ours = Preprocessor.fit(X, nuisance, scaling=scaling, rows=rows).transform(X, nuisance, rows)
    last = X[rows, -200:]
    expected = Preprocessor.fit(last, nuisance, scaling=scaling).transform(last, nuisance)
    np.testing.assert_allclose(ours[:, -200:], expected, atol=1e-5)


def test_a_preprocessor_refuses_other_features_or_sites():
    X, sites = np.eye(4), Nuisance(np.array([0, 0, 1, 1]), 2, np.empty((4, 0)))
    fitted = Preprocessor.fit(X, sites, scaling="standard")
    for misfit in ((X[:, :3], sites), (X, replace(sites, site=sites.site + 5))):
        with pytest.raises(ValueError, match="does not fit"):
            fitted.transform(*misfit)
