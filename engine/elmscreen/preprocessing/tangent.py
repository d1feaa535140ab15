"""Tangent-space connectivity (Varoquaux et al. 2010), whose reference point is a fitted step."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from elmscreen.arrays import Array

_MOST_STEPS, _TOLERANCE = 30, 1e-7
"""Those of nilearn."""


def _matrix(edges: Array, size: int) -> Array:
    """A region without signal is uncorrelated with the rest, which keeps the matrix invertible."""
    half = np.zeros((size, size))
    half[np.triu_indices(size, 1)] = np.nan_to_num(edges[: size * (size - 1) // 2])
    return half + half.T + np.eye(size)


def _of_eigenvalues(function: Callable[[Array], Array], matrix: Array) -> Array:
    values, vectors = np.linalg.eigh(matrix)
    mapped: Array = (vectors * function(values)) @ vectors.T
    return mapped


def fit_whitening(X: Array, n_regions: int) -> Array:
    """The inverse square root of the geometric mean of the rows' correlation matrices.

    At that mean, the whitened matrices' logarithms sum to 0. Steps sized by the gradient's last
    change reach it in about half as many passes over the subjects as nilearn's steps of 1 do.
    """
    matrices = [_matrix(row, n_regions) for row in X]
    factor = _of_eigenvalues(lambda values: values**-0.5, np.mean(matrices, axis=0))
    step, previous = 1.0, None
    for _ in range(_MOST_STEPS):
        logarithms = (_of_eigenvalues(np.log, factor @ matrix @ factor.T) for matrix in matrices)
        gradient = reduce(np.add, logarithms) / len(matrices)
        if previous is not None:
            change = previous - gradient
            step = float(
                np.clip(step * np.vdot(previous, change) / np.vdot(change, change), 0.1, 1)
            )
        factor, previous = _of_eigenvalues(np.exp, -step / 2 * gradient) @ factor, gradient
        if np.linalg.norm(gradient) < _TOLERANCE * gradient.size:
            break
    return _of_eigenvalues(np.sqrt, factor.T @ factor)


def embed(X: Array, whitening: Array) -> Array:
    """``X`` with its leading edges mapped to the tangent space. Missing edges stay missing.

    nilearn's own transform refuses a single subject, which a fold or a prediction can be.
    """
    size = len(whitening)
    upper = np.triu_indices(size, 1)
    embedded = X.copy()
    for row in embedded:
        whitened = whitening @ _matrix(row, size) @ whitening
        row[: upper[0].size] = _of_eigenvalues(np.log, whitened)[upper]
    embedded[np.isnan(X)] = np.nan
    return embedded
