"""The F-score of Chen and Lin (2006)."""

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects


def f_scores(X: Array, subjects: Subjects) -> Array:
    """The class means' squared distances from the overall mean, over the classes' variances.

    Summing over all classes extends the paper's formula to more than two (ours). A continuous
    target gives explained over unexplained variance.
    """
    X = X - X.mean(axis=0, dtype=float)
    if subjects.value is None:
        classes = [X[subjects.y == label] for label in np.unique(subjects.y)]
        between = np.sum([np.square(members.mean(axis=0)) for members in classes], axis=0)
        within = np.sum([members.var(axis=0, ddof=len(members) > 1) for members in classes], axis=0)
    else:
        target = subjects.target[:, 0]
        between = np.square(target @ X) / (target @ target or 1)
        within = np.square(X).sum(axis=0) - between
    # A feature that separates perfectly gets a very large score, and a constant one 0.
    scores: Array = between / np.maximum(within, 1e-12 * between + 1e-300)
    return scores


def best_first(scores: Array) -> Array:
    return np.argsort(-scores, kind="stable")


def strongest(scores: Array, n: int) -> Array:
    """``best_first(scores)[:n]``, without sorting the rest."""
    least = np.partition(scores, -n)[-n] if n < scores.size else -np.inf
    leading = np.flatnonzero(scores >= least)
    return np.asarray(leading[best_first(scores[leading])[:n]])
