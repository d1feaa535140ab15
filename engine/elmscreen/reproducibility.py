"""What makes one seed give one result: keyed random streams and single-threaded BLAS."""

from contextlib import AbstractContextManager
from enum import IntEnum
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController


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
