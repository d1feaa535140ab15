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


def first_fold(plan, tangent_space):
    units = plan.units
    sample = units.samples.get({"tangent/1": tangent_space}, 1)
    selection = units.screen(sample, lambda share: None)
    return vars(selection), sample.train, units.final_elm.scores(sample, selection)[0]


@pytest.mark.parametrize("target", ["groups", "controls as reference", "score"])
@pytest.mark.parametrize("tangent", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_the_screening_and_the_final_network(method, tangent, target):
    cohort = everything(tangent)
    if target == "score":
        labels = [str(row // 2) for row in range(48)]
        cohort = replace(cohort, labels=labels, continuous=True, positive=None)
    whitenings = {}
    for values in product(*OPTIONS.values()):
        settings = method | dict(zip(OPTIONS, values, strict=True))
        settings["reference_group"] = "0" if target == "controls as reference" else None
        plan = plan_of(cohort, **settings)
        plans = plan, spoiled_plan(cohort, settings, plan.units.samples.splits[1].test)
        if (split := settings["split"]) not in whitenings:
            whitenings[split] = [tangent and one.compute("tangent/1", {}, None) for one in plans]
        np.testing.assert_equal(*map(first_fold, plans, whitenings[split]), err_msg=str(settings))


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
