"""Symmetric matrices: their eigenvectors, and the loops behind `Tridiagonal`."""

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.kernels import kernel, kernel_with_gaps


@kernel_with_gaps
def eigh(matrix: Array) -> tuple[Array, Array]:
    """In the matrix's own precision. NumPy's is always double, and SciPy's holds the GIL."""
    return np.linalg.eigh(matrix)


@kernel
def bidiagonals(diagonal: Array, beside: Array, penalties: Array) -> Array:
    """(penalties, order, 2): for each row of L, 1 over its diagonal, and what stands left of it."""
    lower = np.empty((penalties.size, diagonal.size, 2))
    for p, penalty in enumerate(penalties):
        left = 0.0
        for k in range(diagonal.size):
            inverse = 1 / np.sqrt(max(diagonal[k] + penalty - left * left, 0.1 * penalty))
            lower[p, k, 0], lower[p, k, 1], left = inverse, left, beside[k] * inverse
    return lower


@kernel
def solve_bidiagonals(lower: Array, values: Array) -> Array:
    """(penalties, vectors, order): x, where L L' x is each row of ``values``."""
    solved = np.empty((len(lower), len(values), values.shape[1]))
    for p in range(len(lower)):
        for v in range(len(values)):
            x, last = solved[p, v], 0.0
            for k in range(x.size):
                x[k] = last = (values[v, k] - lower[p, k, 1] * last) * lower[p, k, 0]
            last = 0.0
            for k in range(x.size - 1, -1, -1):
                x[k] = (x[k] - last) * lower[p, k, 0]
                last = lower[p, k, 1] * x[k]
    return solved


@kernel
def roots(lower: Array, values: Array) -> Array:
    """(penalties, order, columns): L^-1 ``values``."""
    (order, width), factors = values.shape, lower.astype(values.dtype)
    solved = np.empty((len(lower), order, width), values.dtype)
    for p in range(len(lower)):
        for j in range(width):
            solved[p, 0, j] = values[0, j] * factors[p, 0, 0]
        for k in range(1, order):
            inverse, left = factors[p, k, 0], factors[p, k, 1]
            for j in range(width):
                solved[p, k, j] = (values[k, j] - left * solved[p, k - 1, j]) * inverse
    return solved
