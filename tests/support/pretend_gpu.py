"""Stands in for CuPy where there is no GPU.

It runs the real CUDA source through cuda_on_cpu.cpp, and its arrays refuse to mix with NumPy's, as
CuPy's do. That tests the logic of the GPU path; it says nothing of speed, or of CuPy itself.
"""

import ctypes
import subprocess
from contextlib import nullcontext
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from support.processes import program

BLOCKS_AT_ONCE = 4
_IN_CUPY = np.bincount, np.clip, np.flatnonzero, np.hstack, np.linalg.solve, np.take, np.vstack


def _inside(value):
    if isinstance(value, list | tuple):
        return type(value)(map(_inside, value))
    if isinstance(value, np.ndarray):
        raise TypeError("A NumPy array was used on the device.")
    return value.held if isinstance(value, DeviceArray) else value


def _called(function, arguments, options):
    result = function(
        *_inside(arguments), **{name: _inside(value) for name, value in options.items()}
    )
    return DeviceArray(np.asarray(result))


class DeviceArray(NDArrayOperatorsMixin):
    def __init__(self, held):
        self.held, self.shape, self.size, self.dtype = held, held.shape, held.size, held.dtype
        self.data = SimpleNamespace(ptr=held.ctypes.data)

    def __array__(self, *_, **__):
        raise TypeError("A device array was used on the host.")

    def __array_ufunc__(self, ufunc, method, *arguments, **options):
        return _called(ufunc, arguments, options)

    def __array_function__(self, function, types, arguments, options):
        assert function in _IN_CUPY, "Check that CuPy has it."
        return _called(function, arguments, options)

    def __getitem__(self, key):
        return DeviceArray(self.held[_inside(key)])

    def __setitem__(self, key, value):
        self.held[_inside(key)] = _inside(value)

    def __len__(self):
        return len(self.held)

    def __float__(self):
        return float(self.held)

    @property
    def T(self):
        return DeviceArray(self.held.T)

    def astype(self, dtype, order="K", copy=True):
        return DeviceArray(self.held.astype(dtype, order=order, copy=copy))

    def max(self, axis=None):
        return DeviceArray(np.asarray(self.held.max(axis)))

    def ravel(self):
        return DeviceArray(self.held.ravel())

    def get(self):
        return self.held.copy()


def pretend_cupy(folder):
    library = folder / "kernels.so"
    flags = ["-O2", "-shared", "-fPIC", "-U_FORTIFY_SOURCE", f"-I{files('elmscreen.compute.gpu')}"]
    subprocess.run(
        [program("g++"), *flags, Path(__file__).with_name("cuda_on_cpu.cpp"), "-o", library],
        check=True,
    )
    compiled = ctypes.PyDLL(library)  # It keeps the GIL, so that one launch runs at a time.
    compiled.launch.restype = ctypes.c_bool

    def raw_kernel(source, name):
        def launch(blocks, threads, arguments):
            held = [
                np.array(value) if isinstance(value, np.generic) else value.held
                for value in arguments
            ]
            pointers = (ctypes.c_void_p * len(held))(*(value.ctypes.data for value in held))
            assert all(value.flags.c_contiguous for value in held)
            assert compiled.launch(getattr(compiled, name), *blocks, BLOCKS_AT_ONCE, pointers)

        return launch

    device = SimpleNamespace(
        getDevice=lambda: 0, getDeviceProperties=lambda _: {"name": b"Pretend"}
    )
    return SimpleNamespace(
        RawKernel=raw_kernel,
        asarray=lambda array, order: DeviceArray(np.array(array, order=order)),
        empty=lambda shape, dtype: DeviceArray(np.full(shape, 77, dtype)),
        cuda=SimpleNamespace(
            runtime=device,
            Device=lambda: SimpleNamespace(attributes={"MultiProcessorCount": 2}),
            Stream=SimpleNamespace(ptds=nullcontext()),
        ),
        get_default_memory_pool=lambda: SimpleNamespace(free_all_blocks=lambda: None),
    )
