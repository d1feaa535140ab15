"""Whether this machine can run KFS-ELM's GPU kernels. Loads without numba."""

from importlib.util import find_spec

from elmscreen.compute.devices import resolve_device


def local_gpu() -> bool:
    """Whether this machine has a GPU that CuPy can use. One that computes wrongly is an error."""
    if find_spec("cupy") is None:
        return False
    from elmscreen.methods.kfs.gpu_check import verified

    return verified()


def local_device(wanted: str, *, suits_gpu: bool = True) -> str:
    return resolve_device(wanted, local_gpu, suits_gpu=suits_gpu)
