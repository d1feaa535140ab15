"""Compiling the kernels after an install, while files are read or a site waits for a run."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from elmscreen.compute.compiled import is_compiled


@contextmanager
def compiling(*methods: str) -> Iterator[Callable[[], object]]:
    """In another process, which fills numba's cache for all. Yields what waits for it.

    By default for every method. A run reports any fault itself.
    """
    if is_compiled():
        yield lambda: None
        return
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *methods], stderr=subprocess.DEVNULL
    ) as child:
        try:
            yield child.wait
        finally:
            child.kill()


def _run_each_method() -> None:
    import elmscreen
    from elmscreen.methods.registry import METHODS

    cohort = elmscreen.example_cohort(n_subjects=20, n_regions=10)
    for method in sys.argv[1:] or METHODS:
        elmscreen.run(cohort, method, progress=False, n_rounds=1, n_permutations=0, device="cpu")


if __name__ == "__main__":
    _run_each_method()
