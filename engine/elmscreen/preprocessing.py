"""Imputation, removal of site and covariate effects, and scaling, all fitted on training rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from elmscreen.arrays import Array

# Variation below this share of a feature's size is rounding error.
_CONSTANT = 1e-10


def _observed_mean(X: Array) -> Array:
    observed = ~np.isnan(X)
    mean: Array = X.sum(axis=0, where=observed, dtype=float) / np.maximum(observed.sum(axis=0), 1)
    return mean


def _centred(X: Array, mean: Array) -> Array:
    """``X - mean``, where a missing value becomes 0."""
    centred: Array = X - mean
    centred[np.isnan(centred)] = 0
    return centred


@dataclass(frozen=True)
class Preprocessor:
    """Never sees a label. ``nuisance`` is (subjects, columns) of site indicators and covariates."""

    mean: Array
    nuisance_mean: Array
    effects: Array
    """(nuisance columns, features)"""
    gain: Array
    offset: Array

    @classmethod
    def fit(cls, X: Array, nuisance: Array | None = None, *, standardise: bool) -> Self:
        nuisance = np.empty((len(X), 0)) if nuisance is None else nuisance
        mean, nuisance_mean = _observed_mean(X), _observed_mean(nuisance)
        residuals, design = _centred(X, mean), _centred(nuisance, nuisance_mean)
        # Site indicators are collinear once centred. Scaling the columns first makes one cut-off
        # right for head sizes and for indicators alike.
        size = np.abs(design).max(axis=0)
        size[size <= _CONSTANT * np.abs(nuisance_mean)] = np.inf
        effects = np.linalg.pinv(design / size, _CONSTANT) @ residuals / size[:, None]
        if design.size:
            residuals -= design @ effects
        if not standardise:
            return cls(mean, nuisance_mean, effects, np.ones_like(mean), mean)
        spread = residuals.std(axis=0)
        spread[spread <= _CONSTANT * np.fmax.reduce(np.abs(X), axis=0, initial=0)] = np.inf
        return cls(mean, nuisance_mean, effects, 1 / spread, np.zeros_like(mean))

    def transform(self, X: Array, nuisance: Array | None = None) -> Array:
        """(subjects, features) in float32, with no missing values."""
        values = _centred(X, self.mean)
        if nuisance is not None and nuisance.size:
            values -= _centred(nuisance, self.nuisance_mean) @ self.effects
        values *= self.gain
        values += self.offset
        return values.astype(np.float32, order="C")
