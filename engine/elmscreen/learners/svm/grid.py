"""Linear and RBF SVMs, tuned on the grids of the LIBSVM guide (Hsu, Chang and Lin)."""

from dataclasses import dataclass

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects
from elmscreen.learners.svm.solver import class_scores

KINDS = ("svm_linear", "svm_rbf")
COSTS = 2.0 ** np.arange(-5, 16, 2)
GAMMAS = 2.0 ** np.arange(-15, 4, 2)


class _Kernels:
    def __init__(self, X: Array) -> None:
        X = X.astype(float)
        self._products = X @ X.T

    def __call__(self, gamma: float | None) -> Array:
        products: Array = self._products
        if gamma is None:
            return products
        lengths = products.diagonal()
        gram: Array = np.exp(gamma * (2 * products - lengths[:, None] - lengths))
        return gram


@dataclass(frozen=True)
class Svm:
    cost: float
    gamma: float | None
    """None for the linear kernel."""

    def scores(
        self, X: Array, subjects: Subjects, sample_weight: Array, trains: list[Array]
    ) -> Array:
        """(fits, rows of ``X``, classes), one fit on each of ``trains``.

        ``X`` may go on past the subjects, with rows that are only to be scored.
        """
        gram, n = _Kernels(X)(self.gamma), subjects.n_classes
        hard = np.zeros((n, n), bool)
        return np.array(
            [
                class_scores(
                    gram,
                    train,
                    subjects.y,
                    n,
                    self.cost * sample_weight,
                    hard,
                    np.zeros((2, n, len(X))),
                )
                for train in trains
            ]
        )


def grid_search(
    kind: str, X: Array, subjects: Subjects, sample_weight: Array, fold_of: Array
) -> Svm:
    """The first, by C and then gamma, with the best mean accuracy over the folds."""
    gammas = [None] if kind == "svm_linear" else GAMMAS.tolist()
    kernels, y, n = _Kernels(X), subjects.y, subjects.n_classes
    accuracy = np.zeros((COSTS.size, len(gammas)))
    for column, gamma in enumerate(gammas):
        gram = kernels(gamma)
        for fold in np.unique(fold_of):
            train, test = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
            weights, hard = sample_weight[test] / sample_weight[test].sum(), np.zeros((n, n), bool)
            last = np.zeros((2, n, len(X)))
            for row, cost in enumerate(COSTS):
                decided = class_scores(gram, train, y, n, cost * sample_weight, hard, last)[
                    test
                ].argmax(axis=1)
                accuracy[row, column] += (decided == y[test]) @ weights
    row, column = divmod(int(accuracy.round(10).argmax()), len(gammas))
    return Svm(float(COSTS[row]), gammas[column])
