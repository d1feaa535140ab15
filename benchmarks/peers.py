"""Other ways to select features and classify, each tuned by 3-fold validation on training rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.feature_selection import RFE, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC, LinearSVC
from skrebate import ReliefF

from elmscreen.arrays import Array

INNER = StratifiedKFold(3, shuffle=True, random_state=0)
SIZES = (3, 10, 30, 100, 300, 1000)
RELIEF_SUBJECTS = 200

Predict = Callable[[Array], Array]


def _logistic(l1_ratio: float, grid: Array, X: Array, y: Array) -> Predict:
    solver = "liblinear" if l1_ratio else "lbfgs"
    model = LogisticRegression(
        l1_ratio=l1_ratio, solver=solver, class_weight="balanced", max_iter=500, random_state=0
    )
    return GridSearchCV(model, {"C": grid}, scoring="balanced_accuracy", cv=INNER).fit(X, y).predict


def _filtered(rank: Callable[[Array, Array], Array], model: Any, X: Array, y: Array) -> Predict:
    """``rank`` gives the columns, best first. How many to keep is tuned."""
    sizes = [size for size in SIZES if size < X.shape[1]] + [X.shape[1]]
    scores = np.zeros(len(sizes))
    for train, test in INNER.split(X, y):
        order = rank(X[train], y[train])
        for index, size in enumerate(sizes):
            kept = X[:, order[:size]]
            decided = model.fit(kept[train], y[train]).predict(kept[test])
            scores[index] += balanced_accuracy_score(y[test], decided)
    best = rank(X, y)[: sizes[scores.argmax()]]
    model.fit(X[:, best], y)
    return lambda new: model.predict(new[:, best])


def _by_f_test(X: Array, y: Array) -> Array:
    return np.argsort(-np.nan_to_num(f_classif(X, y)[0]))


def _by_elimination(X: Array, y: Array) -> Array:
    """Halves the features at each step."""
    order, model = np.arange(X.shape[1]), LinearSVC(C=0.1, class_weight="balanced", random_state=0)
    for size in X.shape[1] // 2 ** np.arange(int(np.log2(X.shape[1]))):
        ranks = RFE(model, n_features_to_select=size // 2, step=0.25).fit(X[:, order[:size]], y)
        order[:size] = order[:size][np.argsort(ranks.ranking_, kind="stable")]
    return order


def _by_relief(X: Array, y: Array) -> Array:
    rows = np.random.default_rng(0).permutation(len(y))[:RELIEF_SUBJECTS]
    return np.argsort(
        -np.nan_to_num(ReliefF(n_neighbors=10).fit(X[rows], y[rows]).feature_importances_)
    )


PEERS: dict[str, Callable[[Array, Array], Predict]] = {
    "L2 logistic": partial(_logistic, 0, np.logspace(-4, 2, 7)),
    "L1 logistic": partial(_logistic, 1, np.logspace(-1.5, 1, 6)),
    "SVM-RFE": partial(
        _filtered, _by_elimination, LinearSVC(C=0.1, class_weight="balanced", random_state=0)
    ),
    "F-test": partial(_filtered, _by_f_test, LogisticRegression(C=0.1, class_weight="balanced")),
    "ReliefF": partial(_filtered, _by_relief, SVC(class_weight="balanced")),
}
