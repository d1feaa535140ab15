"""The paper's own validation (its Table 3), which tests on subjects that were screened."""

from itertools import combinations

import numpy as np
from scipy.linalg import lapack

from elmscreen.arrays import Array
from elmscreen.compute.devices import fetch
from elmscreen.data.subjects import Subjects
from elmscreen.learners.elm.network import draw_layer, linked
from elmscreen.learners.elm.readout import JITTER, fit_readout
from elmscreen.learners.elm.settings import ElmSettings
from elmscreen.methods.kfs.candidates import accuracy, solve_marked

N_REPEATS = N_FOLDS = 10
MOST_PEOPLE = 1000
"""A larger cohort is sampled: the cost grows with the cube of its size."""
FIGURES = ("training", "validation", "test", "test_sd", "test_accuracy")


class LeaveOut:
    """A ridge ELM refitted without any set of subjects, all from one matrix inverse."""

    def __init__(self, hidden: Array, target: Array, penalty: Array) -> None:
        gram = fetch(hidden @ hidden.T)
        # The floor keeps the system regular where direct links carry huge raw values.
        penalty = np.maximum(penalty, 1e-11 * gram.max())
        self._target, self._penalty = target, penalty[:, None]
        lower = np.tril(lapack.dpotri(np.linalg.cholesky(gram + np.diag(penalty)), lower=1)[0])
        self._inverse = np.ascontiguousarray(lower + np.tril(lower, -1).T)
        self._dual = self._inverse @ target

    def residuals(self, left_out: Array) -> Array:
        """(sets, subjects, outputs) of those whom each row of ``left_out`` marks; else 0."""
        return solve_marked(self._inverse, left_out, self._dual)

    def outputs(self, residuals: Array) -> Array:
        """Everyone's outputs from the ELMs that gave these `residuals`."""
        duals = self._dual - np.tensordot(residuals, self._inverse, (1, 0)).mT
        outputs: Array = self._target - self._penalty * duals - residuals
        return outputs


def paper_protocol(
    X: Array, subjects: Subjects, settings: ElmSettings, rng: np.random.Generator
) -> Array:
    """10 x 10-fold with 8 folds to train, 1 to validate and 1 to test. Returns `FIGURES`.

    For each test fold, the candidates are the nine choices of validation fold, and the one that
    validates best is tested. All figures but the last are balanced accuracies, or R^2.
    """
    n_folds = min(N_FOLDS, subjects.n_blocks)
    repeats = [subjects.folds(n_folds, rng) for _ in range(N_REPEATS)]
    layer = draw_layer(X.shape[1], settings, rng)
    hidden = linked(layer.transform(X), X, layer, settings)
    ridge = settings.ridge
    if ridge is None:
        ridge = fit_readout(hidden, subjects, None, settings.balanced).ridge
    penalty = max(ridge, JITTER) * settings.n_hidden / subjects.sample_weight(settings.balanced)
    elm = LeaveOut(hidden, subjects.target, penalty)
    sample_weight = subjects.share

    pairs = np.array(list(combinations(range(n_folds), 2)))
    folds, (first, second) = np.arange(n_folds), pairs.T
    pair_of = np.zeros((n_folds, n_folds), int)
    pair_of[first, second] = pair_of[second, first] = np.arange(len(pairs))

    training, validation = [], []
    tested = np.empty((N_REPEATS, len(subjects)))
    for fold_of, correct_in_test in zip(repeats, tested, strict=True):
        in_fold = fold_of == folds[:, None]
        left_out = in_fold[first] | in_fold[second]
        residuals = elm.residuals(left_out)
        correct = subjects.correctness(subjects.target - residuals + subjects.offset)
        validated = accuracy(correct[pair_of], sample_weight * in_fold)
        validated[folds, folds] = -np.inf
        chosen = pair_of[folds, validated.argmax(axis=1)]
        correct = subjects.correctness(elm.outputs(residuals[chosen]) + subjects.offset)
        training.append(accuracy(correct, sample_weight * ~left_out[chosen]))
        validation.append(validated.max(axis=1))
        correct_in_test[:] = correct[fold_of, np.arange(len(subjects))]
    tests = accuracy(tested, sample_weight)
    return np.array(
        [np.mean(training), np.mean(validation), tests.mean(), tests.std(ddof=1), tested.mean()]
    )
