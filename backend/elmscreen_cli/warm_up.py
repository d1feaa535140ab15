"""Compiling the kernels after an install, while a site or a worker waits for its first run."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from elmscreen.compute.compiled import is_compiled


@contextmanager
def compiling() -> Iterator[None]:
    """In another process, which fills numba's cache for all. A run reports any fault itself."""
    if is_compiled():
        yield
        return
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__], stderr=subprocess.DEVNULL
    ) as child:
        try:
            yield
        finally:
            child.kill()


def _run_each_method() -> None:
    import elmscreen
    from elmscreen.methods.registry import METHODS

    cohort = elmscreen.example_cohort(n_subjects=20, n_regions=10)
    for method in METHODS:
        elmscreen.run(cohort, method, progress=False, n_rounds=1, n_permutations=0, device="cpu")


if __name__ == "__main__":
    _run_each_method()
