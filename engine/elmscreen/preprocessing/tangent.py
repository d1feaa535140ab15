"""Tangent-space connectivity (Varoquaux et al. 2010), whose reference point is a fitted step."""

from typing import Any

import numpy as np

from elmscreen.arrays import Array


def _matrix(edges: Array, size: int) -> Array:
    """A region without signal is uncorrelated with the rest, which keeps the matrix invertible."""
    half = np.zeros((size, size))
    half[np.triu_indices(size, 1)] = np.nan_to_num(edges[: size * (size - 1) // 2])
    return half + half.T + np.eye(size)


def fit_whitening(X: Array, n_regions: int) -> Array:
    """The inverse square root of the geometric mean of the rows' correlation matrices."""
    from nilearn.connectome import ConnectivityMeasure
    from sklearn.base import BaseEstimator

    class AlreadyEstimated(BaseEstimator):  # type: ignore[misc]
        def fit(self, matrix: Array) -> Any:
            self.covariance_ = matrix
            return self

    measure = ConnectivityMeasure(AlreadyEstimated(), kind="tangent")
    whitening: Array = measure.fit([_matrix(row, n_regions) for row in X]).whitening_
    return whitening


def embed(X: Array, whitening: Array) -> Array:
    """``X`` with its leading edges mapped to the tangent space. Missing edges stay missing.

    nilearn's own transform refuses a single subject, which a fold or a prediction can be.
    """
    size = len(whitening)
    upper = np.triu_indices(size, 1)
    embedded = X.copy()
    for row in embedded:
        power, vectors = np.linalg.eigh(whitening @ _matrix(row, size) @ whitening)
        row[: upper[0].size] = ((vectors * np.log(power)) @ vectors.T)[upper]
    embedded[np.isnan(X)] = np.nan
    return embedded
