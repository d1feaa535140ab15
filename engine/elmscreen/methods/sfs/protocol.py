"""The paper's own validation, which tests on the subjects that chose the features."""

import time
from typing import NamedTuple

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects, decide
from elmscreen.learners.svm.grid import Svm, grid_search
from elmscreen.methods.sfs.narrow import NarrowElm
from elmscreen.methods.sfs.settings import GRID_PEOPLE, SVM_PEOPLE

N_PERMUTATIONS = 10_000
MOST_PREFIXES = 500
LEAVE_ONE_OUT_PEOPLE = 200
"""Above this, SVMs are tested by 10-fold, and at fewer subset sizes."""
_PERMUTED_CELLS = 2_000_000


def sample_sizes(subjects: Subjects) -> list[int]:
    """The paper's 10, 20, ... up to everyone; in a larger cohort, as many steps on a log scale."""
    least, most = max(10, 4 * subjects.n_classes), subjects.n_people
    steps = np.arange(10, most, 10) if most <= 120 else np.geomspace(least, most, 11)[:-1].round()
    return [int(size) for size in steps if least <= size < most] + [most]


def svm_sizes(most: int, every_up_to: int) -> list[int]:
    """The subset sizes at which SVMs are scored: all the first, then ten more on a log scale."""
    more = np.geomspace(min(every_up_to, most), most, 11).round().astype(int).tolist()
    return sorted({*range(1, min(every_up_to, most) + 1), *more})


def _trained(correctness: Array, left_out: Array) -> list[float]:
    """The mean and SD of the training accuracy. Both arrays are (fits, subjects)."""
    shares = np.sum(correctness * ~left_out, axis=1) / np.sum(~left_out, axis=1)
    return [float(shares.mean()), float(shares.std(ddof=shares.size > 1))]


def elm_training(elm: NarrowElm, features: Array) -> list[float]:
    """Training accuracy over the leave-one-out fits, its SD, and the seconds that one fit takes."""
    start = time.thread_time()
    hidden = elm.hidden(features)
    gram = hidden.T @ hidden + elm.penalty * np.eye(hidden.shape[1])
    np.linalg.solve(gram, moments := hidden.T @ elm.target)
    seconds = time.thread_time() - start
    subjects = elm.subjects
    people = np.unique(np.linspace(0, subjects.n_blocks - 1, LEAVE_ONE_OUT_PEOPLE).astype(int))
    left_out = subjects.block == people[:, None]
    parts = [(hidden[rows], elm.target[rows]) for rows in left_out]
    betas = np.linalg.solve(
        gram - np.array([rows.T @ rows for rows, _ in parts]),
        moments - np.array([rows.T @ target for rows, target in parts]),
    )
    return [*_trained(subjects.correctness(hidden @ betas + subjects.offset), left_out), seconds]


def permuted_accuracies(elm: NarrowElm, features: Array, rng: np.random.Generator) -> Array:
    """Leave-one-out accuracy on fixed features, for `N_PERMUTATIONS` shufflings of the labels."""
    subjects, accuracies = elm.subjects, []
    batch = max(1, _PERMUTED_CELLS // elm.target.size)
    for first in range(0, N_PERMUTATIONS, batch):
        targets = elm.target[subjects.permutations(rng, min(batch, N_PERMUTATIONS - first)).T]
        outputs = elm.for_targets(features, targets.reshape(len(targets), -1)).reshape(
            targets.shape
        )
        if subjects.value is None:
            accuracies.append(np.mean(decide(outputs) == decide(targets), axis=0))
        else:
            errors = np.square(outputs - targets).mean(axis=(0, 2))
            accuracies.append(1 - errors / (subjects.share @ subjects.deviation or 1))
    return np.concatenate(accuracies)


def tuned_svm(
    kind: str, X: Array, subjects: Subjects, balanced: bool, rng: np.random.Generator
) -> tuple[Svm, float]:
    """By 5-fold grid search on at most `GRID_PEOPLE` people, and the seconds that it took."""
    rows = subjects.sample(GRID_PEOPLE, rng) if balanced else subjects.part(GRID_PEOPLE, rng)
    drawn = subjects[rows]
    sample_weight, fold_of = drawn.sample_weight(balanced), drawn.folds(5, rng)
    Svm(1, None).scores(
        X[:2], drawn[np.arange(2)], sample_weight, [np.arange(2)]
    )  # Loads the solver.
    start = time.thread_time()
    svm = grid_search(kind, X[rows], drawn, sample_weight, fold_of)
    return svm, time.thread_time() - start


class SvmTest(NamedTuple):
    figures: list[float]
    """Training accuracy, its SD, the grid's seconds and test accuracy."""
    scores: Array
    rows: Array
    n_folds: int


def svm_figures(kind: str, X: Array, subjects: Subjects, rng: np.random.Generator) -> SvmTest:
    svm, seconds = tuned_svm(kind, X, subjects, False, rng)
    rows = subjects.part(SVM_PEOPLE, rng)
    drawn = subjects[rows]
    fold_of = drawn.block if drawn.n_people <= LEAVE_ONE_OUT_PEOPLE else drawn.folds(10, rng)
    left_out = fold_of == np.arange(fold_of.max() + 1)[:, None]
    scores = svm.scores(X[rows], drawn, np.ones(len(drawn)), list(map(np.flatnonzero, ~left_out)))
    tested = scores[fold_of, np.arange(len(drawn))]
    figures = [
        *_trained(drawn.correctness(scores), left_out),
        seconds,
        float(drawn.correctness(tested).mean()),
    ]
    return SvmTest(figures, tested, rows, len(left_out))
