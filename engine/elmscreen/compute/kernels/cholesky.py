"""Small positive definite systems in compiled loops, where calling LAPACK would cost more."""

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.kernels import kernel


@kernel
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(a.size):
        total += a[i] * b[i]
    return total


@kernel
def subtract(into: Array, factor: float, values: Array) -> None:
    """``into -= factor * values``"""
    for i in range(into.size):
        into[i] -= factor * values[i]


@kernel
def factor(matrix: Array) -> None:
    """Replace the lower triangle of ``matrix`` by L, where L L' is the matrix."""
    for i in range(len(matrix)):
        row = matrix[i]
        for j in range(i):
            row[j] = (row[j] - dot(row[:j], matrix[j, :j])) / matrix[j, j]
        row[i] = np.sqrt(max(row[i] - dot(row[:i], row[:i]), 1e-14 * row[i]))


@kernel
def solve(lower: Array, values: Array) -> None:
    """Replace ``values`` by x, where L L' x = values."""
    for i in range(values.size):
        values[i] = (values[i] - dot(lower[i, :i], values[:i])) / lower[i, i]
    for i in range(values.size - 1, -1, -1):
        values[i] /= lower[i, i]
        subtract(values[:i], values[i], lower[i, :i])


@kernel
def solve_subsets(system: Array, rows: Array, target: Array) -> Array:
    """(subsets, rows, outputs): the solution of ``system`` on each subset of its ``rows``."""
    n_subsets, size = rows.shape
    solved, subsystem = np.empty((n_subsets, size, target.shape[1])), np.zeros((size, size))
    for subset in range(n_subsets):
        chosen = rows[subset]
        for i in range(size):
            whole = system[chosen[i]]
            for j in range(size):
                subsystem[i, j] = whole[np.uint64(chosen[j])]
        lower = np.ascontiguousarray(np.linalg.cholesky(subsystem))
        for k in range(target.shape[1]):
            values = target[:, k][chosen]
            solve(lower, values)
            solved[subset, :, k] = values
    return solved
