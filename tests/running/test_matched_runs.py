"""A matched set stays in one fold, and every permutation and test respects it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.findings import findings_of
from elmscreen.inference.findings import compute_findings
from elmscreen.inference.strata import label_columns, strata_of
from elmscreen.learners.elm.readout import fit_readout
from elmscreen.learners.ridge import inner_folds
from support.cohorts import headline_scores, plan_of, run
from support.studies import confounded, matched

METHODS = [
    {"method": "kfs", "n_rounds": 2},
    {"method": "kfs", "preset": "paper", "n_rounds": None, "max_rounds": 5},
    {"method": "sfs", "n_rounds": 2},
    {"method": "sfs", "preset": "paper", "n_candidates": 6},
]


def with_repeats(cohort):
    twice = cohort.take([*range(len(cohort.X)), *range(0, len(cohort.X), 3)])
    X = twice.X + np.random.default_rng(0).normal(0, 0.1, twice.X.shape)
    return replace(twice, people=twice.subjects, X=X)


def is_whole(part, sets):
    return len(set(zip(sets, part, strict=True))) == len(set(sets))


@pytest.mark.parametrize("split", ["folds", "sites"])
def test_every_way_of_splitting_keeps_sets_whole(split):
    cohort = matched(with_repeats(confounded(0)))
    study, sets = plan_of(cohort, split=split, n_repeats=2).units.study, cohort.matched_sets
    rng, subjects = np.random.default_rng(0), study.subjects
    for fold_of in (*study.fold_of, *study.permuted(0).fold_of):
        assert is_whole(fold_of, sets)
    train = study.folds[0].train
    assert is_whole(inner_folds(study.training(study.folds[0]), rng), np.array(sets)[train])
    for rows in (subjects.part(20, rng), subjects.sample(20, rng)):
        assert is_whole(np.isin(np.arange(len(sets)), rows), sets)
        assert 18 <= subjects[rows].n_people <= 22


def test_labels_are_exchanged_within_sets_and_people_stay_whole():
    subjects = plan_of(matched(with_repeats(confounded(0)))).units.study.subjects
    donors = subjects.permutations(np.random.default_rng(0), 200)
    assert (subjects.matched[donors] == subjects.matched).all()
    assert all(is_whole(subjects.y[rows], subjects.person) for rows in donors)
    assert np.mean(subjects.y[donors] == subjects.y) == pytest.approx(0.5, abs=0.03)
    [stratum] = strata_of(subjects, np.ones((len(subjects), 1)), label_columns(subjects, 1))
    drawn = stratum.permuted(stratum.label, 200, np.random.default_rng(0))
    np.testing.assert_allclose(np.abs(drawn), np.abs(stratum.label) + 0 * drawn, atol=1e-6)
    assert np.mean(drawn * stratum.label > 0) == pytest.approx(0.5, abs=0.03)


def test_a_ridge_is_chosen_by_leaving_out_whole_sets():
    rng = np.random.default_rng(0)
    y, sets = np.arange(40) % 2, np.arange(40) // 2
    hidden = rng.normal(size=(20, 60))[sets] + 0.1 * rng.normal(size=(40, 60)) + 0.04 * y[:, None]
    kinds = Subjects.of(y, matched=sets), Subjects.of(y, sets), Subjects.of(y)
    as_sets, as_people, apart = (fit_readout(hidden, one, None, False).ridge for one in kinds)
    assert as_sets == as_people != apart


def test_a_features_statistic_is_the_paired_t():
    rng = np.random.default_rng(0)
    y, sets = np.tile([0, 1], 15), np.repeat(np.arange(15), 2)
    X = 5 * rng.normal(size=(15, 8))[sets] + rng.normal(size=(30, 8))
    X[:, 0] += 2.5 * y
    order = rng.permutation(30)
    subjects = Subjects.of(y[order], matched=sets[order])
    tests = compute_findings(X[order], subjects, rng=rng, n_permutations=500).features
    np.testing.assert_allclose(tests.statistic, stats.ttest_rel(X[1::2], X[::2]).statistic)
    assert (tests.p_fwer <= 0.05).tolist() == [True] + [False] * 7


def test_features_that_follow_the_matched_columns_are_no_findings():
    def has_finding(cohort):
        study = plan_of(cohort, n_feature_permutations=199).units.study
        return findings_of(study, cohort.X, lambda share: None).features.p_fwer.min() <= 0.05

    cohorts = [confounded(seed, n=160, strength=5) for seed in range(30)]
    assert sum(map(has_finding, cohorts)) > 20
    assert sum(has_finding(matched(cohort)) for cohort in cohorts) <= 4


@pytest.mark.parametrize("method", METHODS)
def test_nothing_fitted_has_seen_a_held_out_set(method):
    cohort = matched(with_repeats(confounded(0, effect=2)))
    settings = method | {"site_correction": "combat"}
    plan = plan_of(cohort, **settings)
    test, X = plan.units.samples.splits[1].test, cohort.X.copy()
    X[test[1:]] *= 100
    spoiled = plan_of(replace(cohort, X=X), **settings)
    spoiled.units.study.subjects.y[test] ^= 1
    np.testing.assert_equal(*(headline_scores(one, {}, 1)[0] for one in (plan, spoiled)))


@pytest.mark.parametrize("method", METHODS)
def test_the_fewest_sets_make_a_whole_run(method):
    cohort = matched(confounded(0, effect=8, strength=0.2, n_features=10))
    few = cohort.take([row for row, number in enumerate(cohort.matched_sets) if number <= 4])
    svm = {"svm": True} if method["method"] == "sfs" else {}
    result = run(few, n_folds=2, n_feature_permutations=99, **method | svm)
    assert result.tables["flow"]["n_left"][-1] == result.summary["n_subjects"] == 8
    assert result.tables["participants"]["group_patient"][0] == "4"
    assert result.summary["held_out"]["balanced_accuracy"] >= 0.5
    assert result.summary["n_selected"] == 0  # Four sets have only 16 permutations.
