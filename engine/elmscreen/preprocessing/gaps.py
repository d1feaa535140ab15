"""Means of columns that have missing values. Loads without numba."""

import numpy as np

from elmscreen.arrays import Array


def observed_mean(X: Array) -> Array:
    """Of each column; 0 where all of it is missing."""
    observed = ~np.isnan(X)
    mean: Array = X.sum(axis=0, where=observed, dtype=float) / np.maximum(observed.sum(axis=0), 1)
    return mean


def centred(X: Array, mean: Array | None = None) -> Array:
    """``X`` less its own or the given ``mean``, where a missing value becomes 0."""
    values: Array = X - (observed_mean(X) if mean is None else mean)
    values[np.isnan(values)] = 0
    return values
