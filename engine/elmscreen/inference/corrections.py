"""From scores under one null distribution to corrected p-values."""

import numpy as np
from scipy import stats

from elmscreen.arrays import Array

_TIE = 1 - 1e-4
"""Scores are summed in single precision, and a draw that ties must count."""
_POOLED_DRAWS = 1000
_BINS_A_UNIT = 512


def p_values(observed: Array, null: Array) -> Array:
    """The share of ``null`` that reaches each value, the observed labels being one more draw."""
    below = np.sort(null).searchsorted(observed * _TIE)
    return (null.size - below + 1) / (null.size + 1)


class StepDown:
    """Westfall and Young's maximum statistic: no feature is compared with much stronger ones.

    It steps down in stages that grow by half, which costs one pass over the scores.
    """

    def __init__(self, observed: Array) -> None:
        self._observed = np.abs(observed)
        cuts = np.unique(np.ceil(1.5 ** np.arange(60)).astype(np.int64))
        order = np.argsort(-self._observed, kind="stable")
        self._stages = np.split(order, cuts[cuts < order.size])
        self._maxima: list[Array] = []

    def add(self, sizes: Array) -> None:
        """``sizes`` are scores without sign, (features, draws)."""
        self._maxima.append(
            np.array([sizes[stage].max(axis=0, initial=0) for stage in self._stages])
        )

    def p_fwer(self) -> Array:
        maxima = np.maximum.accumulate(np.hstack(self._maxima)[::-1])[::-1]
        p, floor = np.ones(self._observed.size), 0.0
        for stage, null in zip(self._stages, maxima, strict=True):
            p[stage] = np.maximum(p_values(self._observed[stage], null), floor)
            floor = p[stage].max(initial=floor)
        return p


class PooledNull:
    """Benjamini and Hochberg's false discovery rate, on the scores of all features pooled."""

    def __init__(self, observed: Array) -> None:
        self._bins = (np.abs(observed) * _TIE * _BINS_A_UNIT).astype(np.int64)
        self._counts = np.zeros(self._bins.max() + 1, np.int64)
        self._n_draws = 0

    def add(self, sizes: Array) -> None:
        """``sizes`` are scores without sign, (features, draws)."""
        if (wanted := _POOLED_DRAWS - self._n_draws) <= 0:
            return
        for part in np.array_split(sizes[:, :wanted], 1 + sizes.size // 200_000):
            bins = np.minimum(part * _BINS_A_UNIT, self._counts.size - 1).astype(np.intp)
            self._counts += np.bincount(bins.ravel(), minlength=self._counts.size)
        self._n_draws += min(wanted, sizes.shape[1])

    def p_fdr(self) -> Array:
        """The observed labels are one more draw."""
        counts = self._counts + np.bincount(self._bins)
        reaching = np.cumsum(counts[::-1])[::-1]
        return np.asarray(stats.false_discovery_control(reaching[self._bins] / reaching[0]))
