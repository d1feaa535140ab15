"""A model in a new cohort: its columns, its site, its key features and each subject's reasons."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st
from pydantic import TypeAdapter
from scipy.stats import pearsonr

from elmscreen import InputError, load_model, predict
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.summary import Summary
from elmscreen.inference.effects import adjusted_effects
from elmscreen.prediction import adaptation
from elmscreen.prediction.model import parse_model
from elmscreen.reporting.report import standalone_report
from support.cohorts import run, shifted, table_cohort
from support.sites import LIGHT, controls_of, model_of, scanned

KINDS = {"blend": {}, "combat": {"site_correction": "combat"}, "screened": {"model": "screened"}}


@pytest.fixture(scope="module")
def results():
    return {kind: run(scanned("AB"), **LIGHT | settings) for kind, settings in KINDS.items()}


@pytest.fixture(scope="module")
def models(results):
    return {kind: parse_model(result.model) for kind, result in results.items()}


@pytest.fixture(scope="module")
def model(models):
    return models["blend"]


def far_site(n=100, **more):
    """Its scanner raises just the features that patients have raised."""
    cohort = scanned("N", n, site_effect=0.5, **more)
    cohort.X[:, :4] += 4
    return cohort


def accuracy(result):
    return result.summary["held_out"]["balanced_accuracy"]


def scores(model, cohort, **options):
    return np.array(predict(model, cohort, **options).tables["predictions"]["score_1"])


def unlabelled(cohort):
    return replace(cohort, labels=None, positive=None)


@pytest.mark.parametrize("kind", KINDS)
def test_adapting_restores_what_a_new_scanner_costs(models, kind):
    cohort = far_site()
    assert accuracy(predict(models[kind], cohort)) < 0.65
    assert accuracy(predict(models[kind], cohort, adapt="unlabelled")) > 0.8
    result = predict(models[kind], cohort, controls=controls_of(cohort, 20))
    assert accuracy(result) > 0.8
    table = pd.DataFrame(result.tables["predictions"]).query("not named_control")
    assert result.summary["n_validated"] == len(table) == 80
    assert accuracy(result) == pytest.approx(
        (table.label == table.prediction).groupby(table.label).mean().mean()
    )
    assert TypeAdapter(Summary).validate_python(result.summary, extra="forbid") == result.summary


def test_only_controls_adapt_to_a_site_of_mostly_patients(model):
    cohort = far_site(200, share=0.85)
    blind = predict(model, cohort, adapt="unlabelled")
    assert "mix of groups is far" in repr(blind)
    named = predict(model, cohort, controls=controls_of(cohort, 15))
    sensitivities = [result.summary["held_out"]["sensitivity"] for result in (blind, named)]
    assert sensitivities[0] + 0.1 < sensitivities[1] > 0.8


@pytest.mark.parametrize("kind", ["blend", "combat"])
def test_adapting_takes_no_label_and_no_validated_subject(models, kind):
    model, cohort = models[kind], far_site(30)
    np.testing.assert_array_equal(
        *(scores(model, one, adapt="unlabelled") for one in (cohort, unlabelled(cohort)))
    )
    controls, X = controls_of(cohort, 8), cohort.X.copy()
    first, *others = [row for row, name in enumerate(cohort.subjects) if name not in controls]
    X[others] *= 100
    both = unlabelled(cohort), unlabelled(replace(cohort, X=X))
    before, after = (scores(model, one, controls=controls) for one in both)
    assert before[first] == after[first]


@given(st.integers(0, 1000), st.booleans())
def test_a_person_is_corrected_by_the_others_alone(seed, harmonised):
    """As if the others were named controls, in whose estimate this person has no part."""
    rng = np.random.default_rng(seed)
    view, missing = rng.normal(3, 2, (14, 6)), rng.random((14, 6)) < 0.1
    person = rng.integers(9, size=14)
    target = adaptation.Target(rng.normal(size=6), rng.random(6) + 0.5 if harmonised else None)
    theirs = person == person[0]
    adapted = adaptation.from_others(view, missing, target, person)[theirs]
    by_others = adaptation.from_controls(view, missing, target, ~theirs)[theirs]
    np.testing.assert_allclose(adapted, by_others, atol=1e-5)
    if not harmonised:
        mean = np.nanmean(np.where(missing, np.nan, view)[~theirs], axis=0)
        expected = np.where(missing, view, view - mean + target.mean)
        np.testing.assert_allclose(adapted, expected[theirs])


def test_known_and_tiny_sites_stay_as_they_are(model):
    cohort = unlabelled(scanned("AXY", n=12, seed=1).take(list(range(30))))
    result = predict(model, cohort, adapt="unlabelled")
    changed = np.array(result.tables["predictions"]["score_1"]) != scores(model, cohort)
    assert (result.summary["adaptation"]["sites"], *np.flatnonzero(changed)[[0, -1]]) == (
        ["X"],
        12,
        23,
    )
    assert "Not adapted to: Y" in result.summary["problems"][0]["cause"]


def test_columns_and_codes_are_mapped_to_the_models(model):
    cohort = unlabelled(far_site(12))
    age, sex = cohort.covariates.values()
    renamed = replace(
        cohort,
        covariates={"gender": [1.0 + (value == "F") for value in sex]},
        demographics={"age": age},
        trait_columns={"age": "AGE_AT_SCAN"},
    )
    with pytest.raises(InputError, match="Map one of its columns to sex"):
        predict(model, renamed)
    options = {"columns": {"SEX": "gender"}, "recode": {"sex": {1: "M", "2": "F"}}}
    np.testing.assert_array_equal(scores(model, renamed, **options), scores(model, cohort))
    in_months = replace(renamed, demographics={"age": [12 * years for years in age]})
    summary = predict(model, in_months, **options).summary
    assert summary["model"]["columns"] == {"age": "AGE_AT_SCAN", "sex": "gender"}
    assert "same units" in summary["problems"][0]["fix"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adapt": "magic"}, "no way to adapt"),
        ({"adapt": "controls"}, "takes named controls"),
        ({"controls": ["nobody"]}, "lacks nobody"),
        ({"controls": [f"N-{row}" for row in range(12)]}, "labelled otherwise"),
        ({"columns": {"iq": "age"}}, "no covariate iq"),
        ({"columns": {"age": "dx"}}, "dx is the label"),
        ({"recode": {"sex": {"M": "X"}}}, "sex holds X"),
    ],
)
def test_what_cannot_be_done_is_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        predict(model, replace(far_site(12), columns={"label_column": "dx"}), **options)


def test_a_model_of_format_1_adapts_and_explains_as_far_as_it_can():
    old = load_model(Path(__file__).parents[1] / "released/model-1.npz")
    cohort = table_cohort(*shifted((10, 10), n_features=80, seed=1))
    options = {"adapt": "unlabelled", "ids_are_new": True}
    result = predict(old, cohort, **options)
    moved = scores(old, replace(cohort, X=cohort.X + 3), **options)
    np.testing.assert_allclose(moved, result.tables["predictions"]["score_1"], atol=1e-3)
    assert (result.summary["replication"], list(result.tables["explanation"])[-1]) == (
        None,
        "value",
    )
    with pytest.raises(InputError, match="holds no means"):
        predict(old, cohort, controls=controls_of(cohort, 5))


def test_each_key_feature_gets_the_outcome_that_was_planted(results, model):
    cohort = far_site(600, effect=np.array([1.5, 0.4, 0, -1]))
    result = predict(model, cohort)
    table = pd.DataFrame(result.tables["replication"]).set_index("feature").sort_index()
    assert table.outcome.to_dict() == {
        "f0": "replicates",
        "f1": "replicates, but smaller",
        "f2": "smaller, if there at all",
        "f3": "reversed",
    }
    np.testing.assert_allclose(table.effect, [1.5, 0.4, 0, -1], atol=0.25)
    reported = results["blend"].tables["features"]["effect_size"][:4]
    np.testing.assert_allclose(table.training_effect, reported, rtol=0.1)
    assert result.summary["replication"]["n_replicated"] == 2
    on_noise = predict(model, far_site(effect=0)).summary["replication"]
    assert (on_noise["n_replicated"], on_noise["p_together"] > 0.05) == (0, True)


def test_effects_match_least_squares_and_copies_of_a_scan_add_nothing():
    rng = np.random.default_rng(0)
    y, site, age = np.arange(200) % 2, np.arange(200) // 70, rng.normal(size=(200, 1))
    X = rng.normal(size=(200, 2)) + (0.5 * y + site)[:, None] + age
    X[:9, 1] = np.nan
    effects, errors = adjusted_effects(X, Subjects.of(y, site=site), age)
    design = np.column_stack([y, np.eye(3)[site], age])
    for column, rows in enumerate(np.isfinite(X.T)):
        beta, [squares], *_ = np.linalg.lstsq(design[rows], X[rows, column])
        assert effects[column] == pytest.approx(beta[0] / np.sqrt(squares / (rows.sum() - 5)))
    np.testing.assert_allclose(errors, np.sqrt(4 / 200 + effects**2 / 400), rtol=0.08)
    twice = np.tile(np.arange(200), 2)
    again = adjusted_effects(X[twice], Subjects.of(y[twice], twice, site[twice]), age[twice])
    np.testing.assert_allclose(again, [effects, errors], rtol=0.03)
    [z], [error] = adjusted_effects(X[:, :1], Subjects.of(age[:, 0], continuous=True), age[:, :0])
    assert (np.tanh(z), error) == pytest.approx(
        (pearsonr(X[:, 0], age[:, 0])[0], 197**-0.5), abs=0.01
    )


def three_groups(seed):
    cohort = table_cohort(*shifted((20, 20, 20), n_features=10, effect=2, seed=seed))
    return replace(cohort, subjects=[f"{seed}-{row}" for row in range(60)])


def a_score(seed):
    cohort = three_groups(seed)
    values = cohort.X[:, 0] - cohort.X[:, 7] + np.random.default_rng(seed).normal(size=60) / 2
    return replace(cohort, labels=list(map(str, values)), continuous=True)


@pytest.mark.parametrize("make", [three_groups, a_score])
@pytest.mark.parametrize("settings", [{}, {"model": "screened", "direct_links": True}])
def test_the_parts_add_up_to_the_models_output(make, settings):
    model, cohort = model_of(make(0), **settings), make(1)
    result = predict(model, cohort)
    assert result.summary["replication"]["n_replicated"] >= 2
    table = pd.DataFrame(result.tables["explanation"]).groupby("subject", sort=False)
    average = replace(cohort.take([0]), X=make(0).X.mean(axis=0, keepdims=True))
    outputs, moved = model.scores(cohort), model.scores(cohort) - model.scores(average)
    expected = moved[:, 0]
    if model.classes:
        best = np.take_along_axis(moved, np.argsort(-outputs, axis=1), 1)
        expected = best[:, 0] - best[:, 1]
    for total in (table.total.first(), table.contribution.sum()):
        np.testing.assert_allclose(total, expected, atol=0.01)
    assert standalone_report("", result, subjects=True).count(b"data-subject=") == 60


@pytest.mark.parametrize("kind", ["blend", "screened"])
def test_an_explanation_names_the_feature_that_was_raised(results, models, kind):
    cohort = unlabelled(scanned("AB", seed=0).take([0, 1]))
    cohort.X[0, :4] += [8, 0, 0, np.nan]
    table = pd.DataFrame(predict(models[kind], cohort).tables["explanation"])
    first = table.iloc[0]
    assert (first.feature, first.contribution > 0) == ("f0", True)
    assert first.value > first.mean_1 + 4 * first.sd_1
    assert (first.mean_1 - first.mean_0, first.sd_0) == pytest.approx((1.5, 1), abs=0.5)
    held_out = pd.DataFrame(results[kind].tables["explanation"]).groupby("subject").first()
    assert len(held_out) == 80
    assert held_out.feature.isin(["f0", "f1", "f2", "f3"]).mean() > 0.7  # Chance gives 0.13.


def test_no_report_without_subjects_and_no_model_tells_of_one(results, model):
    cohort = far_site(30)
    prediction = predict(model, cohort, controls=controls_of(cohort, 6), model_name="<i>Mine")
    for result, subject in ((results["blend"], b"A-17"), (prediction, b"N-17")):
        assert subject in standalone_report("", result, subjects=True)
        assert subject not in (report := standalone_report("", result))
        assert b'"contribution":' not in report
    assert b"&lt;i&gt;Mine" in report
    assert not any(
        name.encode() in report.partition(b"</main>")[0] for name in controls_of(cohort, 6)
    )
    assert not model_of(table_cohort(*shifted((20, 4), 4))).profile.is_known


@examples(max_examples=15)
@given(st.integers(1, 14), st.integers(0, 99), st.sampled_from(["none", "unlabelled"]))
def test_any_small_cohort_with_gaps_gives_files_and_a_page(models, n, seed, adapt):
    rng, cohort = np.random.default_rng(seed), scanned("N", n, seed=seed, share=seed / 100)
    cohort.X[rng.random(cohort.X.shape) < 0.3] = np.nan
    cohort.X[:, 0], cohort.X[:, 1] = np.nan, 1
    cohort.covariates["age"][0] = None
    result = predict(models[list(KINDS)[seed % 3]], cohort, adapt=adapt)
    assert np.isfinite(result.tables["predictions"]["score_1"]).all()
    json.dumps([result.summary, result.tables], allow_nan=False)
    assert b"The model" in standalone_report("", result, subjects=True)
