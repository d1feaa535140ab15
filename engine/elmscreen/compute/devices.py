"""Where the numbers are computed. An array's place decides which kernels work on it.

A unit of work has one device, to which `place` sends its large arrays: features, hidden layers and
residuals. The same NumPy calls then work on them there.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.gpu import runtime
from elmscreen.compute.units import Stopped
from elmscreen.problems import InputError, Problem

logger = logging.getLogger(__name__)
_device = ContextVar("device", default="cpu")


def resolve_device(device: str, has_gpu: Callable[[], bool], *, suits_gpu: bool = True) -> str:
    """``auto`` takes a GPU only for work that suits one, and passes over one that is faulty."""
    if device not in ("auto", "cpu", "gpu"):
        raise InputError(
            Problem(f"{device!r} is no device.", "Choose auto, cpu or gpu.", option="device")
        )
    if device == "gpu" and not has_gpu():
        fix = "Use the device cpu, or see docs/gpu.md."
        raise InputError(Problem("There is no GPU.", fix, option="device"))
    if device != "auto":
        return device
    try:
        return "gpu" if suits_gpu and has_gpu() else "cpu"
    except InputError as fault:
        logger.warning("Working on the CPU. %s", fault)
        return "cpu"


@contextmanager
def using(device: str) -> Iterator[None]:
    token = _device.set(device)
    try:
        with runtime.own_stream() if device == "gpu" else nullcontext():
            yield
    finally:
        _device.reset(token)


def using_gpu() -> bool:
    return _device.get() == "gpu"


def compute_on[T](device: str, work: Callable[[], T]) -> T:
    """Work that fails on the card, as for lack of memory, is done again on the CPU."""
    if device == "gpu":
        try:
            with using(device):
                return work()
        except Stopped:
            raise
        except Exception as error:  # CuPy's have no common class. Ours will come again.
            logger.warning("The GPU failed; working on the CPU. %s", repr(error))
        runtime.free_memory()  # Only now has the traceback let go of the arrays.
    return work()


def on_gpu(array: Any) -> bool:
    return not isinstance(array, np.ndarray)


def place(array: Array) -> Array:
    """On the device that this thread is `using`."""
    return runtime.upload(array) if using_gpu() else array


def beside(array: Array, other: Array) -> Array:
    """``array``, on the device of ``other``."""
    return runtime.upload(array) if on_gpu(other) and not on_gpu(array) else array


def fetch(array: Any) -> Array:
    fetched: Array = array.get() if on_gpu(array) else array
    return fetched


def product(a: Array, b: Array) -> Array:
    """``a @ b``, computed on the GPU if either is there, and fetched."""
    return fetch(beside(a, b) @ beside(b, a))
