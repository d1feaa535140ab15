"""A Gram matrix plus any of many penalties, solved from one reduction to Q T Q'.

That costs half of an eigendecomposition, and each penalty then needs only T + penalty = L L',
where L has two diagonals.
"""

import ctypes
from functools import cache, cached_property
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address

from elmscreen.arrays import Array
from elmscreen.compute.kernels import spectra

_BLOCK = 64
_ROUNDINGS = 2
"""A penalty is at least so many roundings of the largest eigenvalue, which keeps L real."""


@cache
def _routine(name: str, n_arguments: int) -> Any:
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * n_arguments)(address)


def _lapack(name: str, dtype: Any, n_work: int, *arguments: Array | int | bytes) -> None:
    """SciPy's own wrappers hold the GIL. Each of these ends with its workspace and a status."""
    given = *arguments, np.empty(n_work, dtype), n_work, 0
    held = [np.array(a, np.int32) if isinstance(a, int) else np.asarray(a) for a in given]
    routine = _routine(("s" if dtype == np.float32 else "d") + name, len(held))
    routine(*(array.ctypes.data for array in held))


class Tridiagonal:
    def __init__(self, gram: Array, penalties: Array, dtype: Any = float) -> None:
        """``dtype`` is the precision of Q, and of all that is multiplied by it."""
        self._packed, n = np.array(gram, dtype, order="C"), len(gram)
        diagonal, beside, self._tau = np.zeros((3, n), dtype)
        _lapack("sytrd", dtype, _BLOCK * n, b"L", n, self._packed, n, diagonal, beside, self._tau)
        self.diagonal, self.beside = diagonal.astype(float), beside.astype(float)
        largest = (self.diagonal + 2 * np.abs(self.beside)).max() or 1
        self.penalties = np.maximum(penalties, _ROUNDINGS * np.finfo(dtype).eps * largest)
        self._lower = spectra.bidiagonals(self.diagonal, self.beside, self.penalties)

    @cached_property
    def basis(self) -> Array:
        """Q'"""
        basis, n = self._packed.copy(), len(self._packed)
        _lapack("orgtr", basis.dtype, _BLOCK * n, b"L", n, basis, n, self._tau)
        return basis

    def _turned(self, values: Array, way: bytes) -> Array:
        """Q, or Q', times each vector along the last axis."""
        turned, n = np.array(values, self._packed.dtype, order="C"), len(self._packed)
        sizes = n, turned.size // n, self._packed, n, self._tau, turned, n
        _lapack("ormtr", turned.dtype, turned.size // n, b"L", b"L", way, *sizes)
        return turned

    def solved(self, values: Array) -> Array:
        """(penalties, order, columns), in float64."""
        along = self._turned(values.T, b"T").astype(float)
        return self._turned(spectra.solve_bidiagonals(self._lower, along), b"N").mT.astype(float)

    def roots(self, turned: Array) -> Array:
        """W (penalties, order, columns) for Q'V, so that W'W = V' (gram + penalty)^-1 V."""
        roots: Array = spectra.roots(self._lower, np.ascontiguousarray(turned))
        return roots
