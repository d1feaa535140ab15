"""F-score and forward selection as a scikit-learn feature selector."""

from typing import Any, Self

from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.methods.selector import Selector
from elmscreen.methods.sfs.search import screen
from elmscreen.methods.sfs.settings import PRESETS


class FScoreSFS(Selector):
    """Rank features by F-score, then add them one by one while a narrow ELM gains from it.

    ``fit`` only screens. To learn how well the features predict, cross-validate a ``Pipeline``
    that starts with this step. docs/methods.md describes the method and its presets.

    Parameters
    ----------
    preset : {"default", "paper"}, default="default"
    target : {"auto", "groups", "continuous"}, default="auto"
        With "auto", ``y`` is a score if it has fractions or more than 10 different numbers.
    n_candidates, n_hidden, n_rounds : int or None
        None takes the preset's value.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,), the F-scores
    masks_ : bool ndarray of shape (n_rounds, n_features), the subset that each round chose
    weights_ : int ndarray of shape (n_features,), the number of masks that hold each feature
    ranking_ : int ndarray of shape (n_features,), 1 for the best; with one round, the path
    support_ : bool ndarray of shape (n_features,)
    gains_ : ndarray of shape (n_features,), by which a run scales the final network's inputs

    Examples
    --------
    >>> import numpy as np
    >>> from elmscreen import FScoreSFS
    >>> X = np.random.default_rng(0).normal(size=(80, 30))
    >>> int(FScoreSFS(random_state=0).fit(X, X[:, 7] > 0).ranking_[7])
    1
    """

    def __init__(
        self,
        *,
        preset: str = "default",
        target: str = "auto",
        n_candidates: int | None = None,
        n_hidden: int | None = None,
        n_rounds: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.preset = preset
        self.target = target
        self.n_candidates = n_candidates
        self.n_hidden = n_hidden
        self.n_rounds = n_rounds
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Missing values take their feature's mean. ``groups`` names each row's person."""
        settings = self._settings(PRESETS)
        with one_blas_thread():
            X, subjects, seed = self._prepare(X, y, groups, settings)
            selection = screen(X, subjects, settings, seed)
        self.scores_ = selection.evidence
        return self._keep(selection)
