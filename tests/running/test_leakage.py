"""Change the held-out subjects, and nothing fitted may change, for every combination of options."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from support.cohorts import everything, plan_of, unit_results

METHODS = [
    {"method": "kfs", "n_rounds": 2},
    {"method": "kfs", "preset": "paper", "n_rounds": None, "max_rounds": 5},
    {"method": "sfs", "n_rounds": 2},
    {"method": "sfs", "preset": "paper", "n_candidates": 6},
]
OPTIONS = {
    "site_correction": ["means", "combat", "none"],
    "split": ["folds", "sites"],
    "direct_links": [False, True],
}


def spoiled_plan(cohort, settings, test):
    """All held-out subjects but the first get other features and covariates; all, other labels."""
    X, age = cohort.X.copy(), np.array(cohort.covariates["age"])
    X[test[1:]] *= 0.01 if cohort.tangent_regions else 100
    age[test[1:]] += 50
    covariates = cohort.covariates | {"age": age.tolist()}
    plan = plan_of(replace(cohort, X=X, covariates=covariates), **settings)
    subjects = plan.units.study.subjects
    target = subjects.value if cohort.continuous else subjects.y
    target[test] = 1 - target[test]
    return plan


def with_target(cohort, target):
    if target != "score":
        return cohort
    labels = [str(row // 2) for row in range(48)]
    return replace(cohort, labels=labels, continuous=True, positive=None)


def reference_of(target):
    return {"reference_group": "0" if target == "controls as reference" else None}


def first_fold(plan, tangent_space):
    units = plan.units
    sample = units.samples.get({"tangent/1": tangent_space}, 1)
    selection = units.screen(sample, lambda share: None)
    return vars(selection), sample.train, units.final_elm.scores(sample, selection)[0]


@pytest.mark.parametrize("target", ["groups", "controls as reference", "score"])
@pytest.mark.parametrize("tangent", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_the_screening_and_the_final_network(method, tangent, target):
    cohort = with_target(everything(tangent), target)
    whitenings = {}
    for values in product(*OPTIONS.values()):
        settings = method | dict(zip(OPTIONS, values, strict=True))
        settings |= reference_of(target)
        plan = plan_of(cohort, **settings)
        plans = plan, spoiled_plan(cohort, settings, plan.units.samples.splits[1].test)
        if (split := settings["split"]) not in whitenings:
            whitenings[split] = [tangent and one.compute("tangent/1", {}, None) for one in plans]
        np.testing.assert_equal(
            *map(first_fold, plans, whitenings[split], strict=True), err_msg=str(settings)
        )


@pytest.mark.parametrize("tangent", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_a_runs_units_with_their_baselines_and_svms(method, tangent):
    cohort = everything(tangent)
    settings = method | {"site_correction": "combat", "n_folds": 3}
    settings |= {"svm": True} if method["method"] == "sfs" else {"n_rounds": 25}
    plan = plan_of(cohort, **settings)
    plans = plan, spoiled_plan(cohort, settings, plan.units.samples.splits[1].test)
    before, after = (unit_results(one, lambda key: "paper_svm" not in key) for one in plans)
    selection = plan.units.selection
    np.testing.assert_equal(vars(selection(before, 1)), vars(selection(after, 1)))
    assert not np.array_equal(selection(before, 2).masks, selection(after, 2).masks)
    for key in ("fold/1", "by_size/1", "svm/1") if "svm" in settings else ("fold/1",):
        for name in before[key].keys() - {"json"}:
            np.testing.assert_array_equal(before[key][name][0], after[key][name][0], name)
    if "svm" not in settings:  # The first axis is the levels of weight, which must not differ.
        np.testing.assert_equal(*(one["by_weight/1"]["scores"][:, 0] for one in (before, after)))


@pytest.mark.parametrize("target", ["groups", "controls as reference", "score"])
@pytest.mark.parametrize("form", ["table", "tangent", "correlations"])
def test_the_blend_with_its_curves_geometry_and_calibration(form, target):
    cohort = with_target(everything(tangent=form != "table"), target)
    age = np.array(cohort.covariates["age"])
    cohort.X[:] /= 2
    cohort.X[:, 0] += 0.4 * np.tanh(np.square((age - 40) / 15))
    if form == "correlations":
        ends = np.column_stack(np.triu_indices(8, 1))
        cohort = replace(cohort, tangent_regions=0, feature_regions=ends)
    for correction, split in product(OPTIONS["site_correction"], OPTIONS["split"]):
        settings = {"site_correction": correction, "split": split} | reference_of(target)
        plan, fits = plan_of(cohort, **settings), []
        first = plan.units.samples.splits[1]
        for one in (plan, spoiled_plan(cohort, settings, first.test)):
            results = {"tangent/1": one.compute("tangent/1", {}, None)} if form == "tangent" else {}
            X = one.units.samples.features(results, 1)
            fit = one.blender.fit(one.units.study, X, first, 1, lambda: None)
            fits.append((fit.predictor.to_arrays(), fit.scores[0]))
        np.testing.assert_equal(*fits, err_msg=str(settings))
        assert (fit.predictor.geometry is not None) == (form == "correlations")
