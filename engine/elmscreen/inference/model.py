"""The linear model that every feature is tested in, and its two null distributions.

A feature's *score* is the length of its standardised residual along the label's residual, so the
scores of all features under all draws of the label are one matrix product.

Permuting the label is exact for any skew, if subjects are alike in spread. Flipping its signs
(a wild bootstrap) holds for any spread, if errors are symmetric. A finding must pass both.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg

from elmscreen.arrays import Array
from elmscreen.compute.devices import beside
from elmscreen.inference.regression import basis_of, dots, inverse_root, ratio, residuals
from elmscreen.inference.strata import Stratum

_WEIGHING_FEATURES = 256


@dataclass(frozen=True)
class Fit:
    """Of some features."""

    statistic: Array
    score: Array
    """With the sign of t, if the label has one column."""
    errors: Array
    """(features, rows): the errors as they would be with no effect of the label."""
    squares: Array
    """(rows,): the full model's squared residuals, summed over the features."""
    band_squares: Array
    """(features, bands): the sums of the squared errors."""


@dataclass(frozen=True)
class LinearModel:
    strata: list[Stratum]
    label: Array
    """(columns, rows), orthonormal and orthogonal to the nuisance. Strata follow one another."""

    @classmethod
    def of(cls, strata: list[Stratum], X: Array) -> Self:
        """Strata count by their precision in the median feature, which takes no label."""
        parts = [stratum.label for stratum in strata]
        if len(strata) == 2:
            some = X[:, :: max(1, X.shape[1] // _WEIGHING_FEATURES)].T.astype(float)
            between, within = (stratum.spreads(some) for stratum in strata)
            if (varies := between * within > 0).any():
                parts[1] = parts[1] * np.median(between[varies] / within[varies])
        label = np.hstack(parts)
        if len(label) == 1:
            return cls(strata, label / np.linalg.norm(label))
        return cls(strata, basis_of(label.T).T)

    @property
    def n_rows(self) -> int:
        return int(self.label.shape[1])

    @property
    def n_columns(self) -> int:
        return len(self.label)

    @property
    def n_bands(self) -> int:
        return int(self._bands.shape[1])

    @property
    def df(self) -> int:
        """Of the residuals, before the label is fitted."""
        return sum(stratum.df for stratum in self.strata)

    @cached_property
    def _places(self) -> list[slice]:
        first = len(self.strata[0].basis)
        return [slice(first), slice(first, None)][: len(self.strata)]

    @cached_property
    def _basis(self) -> Array:
        return np.asarray(linalg.block_diag(*(stratum.basis for stratum in self.strata)))

    @cached_property
    def _full_basis(self) -> Array:
        return np.hstack([self._basis, self.label.T])

    @cached_property
    def _freedom(self) -> Array:
        """How much of each row's variance the full model's residual keeps."""
        return np.asarray(np.maximum(1 - dots(self._full_basis, self._full_basis), 0))

    @cached_property
    def _bands(self) -> Array:
        """(rows, bands) of indicators."""
        indicators = (np.eye(stratum.band.max() + 1)[stratum.band] for stratum in self.strata)
        return np.asarray(linalg.block_diag(*indicators))

    def standardised(self, values: Array) -> tuple[Array, Array]:
        """From (features, scans): residuals (features, rows) of variance 1, and which exist."""
        parts = [stratum.rows(values) for stratum in self.strata]
        left = map(residuals, parts, (stratum.basis for stratum in self.strata), strict=True)
        return self.scaled(np.hstack(list(left))), np.hstack([np.isfinite(part) for part in parts])

    def scaled(self, left: Array) -> Array:
        """``left``, brought in place to variance 1 in each stratum."""
        for stratum, place in zip(self.strata, self._places, strict=True):
            part = left[:, place]
            part *= np.sqrt(ratio(stratum.df, dots(part, part)))[:, None]
        return left

    def fit(self, left: Array, observed: Array) -> Fit:
        """``left`` and ``observed`` are as `standardised` gives them."""
        along = left @ self.label.T
        fitted = along @ self.label
        if (gaps := ~observed.all(axis=1)).any():
            marked = np.where(observed[gaps], left[gaps], np.nan)
            fitted[gaps] = left[gaps] - residuals(marked, self._full_basis)
        full = left - fitted
        squares = np.square(full)
        variance = self._variance(squares, observed)
        errors = full + self._by_spread(along, variance * observed)
        scale = np.sqrt(ratio(self.df, dots(errors, errors)))
        errors *= scale[:, None]
        df = np.maximum(observed.sum(axis=1) - self._full_basis.shape[1], 0)
        # A feature that the label explains wholly gets a very large statistic, not an infinite one.
        explained = dots(fitted, fitted)
        f = ratio(
            explained * df / self.n_columns, np.maximum(squares.sum(axis=1), 1e-12 * explained)
        )
        if self.n_columns == 1:
            statistic, score = np.sign(along[:, 0]) * np.sqrt(f), along[:, 0]
        else:
            statistic, score = f, np.linalg.norm(along, axis=1)
        return Fit(
            statistic,
            score * scale * (df > 0) / np.sqrt(1 + self._shortfall(full, fitted, variance)),
            errors.astype(np.float32),
            squares.sum(axis=0),
            np.square(errors) @ self._bands,
        )

    def steadied(self, fit: Fit) -> Fit:
        """With the scores lowered where a noisy band happens to be quiet.

        In a skewed feature a low mean comes with a low spread, which inflates t if that band's
        variance outweighs the others'. So each band gets a say in the scale by its size alone.
        """
        sizes = self._freedom @ self._bands
        usual = ratio(fit.squares @ self._bands, sizes)
        if not (usual > 0).all():
            return fit
        variance = fit.band_squares @ (np.average(usual, weights=sizes) / usual) / self.df
        return replace(fit, score=fit.score / np.sqrt(np.maximum(variance, 1)))

    def _variance(self, squares: Array, observed: Array) -> Array:
        """(features, rows): each band's variance over the feature's, drawn a little towards 1."""
        sums, counts = squares @ self._bands, observed @ (self._bands * self._freedom[:, None])
        pooled = ratio(sums.sum(axis=1), counts.sum(axis=1))[:, None]
        relative = np.where(pooled > 0, ratio(sums + pooled, (counts + 1) * pooled), 1)
        return np.asarray(relative @ self._bands.T)

    def _shortfall(self, full: Array, fitted: Array, variance: Array) -> Array:
        """The share by which a chance effect of this size would lower a skewed feature's variance.

        It is 0 unless the noisier band has moved away from the long tail.
        """
        spread = np.sqrt(variance)
        standard = full / spread
        squares = np.square(standard)
        skew = ratio(dots(squares, standard) * self.n_rows**0.5, squares.sum(axis=1) ** 1.5)
        return np.asarray(np.maximum(-skew * dots(fitted, variance * spread) / self.n_rows, 0))

    def _by_spread(self, effect: Array, variance: Array) -> Array:
        """The label's effect, put down to chance in each band in proportion to its variance.

        Ordinary residuals would lay a noisy group's luck on the quiet one, and flipping their
        signs would then seldom reach the observed score.
        """
        outer = (self.label[:, None] * self.label).reshape(-1, self.n_rows)
        root = inverse_root((variance @ outer.T).reshape(-1, self.n_columns, self.n_columns))
        shares: Array = variance * ((effect[:, None] @ root @ root)[:, 0] @ self.label)
        return shares

    def score_at(self, f: float) -> float:
        """The score of a complete feature whose F, or squared t, is ``f``."""
        odds = f * self.n_columns / (self.df - self.n_columns)
        return float(np.sqrt(self.df * odds / (1 + odds)))

    def widening(self, squares: Array) -> float:
        """How much wider than permuted scores the observed ones are in the average feature.

        Above 1 where a small group is the more variable. It lets permutations cover features
        that are skewed as well, where flipped signs fail.
        """
        variance = ratio(squares, self._freedom * (self._freedom > 1e-6))
        permuted = np.empty_like(variance)
        for stratum, place in zip(self.strata, self._places, strict=True):
            means = ratio(np.bincount(stratum.block, variance[place]), np.bincount(stratum.block))
            permuted[place] = means[stratum.block]
        root = inverse_root(self.label * ratio(permuted, permuted.mean()) @ self.label.T)
        actual = self.label * ratio(variance, permuted.mean()) @ self.label.T
        return float(np.sqrt(max(np.linalg.eigvalsh(root @ actual @ root).max(), 1)))

    def permuted(self, n_draws: int, rng: np.random.Generator) -> Array:
        """(draws, columns, rows), each draw made as ``label`` is."""
        parts = [
            stratum.permuted(self.label[:, place], n_draws, rng)
            for stratum, place in zip(self.strata, self._places, strict=True)
        ]
        left = self._without_nuisance(np.concatenate(parts, axis=-1))
        return _whitened(left, left)

    def flipped(self, n_draws: int, rng: np.random.Generator) -> Array:
        """As `permuted`, with one random sign for each person."""
        person = np.concatenate([stratum.person for stratum in self.strata])
        signs = 2 * rng.integers(2, size=(n_draws, person.max() + 1), dtype=np.int8) - 1
        drawn = signs[:, None, person] * self.label.astype(np.float32)
        return _whitened(drawn, self._without_nuisance(drawn))

    def _without_nuisance(self, drawn: Array) -> Array:
        basis, flat = self._basis.astype(np.float32), drawn.reshape(-1, self.n_rows)
        left: Array = flat - flat @ basis @ basis.T
        return left.reshape(drawn.shape)


def _whitened(drawn: Array, left: Array) -> Array:
    """``drawn`` under the map that makes the columns of ``left`` orthonormal."""
    root = inverse_root(dots(left[:, :, None], left[:, None]))
    whitened: Array = root * drawn if root.shape[-1] == 1 else root @ drawn
    return whitened


def scores_under(draws: Array, errors: Array) -> Array:
    """(features, draws), on the device of ``errors``."""
    draws = beside(draws, errors)
    if draws.shape[1] == 1:
        scores: Array = errors @ draws[:, 0].T
    else:
        scores = np.sqrt(sum(np.square(errors @ draws[:, c].T) for c in range(draws.shape[1])))
    return scores
