"""Forward selection against mlxtend, and SVM grid search against scikit-learn, on one core.

mlxtend would take minutes to hours, so each subset size is charged at the rate of a sample.
"""

from functools import partial
from typing import Self

import numpy as np
from mlxtend.feature_selection import SequentialFeatureSelector
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV, LeaveOneOut, PredefinedSplit
from sklearn.svm import SVC

from elmscreen import FScoreSFS
from elmscreen.arrays import Array
from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.data.subjects import Subjects
from elmscreen.learners.fscore import best_first, f_scores
from elmscreen.learners.svm.grid import COSTS, GAMMAS, KINDS, grid_search
from elmscreen.preprocessing.preprocessor import Preprocessor
from timing import heading, row, timed

N_CANDIDATES = 46


class PlainElm(ClassifierMixin, BaseEstimator):
    def fit(self, X: Array, y: Array) -> Self:
        rng = np.random.default_rng(0)
        self.w_, self.b_ = rng.uniform(-1, 1, (X.shape[1], 20)), rng.random(20)
        self.beta_ = np.linalg.lstsq(expit(X @ self.w_ + self.b_), 2.0 * y - 1)[0]
        self.classes_ = np.arange(2)
        return self

    def predict(self, X: Array) -> Array:
        return (expit(X @ self.w_ + self.b_) @ self.beta_ > 0).astype(int)


def mlxtend_seconds(X: Array, y: Array) -> float:
    """It scores 6 subsets here, of 1 to 3 features; the larger real ones would cost more."""
    selector = SequentialFeatureSelector(PlainElm(), 3, scoring="accuracy", cv=LeaveOneOut())
    return timed(partial(selector.fit, X[:, :3], y))[0] / 6 * sum(range(N_CANDIDATES + 1))


def main() -> None:
    heading("work", "subjects", "ELMscreen, s", "peer, s", "ratio", "same choice")
    for n in (110, 1100):
        rng = np.random.default_rng(n)
        y, X = np.arange(n) % 2, rng.normal(size=(n, 340))
        X[:, :20] += 0.4 * y[:, None]
        screen = FScoreSFS(preset="paper", n_candidates=N_CANDIDATES, random_state=0)
        ours = timed(partial(screen.fit, X, y), 5)[0]
        X, subjects = Preprocessor.fit(X, scaling="range").transform(X), Subjects.of(y)
        X = X[:, best_first(f_scores(X, subjects))[:N_CANDIDATES]].astype(float)
        theirs = mlxtend_seconds(X, y)
        row("forward selection, against mlxtend", f"{n:,}", ours, theirs, theirs / ours, "")
        fold_of = subjects.folds(5, rng)
        for kind in KINDS:
            search = partial(grid_search, kind, X, subjects, np.ones(n), fold_of)
            ours, svm = timed(search, 2)
            grid = {"C": COSTS} | ({"gamma": GAMMAS} if kind == "svm_rbf" else {})
            peer = GridSearchCV(
                SVC(kernel=kind[4:]), grid, cv=PredefinedSplit(fold_of), refit=False
            )
            theirs, best = timed(lambda: peer.fit(X, y).best_params_)  # noqa: B023
            same = (svm.cost, svm.gamma) == (best["C"], best.get("gamma"))
            row(
                f"{kind[4:]} SVM grid, against GridSearchCV",
                f"{n:,}",
                ours,
                theirs,
                theirs / ours,
                "yes" if same else "no",
            )


if __name__ == "__main__":
    with one_blas_thread():
        main()
