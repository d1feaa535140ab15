"""The learner here is the difference of the class means, whose true accuracy has a formula."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.intervals import cross_validated_interval
from elmscreen.evaluation.metrics import interval, skill

N_COHORTS = 600


def nearest_mean(X, y):
    low, high = X[y == 0].mean(axis=0), X[y == 1].mean(axis=0)
    return high - low, (high - low) @ (high + low) / 2


def classes_trial(sizes, n_features, distance, rng):
    subjects = Subjects.of(np.repeat([0, 1], sizes))
    X = rng.normal(size=(len(subjects), n_features))
    X[:, 0] += distance * subjects.y
    fold_of, outputs = subjects.folds(5, rng), np.empty((1, len(X), 1))
    for test in fold_of == np.arange(5)[:, None]:
        weights, cut = nearest_mean(X[~test], subjects.y[~test])
        outputs[0, test, 0] = X[test] @ weights - cut
    weights, cut = nearest_mean(X, subjects.y)
    recalls = norm.cdf(np.array([cut, distance * weights[0] - cut]) / np.linalg.norm(weights))
    return subjects.correctness(outputs), subjects, recalls.mean()


def score_trial(n, slope, rng):
    X = rng.normal(size=(n, 20))
    subjects = Subjects.of(slope * X[:, 0] + rng.normal(size=n), continuous=True)

    def ridge(rows):
        return np.linalg.solve(
            X[rows].T @ X[rows] + 60 * np.eye(20), subjects.value[rows] @ X[rows]
        )

    fold_of, outputs = subjects.folds(5, rng), np.empty((1, n, 1))
    for test in fold_of == np.arange(5)[:, None]:
        outputs[0, test, 0] = X[test] @ ridge(~test)
    error = 1 + np.square(ridge(slice(None)) - slope * np.eye(20)[0]).sum()
    return subjects.correctness(outputs), subjects, 1 - error / (1 + slope**2)


def outcomes(trials, bounds_of=cross_validated_interval):
    """How often the truth is below the interval and within it, and the mean width."""
    low, high, truth = np.array([(*bounds_of(c, who), truth) for c, who, truth in trials]).T
    return np.mean(truth < low), np.mean((low <= truth) & (truth <= high)), np.mean(high - low)


@pytest.mark.parametrize(
    ("sizes", "n_features", "distance"),
    [((40, 40), 200, 0), ((4, 200), 20, 0), ((15, 15), 100, 3), ((150, 150), 20, 1)],
)
def test_balanced_accuracy_is_covered_and_seldom_overstated(sizes, n_features, distance):
    rng = np.random.default_rng(0)
    trials = [classes_trial(sizes, n_features, distance, rng) for _ in range(N_COHORTS)]
    overstated, covered, width = outcomes(trials)
    assert overstated <= 0.03 and covered >= 0.93
    assert width < 1.6 * outcomes(trials, interval)[2]


@pytest.mark.parametrize(("n", "slope"), [(40, 0), (40, 1), (200, 0), (200, 1)])
def test_r_squared_is_covered(n, slope):
    rng = np.random.default_rng(0)
    assert outcomes([score_trial(n, slope, rng) for _ in range(N_COHORTS)])[1] >= 0.93


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 30), min_size=2, max_size=4), st.floats(0, 1), st.integers(0, 99))
def test_it_holds_the_figure_and_more_scans_or_repeats_do_not_narrow_it(sizes, accuracy, seed):
    y = np.repeat(np.arange(len(sizes)), sizes)
    correct, subjects = np.random.default_rng(seed).random((1, y.size)) < accuracy, Subjects.of(y)
    low, high = cross_validated_interval(correct, subjects)
    assert 0 <= low <= skill(correct, subjects) + 1e-12 <= high + 2e-12 and high <= 1
    twice = Subjects.of(np.tile(y, 2), person=np.tile(np.arange(y.size), 2))
    assert cross_validated_interval(np.tile(correct, (3, 2)), twice) == pytest.approx([low, high])
