"""What the two scikit-learn feature selectors share."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects
from elmscreen.learners.elm.classifier import FLOATS, is_score, seed_of, subjects_of
from elmscreen.learners.selection import Selection
from elmscreen.methods.settings import MethodSettings
from elmscreen.preprocessing.preprocessor import Preprocessor


class Selector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    def _settings[S: MethodSettings](self, presets: Mapping[str, S]) -> S:
        """The preset, with the parameters that name a setting and are not None laid over it."""
        if self.preset not in presets:
            raise ValueError(f"preset must be one of {list(presets)}; got {self.preset!r}.")
        preset = presets[self.preset]
        given = {
            name: check_scalar(value, name, Integral)
            for name, value in self.get_params().items()
            if value is not None and hasattr(preset, name)
        }
        return replace(preset, **given)

    def _prepare(
        self, X: Any, y: Any, groups: Any, settings: MethodSettings
    ) -> tuple[Array, Subjects, int]:
        X, y = validate_data(self, X, y, dtype=FLOATS, ensure_all_finite="allow-nan")
        X = Preprocessor.fit(X, scaling=settings.scaling).transform(X)
        if self.target not in ("auto", "groups", "continuous"):
            raise ValueError(f"target must be auto, groups or continuous; got {self.target!r}.")
        continuous = is_score(y) if self.target == "auto" else self.target == "continuous"
        return X, subjects_of(y, groups, continuous=continuous), seed_of(self.random_state)

    def _keep(self, selection: Selection) -> Self:
        self.masks_, self.weights_ = selection.masks, selection.weights
        self.ranking_, self.support_ = selection.ranks, selection.selected
        self.gains_ = selection.gains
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
