"""What makes one seed give one result: keyed random streams and single-threaded BLAS."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from enum import IntEnum
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

_WORTH_THREADS = 2 * 10**8


class Purpose(IntEnum):
    """What a stream is for. Changing a number changes the result of every seed."""

    FOLDS = 0
    ROUND = 1
    TIES = 2
    UNION = 3
    FINAL_ELM = 4
    PROTOCOL = 5
    TEST_TENTH = 6
    PERMUTATION = 7
    FOCUS = 8
    SVM = 9
    SAMPLE_SIZE = 10
    STABILITY = 11


def stream(seed: int, purpose: Purpose, *key: int) -> np.random.Generator:
    """A generator that depends on its key alone, not on what was drawn before it."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(purpose), *key)))


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy's own BLAS must be loaded before it can be limited.

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """Rounding depends on how BLAS splits a product, and pruning amplifies rounding."""
    limit: AbstractContextManager[object] = _controller().limit(limits=1, user_api="blas")
    return limit


def in_parts(work: Callable[[int, int], None], size: int) -> None:
    """Call ``work(part, n_parts)`` in as many threads as BLAS may use, if ``size`` repays them."""
    n_parts = 1
    if size >= _WORTH_THREADS:
        n_parts = min(
            (own["num_threads"] for own in _controller().info() if own["user_api"] == "blas"),
            default=1,
        )
    if n_parts == 1:
        work(0, 1)
        return
    with ThreadPoolExecutor(n_parts) as pool:
        list(pool.map(work, range(n_parts), [n_parts] * n_parts))
