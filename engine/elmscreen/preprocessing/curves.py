"""Curved terms of the covariates, such as age squared, where the features show a need for them.

Each term costs a degree of freedom, which a small cohort cannot spare. So one is taken only if the
features follow it more than they follow any of many random directions.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from elmscreen.arrays import Array
from elmscreen.preprocessing.gaps import centred

_QUANTILES = np.linspace(0, 1, 9)
_N_POWERS, _N_WAVES = 2, 6
_N_DIRECTIONS = 200
_ROWS_FOR_A_TERM = 5
_ROUNDING, _SINGLE_ROUNDING = 1e-8, 1e-4
_CACHED_CELLS = 200_000


def _term(values: Array, shape: int, quantiles: Array) -> Array:
    """The square, the cube, or a cosine of the rank. Beyond the training range each is flat."""
    if shape < _N_POWERS:
        scaled: Array = np.interp(values, quantiles[[0, -1]], [-1, 1])
        return scaled ** (shape + 2)
    wave: Array = np.cos(np.pi * (shape - _N_POWERS + 1) * np.interp(values, quantiles, _QUANTILES))
    return wave


def _span(columns: Array) -> Array:
    """An orthonormal basis."""
    vectors, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, sizes > _ROUNDING * sizes.max(initial=0)]


def _unit(columns: Array, basis: Array) -> Array:
    """What the basis leaves of each column, at length 1; 0 if that is only rounding error."""
    rest = columns - basis @ (basis.T @ columns)
    length = np.linalg.norm(rest, axis=0)
    length[length <= _ROUNDING * np.linalg.norm(columns, axis=0)] = np.inf
    unit: Array = rest / length
    return unit


def _strengths(directions: Array, parts: list[Array], taken: Array) -> Array:
    """(2, directions): the sum and the largest of the shares of the features that each explains.

    The features, in ``parts``, have length 1. What the ``taken`` terms explain no longer counts.
    """
    probes, total, largest = np.hstack([taken, directions]).T.astype(np.float32), 0, 0
    for part in parts:
        explained, shares = np.split(np.square(probes @ part), [taken.shape[1]])
        rest = 1 - explained.sum(axis=0)
        shares /= np.where(rest > _SINGLE_ROUNDING, rest, np.inf)
        total, largest = total + shares.sum(axis=1), np.maximum(largest, shares.max(axis=1))
    return np.array([total, largest])


@dataclass(frozen=True)
class Curves:
    terms: Array = field(default_factory=lambda: np.empty((0, 2), int))
    """(terms, 2): a column of the design, and a shape."""
    quantiles: Array = field(default_factory=lambda: np.empty((0, _QUANTILES.size)))
    """Of each term's column, among the training rows."""

    @classmethod
    def _candidates(cls, design: Array) -> Self:
        terms, quantiles = [], []
        for column, values in enumerate(design.T):
            observed = values[~np.isnan(values)]
            for shape in range(min(_N_POWERS + _N_WAVES, np.unique(observed).size - 2)):
                terms.append((column, shape))
                quantiles.append(np.quantile(observed, _QUANTILES))
        return cls(np.array(terms), np.array(quantiles)) if terms else cls()

    @classmethod
    def fit(cls, X: Array, rows: Array, design: Array, known: Array) -> Self:
        """The terms that ``X[rows]`` follows beyond the ``design`` and the ``known`` columns.

        Those hold the sites and the target, so that a difference between groups is not mistaken
        for a curve. A term counts if it stands out in all features together, or in any one.
        """
        candidates = cls._candidates(design)
        if not (n_terms := len(candidates.terms)):
            return candidates
        constant = np.ones((rows.size, 1))
        straight = _unit(centred(np.hstack([design, known])), constant[:, :0])
        basis = _span(np.hstack([constant, straight]))
        random = np.random.default_rng(0).normal(size=(rows.size, _N_DIRECTIONS))
        directions = np.hstack([centred(candidates.expand(design)[:, -n_terms:]), random])
        parts = np.array_split(X, min(X.shape[1], 1 + X.size // _CACHED_CELLS), axis=1)
        left = [_unit(centred(part[rows]), basis).astype(np.float32) for part in parts]
        chosen: list[int] = []
        while rows.size - basis.shape[1] > _ROWS_FOR_A_TERM * (len(chosen) + 1):
            tried = _unit(directions, basis)
            strengths = _strengths(tried, left, basis[:, basis.shape[1] - len(chosen) :])
            by_chance = strengths[:, n_terms:].max(axis=1, keepdims=True)
            excess = (strengths[:, :n_terms] / (by_chance + _ROUNDING)).max(axis=0)
            if excess.max() <= 1:
                break
            chosen.append(int(excess.argmax()))
            basis = np.hstack([basis, tried[:, chosen[-1:]]])
        return cls(candidates.terms[chosen], candidates.quantiles[chosen])

    def expand(self, design: Array) -> Array:
        """The design, then a column for each term. A missing value stays missing."""
        terms = zip(self.terms, self.quantiles, strict=True)
        curved = [_term(design[:, column], shape, knots) for (column, shape), knots in terms]
        return np.column_stack([design, *curved])
