"""Least squares for many features at once, each on the subjects that have it.

Here and in the rest of the package a feature is a row: arrays are (features, subjects).
"""

from typing import Any

import numpy as np

from elmscreen.arrays import Array

NEGLIGIBLE = 1e-9
"""What is left of a variable below this share of its size is rounding error."""


def dots(a: Array, b: Array) -> Array:
    """Along the last axis."""
    products: Array = np.einsum("...i,...i->...", a, b)
    return products


def ratio(a: Array | float, b: Array | np.floating[Any]) -> Array:
    """``a / b``, or 0 where ``b`` is not positive."""
    quotient: Array = a / np.where(b > 0, b, np.inf)
    return quotient


def basis_of(columns: Array) -> Array:
    """Orthonormal columns that span these, which should be of like scale."""
    vectors, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, sizes > NEGLIGIBLE * max(sizes.max(initial=0), 1)]


def inverse_root(products: Array) -> Array:
    """Of a stack of symmetric matrices whose scale is about 1; 0 along any null direction."""
    power, vectors = np.linalg.eigh(products)
    root: Array = (vectors * ratio(1, np.sqrt(power * (power > 1e-6)))[..., None, :]) @ vectors.mT
    return root


def residuals(values: Array, basis: Array) -> Array:
    """What ``basis`` leaves of each row. A missing value takes no part in the fit, and leaves 0."""
    observed = np.isfinite(values)
    gaps = np.flatnonzero(~observed.all(axis=1))
    filled = np.where(observed, values, 0) if gaps.size else values
    left: Array = filled - filled @ basis @ basis.T
    rounding = NEGLIGIBLE**2 * dots(filled, filled)
    if gaps.size:
        left[gaps] = _refit(left[gaps], observed[gaps], basis, 1e-6 * rounding[gaps])
    left[dots(left, left) <= rounding] = 0
    return left


def _refit(left: Array, observed: Array, basis: Array, tolerance: Array) -> Array:
    """Conjugate gradients, which need no matrix for each pattern of gaps, nor one of full rank."""
    left *= observed
    direction = gradient = left @ basis
    size = dots(gradient, gradient)
    for _ in range(4 * basis.shape[1]):
        if not (unfinished := size > tolerance).any():
            break
        step = direction @ basis.T * observed
        left -= ratio(size * unfinished, dots(step, step))[:, None] * step
        gradient, previous = left @ basis, size
        size = dots(gradient, gradient)
        direction = gradient + ratio(size * unfinished, previous)[:, None] * direction
    return left
