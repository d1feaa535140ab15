"""The ELM as a scikit-learn classifier."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from elmscreen.arrays import Array
from elmscreen.data.subjects import MOST_CODES, Subjects, decide
from elmscreen.learners.elm.network import Network
from elmscreen.learners.elm.settings import ElmSettings

FLOATS = [np.float64, np.float32]


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def is_score(y: Array) -> bool:
    """Numbers that are not all whole, or more different ones than groups would have."""
    if type_of_target(y) == "continuous":
        return True
    return y.dtype.kind in "iuf" and np.unique(y).size > MOST_CODES


def subjects_of(y: Array, groups: Any = None, *, continuous: bool = False) -> Subjects:
    if not continuous:
        check_classification_targets(y)
    if groups is not None and len(groups) != len(y):
        raise ValueError(f"groups has {len(groups)} entries, but y has {len(y)}.")
    subjects = Subjects.of(y, groups, continuous=continuous)
    if np.unique(y).size < 2:
        raise ValueError("y holds 1 class; at least 2 are needed.")
    if subjects.n_people < 2:
        raise ValueError("groups names 1 person; at least 2 are needed.")
    return subjects


class ELMClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Extreme learning machine: random sigmoid nodes and least-squares output weights.

    Features are used as given, so standardise them first. The paper's ELM is
    ``ELMClassifier(n_hidden=64000, weight_spread=None, ridge=0, balanced=False)``.

    Parameters
    ----------
    n_hidden : int, default=2000
    weight_spread : float or None, default=2.0
        Input weights are uniform with standard deviation ``weight_spread / sqrt(n_features)``.
        None gives U(-1, 1). Biases are U(0, 1).
    ridge : float or None, default=None
        Penalty on the output weights, per hidden node. 0 gives the pseudo-inverse; None chooses
        by closed-form leave-one-out.
    balanced : bool, default=True
        Give every class the same total weight.
    direct_links : bool, default=False
        Also link the inputs straight to the outputs, which makes the network an RVFL.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    network_ : the hidden layer, and output weights ``beta`` of shape (n_hidden, n_outputs)

    Examples
    --------
    >>> from elmscreen import ELMClassifier
    >>> X, y = [[-2.0], [-1.0], [1.0], [2.0]], ["a", "a", "b", "b"]
    >>> ELMClassifier(random_state=0).fit(X, y).predict([[1.5]]).tolist()
    ['b']
    """

    def __init__(
        self,
        *,
        n_hidden: int = 2000,
        weight_spread: float | None = 2.0,
        ridge: float | None = None,
        balanced: bool = True,
        direct_links: bool = False,
        random_state: Any = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.weight_spread = weight_spread
        self.ridge = ridge
        self.balanced = balanced
        self.direct_links = direct_links
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """``groups`` names each row's person, whose scans leave-one-out then keeps together."""
        check_scalar(self.n_hidden, "n_hidden", Integral, min_val=1)
        for name in ("weight_spread", "ridge"):
            if (value := getattr(self, name)) is not None:
                check_scalar(value, name, Real, min_val=0)
        X, y = validate_data(self, X, y, dtype=FLOATS)
        subjects = subjects_of(y, groups)
        if is_score(y) and not (y.min() in (0, 1) and np.ptp(y) + 1 == subjects.n_classes):
            raise ValueError(
                f"y holds {subjects.n_classes} different numbers, so it looks like a score. "
                "If they are classes, give them as text, or number them from 0."
            )
        settings = ElmSettings(
            self.n_hidden, self.weight_spread, self.ridge, self.balanced, self.direct_links
        )
        self.classes_ = np.unique(y)
        rng = np.random.default_rng(seed_of(self.random_state))
        self.network_ = Network.fit(X, subjects, settings, rng)
        return self

    def _outputs(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.network_.outputs(validate_data(self, X, dtype=FLOATS, reset=False))

    def decision_function(self, X: Any) -> Array:
        """(n_samples,), above 0 for ``classes_[1]``; with more classes, (n_samples, n_classes)."""
        outputs = self._outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def predict(self, X: Any) -> Array:
        decided = decide(self._outputs(X))
        predictions: Array = self.classes_[decided]
        return predictions
