"""Positive definite systems, without the copies that NumPy makes or the GIL that SciPy holds."""

from typing import Any

import numpy as np
from llvmlite.binding import add_symbol
from numba import types
from numba.extending import get_cython_function_address

from elmscreen.arrays import Array
from elmscreen.compute.kernels import kernel

# By name, since numba caches no function that holds an address.
add_symbol("elmscreen_dpotrf", get_cython_function_address("scipy.linalg.cython_lapack", "dpotrf"))
_potrf: Any = types.ExternalFunction("elmscreen_dpotrf", types.void(*[types.voidptr] * 5))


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
    """Replace the lower triangle of ``matrix`` by L, where L L' is the matrix. For tiny ones."""
    for i in range(len(matrix)):
        row = matrix[i]
        for j in range(i):
            row[j] = (row[j] - dot(row[:j], matrix[j, :j])) / matrix[j, j]
        row[i] = np.sqrt(max(row[i] - dot(row[:i], row[:i]), 1e-14 * row[i]))


@kernel
def lapack_factor(matrix: Array) -> None:
    """Replace the upper triangle of a contiguous ``matrix`` of float64 by U, where U'U is it.

    LAPACK sees that as the lower one, on which it is a third faster.
    """
    side, size = np.array([ord("L")], np.uint8), np.array([len(matrix)], np.int32)
    fault = np.zeros(1, np.int32)
    _potrf(side.ctypes, size.ctypes, matrix.ctypes, size.ctypes, fault.ctypes)
    if fault[0]:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")


@kernel
def lapack_solve(upper: Array, values: Array) -> None:
    """Replace ``values`` by x, where U'U x = values."""
    for i in range(values.size):
        values[i] /= upper[i, i]
        subtract(values[i + 1 :], values[i], upper[i, i + 1 :])
    for i in range(values.size - 1, -1, -1):
        values[i] = (values[i] - dot(upper[i, i + 1 :], values[i + 1 :])) / upper[i, i]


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
            into, columns = subsystem[i, i:], chosen[i:]
            for j in range(into.size):
                into[j] = whole[np.uint64(columns[j])]
        lapack_factor(subsystem)
        for k in range(target.shape[1]):
            values = target[:, k][chosen]
            lapack_solve(subsystem, values)
            solved[subset, :, k] = values
    return solved


def solve_shifted(matrix: Array, diagonal: Array | float, target: Array) -> Array:
    """(rows, outputs): the solution of ``matrix + diag(diagonal)``, in float64."""
    system = matrix.astype(float, order="C")
    system.flat[:: len(system) + 1] += diagonal
    lapack_factor(system)
    solved = target.T.astype(float, order="C")
    for values in solved:
        lapack_solve(system, values)
    return solved.T
