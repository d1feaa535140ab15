"""Allocating, uploading and launching."""

from contextlib import AbstractContextManager, suppress
from functools import cache
from importlib import import_module
from importlib.resources import files
from typing import Any

from elmscreen.arrays import Array

_THREADS = 256
"""Of a block, as in kernels.cu."""


def source() -> str:
    return (files("elmscreen.compute.gpu") / "kernels.cu").read_text()


@cache
def _cupy() -> Any:
    return import_module("cupy")


@cache
def _kernel(name: str) -> Any:
    """CuPy keeps compiled code on disk, so a second start compiles nothing."""
    return _cupy().RawKernel(source(), name)


def device_name() -> str | None:
    """None without CuPy, a driver or a card. A driver that is there and fails raises."""
    try:
        cuda = _cupy().cuda.runtime
    except AttributeError, ImportError:
        return None
    try:
        return str(cuda.getDeviceProperties(cuda.getDevice())["name"].decode())
    except RuntimeError as error:
        if str(error).startswith("cudaErrorNoDevice") or not cuda.driverGetVersion():
            return None
        raise


def multiprocessors() -> int:
    return int(_cupy().cuda.Device().attributes["MultiProcessorCount"])


def own_stream() -> AbstractContextManager[object]:
    """This thread's, so that the card works on several threads' units at once."""
    stream: AbstractContextManager[object] = _cupy().cuda.Stream.ptds
    return stream


def is_out_of_memory(error: Exception) -> bool:
    """CuPy's pool raises MemoryError; cuBLAS, cuSOLVER and CUDA itself name their status."""
    statuses = "_STATUS_ALLOC_FAILED", "cudaErrorMemoryAllocation", "CUDA_ERROR_OUT_OF_MEMORY"
    return isinstance(error, MemoryError) or any(status in str(error) for status in statuses)


def free_memory() -> None:
    """CuPy's pool would keep it from the card's other processes."""
    with suppress(RuntimeError):  # A card that has failed must not fail the work done without it.
        _cupy().get_default_memory_pool().free_all_blocks()


def upload(array: Array) -> Array:
    uploaded: Array = _cupy().asarray(array, order="C")
    return uploaded


def empty(shape: int | tuple[int, ...], dtype: Any) -> Array:
    array: Array = _cupy().empty(shape, dtype)
    return array


def address(array: Any) -> int:
    return int(array.data.ptr)


def launch(name: str, n_blocks: int, *arguments: Any) -> None:
    """Scalars must be NumPy's, of the kernel's types."""
    _kernel(name)((n_blocks,), (_THREADS,), arguments)
