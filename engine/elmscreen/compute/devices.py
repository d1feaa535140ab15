"""Where the numbers are computed. An array's place decides which kernels work on it.

Only the large arrays go to a GPU: features, hidden layers and batches of linear systems.
"""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.gpu import runtime
from elmscreen.problems import InputError, Problem

logger = logging.getLogger(__name__)


def resolve_device(device: str, has_gpu: Callable[[], bool], *, suits_gpu: bool = True) -> str:
    """``auto`` takes a GPU only for work that suits one, and passes over one that is faulty."""
    if device not in ("auto", "cpu", "gpu"):
        raise InputError(
            Problem(f"{device!r} is no device.", "Choose auto, cpu or gpu.", option="device")
        )
    if device == "gpu" and not has_gpu():
        fix = "Use the device cpu, or see docs/gpu.md. Only KFS-ELM runs on a GPU."
        raise InputError(Problem("There is no GPU for this.", fix, option="device"))
    if device != "auto":
        return device
    try:
        return "gpu" if suits_gpu and has_gpu() else "cpu"
    except InputError as fault:
        logger.warning("Working on the CPU. %s", fault)
        return "cpu"


def on_gpu(array: Any) -> bool:
    return not isinstance(array, np.ndarray)


def place(array: Array, device: str) -> Array:
    if device == "cpu":
        return array
    return runtime.upload(array)


def beside(array: Array, other: Array) -> Array:
    """``array``, on the device of ``other``."""
    return place(array, "gpu") if on_gpu(other) and not on_gpu(array) else array


def fetch(array: Any) -> Array:
    fetched: Array = array.get() if on_gpu(array) else array
    return fetched


def product(a: Array, b: Array) -> Array:
    """``a @ b``, computed on the GPU if either is there, and fetched."""
    return fetch(beside(a, b) @ beside(b, a))
