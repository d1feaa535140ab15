"""The compiled CPU loops that the methods share, and the decorator that compiles any of them.

All release the GIL, so that rounds run side by side in threads and heartbeats go on.
"""

from collections.abc import Callable
from typing import Any, cast

from numba import njit

from elmscreen.compute.compiled import DIGEST


def kernel[F: Callable[..., Any]](function: F, **options: Any) -> F:
    """Sums may be reordered, and a division has no check for 0: both let loops vectorise."""
    # numba's cache watches only the function's own file, not those of the kernels that it calls.
    function.__qualname__ += f"_{DIGEST}"
    options = {"nogil": True, "cache": True, "fastmath": True, "error_model": "numpy", **options}
    return cast(F, njit(function, **options))


def inner_kernel[F: Callable[..., Any]](function: F) -> F:
    """One that allocates nothing, and so need not count the references of each slice."""
    return kernel(function, _nrt=False)


def kernel_with_gaps[F: Callable[..., Any]](function: F) -> F:
    """One that meets NaN, which the compiler may otherwise assume away."""
    return kernel(function, fastmath=False)
