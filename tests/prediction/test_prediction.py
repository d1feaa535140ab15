from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import balanced_accuracy_score

from elmscreen import InputError, load_model, predict
from elmscreen.arrays import pack, unpack
from elmscreen.data.cohort import Region
from elmscreen.evaluation.study import Split
from elmscreen.prediction.model import parse_model
from support.cohorts import everything, plan_of, run, shifted, table_cohort, unit_results


def strangers(X, y, **more):
    return replace(table_cohort(X, y, **more), subjects=[f"new{row}" for row in range(len(X))])


@pytest.fixture(scope="module")
def model():
    return parse_model(run(table_cohort(*shifted(effect=2))).model)


@pytest.mark.parametrize("tangent", [False, True])
@pytest.mark.parametrize(
    "settings", [{}, {"method": "sfs", "site_correction": "combat", "direct_links": True}]
)
def test_the_saved_model_holds_the_preprocessing_and_matches_by_name(tmp_path, tangent, settings):
    cohort = everything(tangent)
    (tmp_path / "model.npz").write_bytes(run(cohort, model="screened", ridge=0, **settings).model)
    model = load_model(tmp_path)
    features = [name.upper() for name in cohort.features[::-1]]
    assert model.predict(replace(cohort, X=cohort.X[:, ::-1], features=features)) == cohort.labels
    np.testing.assert_allclose(
        model.scores(cohort.take([30]))[0], model.scores(cohort)[30], atol=1e-3
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"features": [f"x{n}" for n in range(28)]}, "lacks .* features of the model's"),
        ({"covariates": {}}, "corrects for age"),
        ({"covariates": {"age": [1.0] * 48, "sex": [1.0] * 48}}, "sex holds 1, not F, M"),
        ({"options": {"connectivity": "tangent"}}, "takes plain connectivity"),
    ],
)
def test_a_mismatch_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        predict(parse_model(run(everything()).model), replace(everything(), **changes))


def test_validation_leaves_out_training_subjects_even_renamed_and_rounded(model):
    (old, old_y), (X, y) = shifted(effect=2), shifted(effect=2, seed=1)
    cohort = strangers(np.vstack([old[:5].round(2), X]), [*old_y[:5], *y])
    result = predict(model, cohort)
    table = result.tables["predictions"]
    assert table["in_training"] == [True] * 5 + [False] * 60
    expected = balanced_accuracy_score(cohort.labels[5:], table["prediction"][5:])
    assert result.summary["held_out"]["balanced_accuracy"] == pytest.approx(expected)
    assert expected > 0.85


def test_a_training_id_counts_as_seen_unless_the_ids_are_said_to_be_new(model):
    cohort = table_cohort(*shifted(effect=2, seed=1))
    assert predict(model, cohort).summary["held_out"] is None
    assert predict(model, cohort, ids_are_new=True).summary["n_validated"] == 60


def test_unknown_labels_and_other_units_are_pointed_out(model):
    X, y = shifted(seed=1)
    found = predict(model, strangers(1000 * X, np.where(y, "ill", ["well", "fine"] * 30))).summary
    causes = " ".join(problem["cause"] for problem in found["problems"])
    assert ("fine, ill, well are not the model's" in causes, "standard deviations" in causes) == (
        True,
        True,
    )


def test_a_model_of_format_1_scores_as_it_did():
    old = load_model(Path(__file__).parents[1] / "released/model-1.npz")
    cohort = table_cohort(*shifted((2, 2), n_features=80, seed=1))
    for own in (old, parse_model(pack(old.to_arrays()))):
        scores = own.scores(cohort)[:, 1]
        np.testing.assert_allclose(scores, [-0.603184, -0.125738, 0.321451, 0.019869], atol=1e-5)


def test_damaged_pickled_and_later_files_are_refused(model):
    arrays = model.to_arrays()
    for content in (
        b"",
        b"\x80\x04K\x01.",
        pack(arrays)[:-30],
        pack(arrays | {"blend.linear.beta": np.ones((3, 1))}),
        pack(unpack(run(everything(), model="screened").model) | {"bias": np.ones(3)}),
    ):
        with pytest.raises(InputError, match="no model file"):
            parse_model(content)
    with pytest.raises(InputError, match="newer"):
        parse_model(pack(arrays | {"format_version": np.array(99)}))
    assert b"s17" not in unpack(pack(arrays))["names"].tobytes()


@pytest.fixture(scope="module")
def coded_model():
    """Trained on DX, in which 1 is the patients and 2 the controls."""
    X, y = shifted(effect=2)
    return parse_model(run(table_cohort(X, 2 - y, columns={"label_column": "DX"})).model)


@pytest.mark.parametrize(
    ("codes", "positive", "column", "options"),
    [
        (["2", "1"], "1", "DX", {}),
        (["1", "2"], "2", "diagnosis", {}),
        (["HC", "ASD"], "ASD", "group", {}),
        (["0", "1"], "1", "autism", {"same_target": True}),
    ],
)
def test_labels_are_matched_by_who_is_positive(coded_model, codes, positive, column, options):
    X, y = shifted(effect=2, seed=1)
    read = {"columns": {"label_column": column}, "options": {"positive": positive}}
    cohort = strangers(X, np.array(codes)[y], positive=positive, **read)
    result = predict(coded_model, cohort, **options)
    assert result.summary["held_out"]["balanced_accuracy"] > 0.85
    assert result.tables["predictions"]["label"] == list(map(str, 2 - y))


@pytest.mark.parametrize(
    ("positive", "column", "question"),
    [(None, "DX", "name the positive class"), ("1", "SEX", "predicts DX, but the labels are from")],
)
def test_labels_that_may_mean_something_else_get_a_question_and_no_figure(
    coded_model, positive, column, question
):
    X, y = shifted(effect=2, seed=1)
    cohort = strangers(X, y + 1, positive=positive, columns={"label_column": column})
    summary = predict(coded_model, cohort).summary
    assert summary["held_out"] is None
    assert question in summary["verdict"]["details"][0]


@pytest.mark.parametrize("tangent", [False, True])
def test_a_saved_blend_scores_as_the_fitted_one_and_holds_nobodys_values(tangent):
    cohort = everything(tangent=True)
    sites = ["alone", "alone", *cohort.sites[2:]]
    cohort = replace(cohort, sites=sites, tangent_regions=8 * tangent)
    cohort = replace(cohort, feature_regions=np.column_stack(np.triu_indices(8, 1)))
    cohort = replace(cohort, regions=[Region(str(n)) for n in range(8)])
    plan = plan_of(cohort)
    results = unit_results(plan)
    saved, study = parse_model(plan.reduce(results).model), plan.units.study
    everyone = Split(study.everyone.train, study.everyone.train)
    X = plan.units.samples.features(results, 0)
    fitted = plan.blender.fit(study, X, everyone, 0, lambda: None).scores
    np.testing.assert_allclose(saved.scores(cohort)[2:], fitted[2:], atol=1e-4)
    assert "alone" not in saved.sites
    per_subject = {name for name, array in saved.to_arrays().items() if 48 in array.shape}
    assert per_subject <= {"prints"}


def test_probabilities_are_calibrated_at_the_training_prevalence():
    X, y = shifted((800, 200), n_features=8, effect=0.7, seed=99)
    tables = []
    for seed in range(5):
        result = run(table_cohort(*shifted((160, 40), 8, 0.7, seed)), n_folds=2, n_rounds=1)
        tables.append(predict(parse_model(result.model), strangers(X, y)).tables["predictions"])
        assert np.mean(result.tables["predictions"]["probability_1"]) == pytest.approx(
            0.2, abs=0.05
        )
    chances = np.concatenate([table["probability_1"] for table in tables])
    observed, expected = calibration_curve(np.tile(y, 5), chances, n_bins=4, strategy="quantile")
    np.testing.assert_allclose(observed, expected, atol=0.07)
