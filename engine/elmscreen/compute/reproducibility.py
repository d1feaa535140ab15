"""What makes one seed give one result: keyed random streams and single-threaded BLAS."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from enum import IntEnum
from functools import cache
from threading import Lock

import numpy as np
from threadpoolctl import ThreadpoolController

_WORTH_THREADS = 2 * 10**8
_lock, _limit, _n_holders = Lock(), ExitStack(), 0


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
    SVM = 9
    SAMPLE_SIZE = 10
    STABILITY = 11
    BLEND = 12
    BASELINES = 13
    FINDINGS = 14
    HALVES = 15


def stream(seed: int, purpose: Purpose, *key: int) -> np.random.Generator:
    """A generator that depends on its key alone, not on what was drawn before it."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(purpose), *key)))


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy's own BLAS must be loaded before it can be limited.

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Rounding depends on how BLAS splits a product, and pruning amplifies rounding.

    The limit is the whole process's, so it lasts until the last thread that wants it has left.
    """
    global _n_holders
    with _lock:
        if not _n_holders:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _n_holders += 1
    try:
        yield
    finally:
        with _lock:
            _n_holders -= 1
            if not _n_holders:
                _limit.close()


def thread_count(size: int) -> int:
    """As many as BLAS may use, if ``size`` multiplications repay them."""
    if size < _WORTH_THREADS:
        return 1
    libraries = _controller().select(user_api="blas").info()
    return min((int(library["num_threads"]) for library in libraries), default=1)


def in_parts[T](work: Callable[[int], T], n_parts: int) -> list[T]:
    """``work(part)`` for each part, side by side."""
    if n_parts == 1:
        return [work(0)]
    with ThreadPoolExecutor(n_parts) as pool:
        return list(pool.map(work, range(n_parts)))
