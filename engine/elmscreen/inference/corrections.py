"""From scores under one null distribution to corrected p-values."""

from itertools import pairwise

import numpy as np

from elmscreen.arrays import Array, chunks
from elmscreen.compute.devices import beside, fetch, on_gpu

_TIE = 1 - 1e-4
"""Scores are summed in single precision, and a draw that ties must count."""
_POOLED_DRAWS = 1000
_BINS_A_UNIT = 512


def p_values(observed: Array, null: Array) -> Array:
    """The share of ``null`` that reaches each value, the observed labels being one more draw."""
    below = np.sort(null).searchsorted(observed * _TIE)
    return (null.size - below + 1) / (null.size + 1)


def benjamini_hochberg(p: Array) -> Array:
    """SciPy has it too, in a module that takes longer to import than a small cohort to test."""
    order = np.argsort(-p)
    adjusted = np.empty(p.size)
    adjusted[order] = np.minimum.accumulate(p[order] * p.size / np.arange(p.size, 0, -1))
    return adjusted


class StepDown:
    """Westfall and Young's maximum statistic: no feature is compared with much stronger ones.

    It steps down in stages that grow by half, which costs one pass over the scores.
    """

    def __init__(self, observed: Array) -> None:
        self._observed = np.abs(observed)
        cuts = np.unique(np.ceil(1.5 ** np.arange(60)).astype(np.int64))
        order = np.argsort(-self._observed, kind="stable")
        self._order, self._cuts = order, [0, *cuts[cuts < order.size].tolist(), order.size]
        self._maxima: list[Array] = []

    def add(self, sizes: Array) -> None:
        """``sizes`` are scores without sign, (features, draws)."""
        if not len(sizes):
            return
        order = beside(self._order, sizes)
        maxima = [sizes[order[first:end]].max(axis=0) for first, end in pairwise(self._cuts)]
        self._maxima.append(fetch(np.vstack(maxima)))

    def p_fwer(self) -> Array:
        if not self._maxima:
            return np.ones(self._observed.size)
        maxima = np.maximum.accumulate(np.hstack(self._maxima)[::-1])[::-1]
        p, floor = np.ones(self._observed.size), 0.0
        for stage, null in zip(np.split(self._order, self._cuts[1:-1]), maxima, strict=True):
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
        # A processor wants a part to fit its cache, and a GPU as few parts as can be.
        for part in chunks(len(sizes), sizes.shape[1], sizes.size if on_gpu(sizes) else 200_000):
            bins = np.minimum(sizes[part, :wanted] * _BINS_A_UNIT, self._counts.size - 1)
            counts = np.bincount(bins.astype(np.intp).ravel(), minlength=self._counts.size)
            self._counts += fetch(counts)
        self._n_draws += min(wanted, sizes.shape[1])

    def p_fdr(self) -> Array:
        """The observed labels are one more draw."""
        counts = self._counts + np.bincount(self._bins)
        reaching = np.cumsum(counts[::-1])[::-1]
        return benjamini_hochberg(reaching[self._bins] / reaching[0])
