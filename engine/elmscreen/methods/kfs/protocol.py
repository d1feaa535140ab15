"""The paper's own validation (its Table 3), which tests on subjects that were screened."""

from itertools import combinations

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.devices import fetch
from elmscreen.data.subjects import Subjects
from elmscreen.learners.elm.network import draw_layer, linked
from elmscreen.learners.elm.readout import JITTER, fit_readout
from elmscreen.learners.elm.settings import ElmSettings
from elmscreen.methods.kfs.candidates import accuracy

N_REPEATS = N_FOLDS = 10
MOST_PEOPLE = 1000
"""A larger cohort is sampled: the cost grows with the cube of its size."""
FIGURES = ("training", "validation", "test", "test_sd", "test_accuracy")


class LeaveOut:
    """A ridge ELM refitted without any set of subjects, all from one matrix inverse."""

    def __init__(self, hidden: Array, target: Array, penalty: Array) -> None:
        self._target, self._penalty = target, penalty[:, None]
        self._inverse = np.linalg.inv(fetch(hidden @ hidden.T) + np.diag(penalty))
        self._dual = self._inverse @ target

    def _residuals(self, rows: Array) -> Array:
        return np.linalg.solve(self._inverse[np.ix_(rows, rows)], self._dual[rows])

    def outputs_left_out(self, rows: Array) -> Array:
        outputs: Array = self._target[rows] - self._residuals(rows)
        return outputs

    def outputs_without(self, rows: Array) -> Array:
        """Everyone's outputs from the ELM that was trained without ``rows``."""
        residuals = self._residuals(rows)
        dual = self._dual - self._inverse[rows].T @ residuals
        outputs: Array = self._target - self._penalty * dual
        outputs[rows] = self._target[rows] - residuals
        return outputs


def paper_protocol(
    X: Array, subjects: Subjects, settings: ElmSettings, rng: np.random.Generator
) -> Array:
    """10 x 10-fold with 8 folds to train, 1 to validate and 1 to test. Returns `FIGURES`.

    For each test fold, the candidates are the nine choices of validation fold, and the one that
    validates best is tested. All figures but the last are balanced accuracies, or R^2.
    """
    n_folds = min(N_FOLDS, subjects.n_people)
    repeats = [subjects.folds(n_folds, rng) for _ in range(N_REPEATS)]
    layer = draw_layer(X.shape[1], settings, rng)
    hidden = linked(layer.transform(X), X, layer, settings)
    ridge = settings.ridge
    if ridge is None:
        ridge = fit_readout(hidden, subjects, None, settings.balanced).ridge
    penalty = max(ridge, JITTER) * settings.n_hidden / subjects.sample_weight(settings.balanced)
    elm = LeaveOut(hidden, subjects.target, penalty)
    sample_weight = subjects.share

    training, validation = [], []
    tested = np.empty((N_REPEATS, len(subjects)))
    for fold_of, correct_in_test in zip(repeats, tested, strict=True):
        validated = np.full((n_folds, n_folds), -np.inf)
        for a, b in combinations(range(n_folds), 2):
            rows = np.flatnonzero((fold_of == a) | (fold_of == b))
            correct = subjects.correctness(elm.outputs_left_out(rows) + subjects.offset, rows)
            validated[a, b] = accuracy(correct, sample_weight[rows] * (fold_of[rows] == b))
            validated[b, a] = accuracy(correct, sample_weight[rows] * (fold_of[rows] == a))
        for fold in range(n_folds):
            test = fold_of == fold
            left_out = test | (fold_of == validated[fold].argmax())
            outputs = elm.outputs_without(np.flatnonzero(left_out))
            correct = subjects.correctness(outputs + subjects.offset)
            training.append(accuracy(correct, sample_weight * ~left_out))
            validation.append(validated[fold].max())
            correct_in_test[test] = correct[test]
    tests = accuracy(tested, sample_weight)
    return np.array(
        [np.mean(training), np.mean(validation), tests.mean(), tests.std(ddof=1), tested.mean()]
    )
