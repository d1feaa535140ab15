"""KFS-ELM as a scikit-learn feature selector."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from elmscreen.arrays import Array
from elmscreen.devices import resolve_device
from elmscreen.elm.classifier import FLOATS, seed_of, subjects_of
from elmscreen.kfs.screening import Screening, rank_features, rounds_wanted
from elmscreen.kfs.settings import PRESETS, KfsSettings
from elmscreen.preprocessing import Preprocessor
from elmscreen.reproducibility import one_blas_thread

_OVERRIDES = ("n_rounds", "n_hidden", "n_candidates", "candidates_per_layer", "block_size")


class KFSELM(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Key feature screening: prune many ELMs and count how often each feature survives.

    ``fit`` only screens. To learn how well the features predict, cross-validate a ``Pipeline``
    that starts with this step. docs/methods.md describes the method and its presets.

    Parameters
    ----------
    preset : {"default", "paper"}, default="default"
    n_rounds, n_hidden, n_candidates, candidates_per_layer, block_size : int or None
        None takes the preset's value. A given ``n_rounds`` is exact.
    n_jobs : int or None, default=None
        Rounds to run side by side; -1 uses every core. It does not change the result.
    device : {"auto", "cpu"}, default="auto"
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    masks_ : bool ndarray of shape (n_rounds, n_features)
    weights_ : int ndarray of shape (n_features,), the number of masks that hold each feature
    ranking_ : int ndarray of shape (n_features,), 1 for the best
    support_ : bool ndarray of shape (n_features,)
    rounds_ : list of dict, each round's node counts and accuracies before and after pruning

    Examples
    --------
    >>> import numpy as np
    >>> from elmscreen import KFSELM
    >>> X = np.random.default_rng(0).normal(size=(80, 30))
    >>> screen = KFSELM(n_rounds=20, n_hidden=200, random_state=0).fit(X, X[:, 7] > 0)
    >>> int(screen.weights_[7])
    20
    """

    def __init__(
        self,
        *,
        preset: str = "default",
        n_rounds: int | None = None,
        n_hidden: int | None = None,
        n_candidates: int | None = None,
        candidates_per_layer: int | None = None,
        block_size: int | None = None,
        n_jobs: int | None = None,
        device: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.preset = preset
        self.n_rounds = n_rounds
        self.n_hidden = n_hidden
        self.n_candidates = n_candidates
        self.candidates_per_layer = candidates_per_layer
        self.block_size = block_size
        self.n_jobs = n_jobs
        self.device = device
        self.random_state = random_state

    def _settings(self) -> KfsSettings:
        if self.preset not in PRESETS:
            raise ValueError(f"preset must be one of {list(PRESETS)}; got {self.preset!r}.")
        resolve_device(self.device)
        given = {
            name: check_scalar(value, name, Integral)
            for name in _OVERRIDES
            if (value := getattr(self, name)) is not None
        }
        return replace(PRESETS[self.preset], **given)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Missing values take their feature's mean. ``groups`` names each row's person."""
        settings, seed = self._settings(), seed_of(self.random_state)
        X, y = validate_data(self, X, y, dtype=FLOATS, ensure_all_finite="allow-nan")
        subjects = subjects_of(y, groups)
        n_jobs = effective_n_jobs(self.n_jobs)
        masks: list[Array] = []
        records: list[dict[str, float]] = []
        unions: list[float] = []
        with one_blas_thread(), ThreadPoolExecutor(n_jobs) as pool:
            X = Preprocessor.fit(X, standardise=settings.standardise).transform(X)
            screening = Screening(X, subjects, settings, seed)
            while (wanted := rounds_wanted(unions, settings)) > len(masks):
                wave = range(len(masks), max(wanted, len(masks) + n_jobs))
                for done in pool.map(screening.round, wave):
                    masks.append(done.mask)
                    records.append(done.record)
                if settings.n_rounds is None:
                    prefixes = [np.array(masks[: number + 1]) for number in wave]
                    unions += pool.map(screening.union_accuracy, prefixes)
        self.masks_, self.rounds_ = np.array(masks[:wanted]), records[:wanted]
        ranking = rank_features(self.masks_, settings, seed)
        self.weights_, self.ranking_ = ranking.weights, ranking.ranks
        self.support_ = ranking.selected
        return self

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
