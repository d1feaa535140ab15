"""Imputation, removal of site and covariate effects, and scaling, all fitted on training rows."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Literal, Self

import numpy as np

from elmscreen.arrays import Array, Arrays, prefixed
from elmscreen.preprocessing import combat
from elmscreen.preprocessing.curves import Curves
from elmscreen.preprocessing.moments import SiteMoments, observed_mean, site_blocks
from elmscreen.preprocessing.nuisance import UNSEEN, Nuisance

Scaling = Literal["standard", "range", "none"]
"""To mean 0 and standard deviation 1, to [0, 1], or as given."""

# Variation below this share of a feature's size is rounding error.
_CONSTANT = 1e-10


def _centred(X: Array, mean: Array) -> Array:
    """``X - mean``, where a missing value becomes 0."""
    centred: Array = X - mean
    centred[np.isnan(centred)] = 0
    return centred


def _slopes(X: Array, mean: Array, nuisance: Nuisance) -> Array:
    """(columns, features): least squares on the covariates, within sites."""
    slopes = np.zeros((nuisance.design.shape[1], X.shape[1]))
    if not slopes.size:
        return slopes

    def within_site(values: Array) -> Array:
        return _centred(values, observed_mean(values))

    design: Array = np.empty(nuisance.design.shape)
    for _, rows, part in site_blocks(nuisance, design.shape[1]):
        design[rows, part] = within_site(nuisance.design[rows, part])
    # Scaling the columns first makes one cut-off right for head sizes and indicators alike.
    size = np.abs(design).max(axis=0, initial=0)
    size[size <= _CONSTANT * np.fmax.reduce(np.abs(nuisance.design), initial=0)] = np.inf
    inverse = np.linalg.pinv(design / size, _CONSTANT) / size[:, None]
    for _, rows, part in site_blocks(nuisance, X.shape[1]):
        slopes[:, part] += inverse[:, rows] @ within_site(X[rows, part] - mean[part])
    return slopes


def _residuals(
    X: Array, mean: Array, design: Array, slopes: Array, rows: Array, part: slice
) -> Array:
    """A block of ``X``, less its mean and what the centred ``design`` explains."""
    values: Array = X[rows, part] - mean[part]
    if slopes.size:
        values -= design[rows] @ slopes[:, part]
    return values


def _harmonise(moments: SiteMoments, shift: Array, stretch: Array) -> None:
    """Turn the sites' means in ``shift`` into ComBat's, and fill in ``stretch``."""
    pooled = np.sqrt(moments.squares.sum(axis=0) / np.maximum(moments.count.sum(axis=0), 1))
    varies = pooled > _CONSTANT * np.abs(shift).max(axis=0)
    for site, n in enumerate(moments.count[:-1]):
        used = varies & (n >= combat.FEWEST_SUBJECTS)
        if used.sum() > 1:
            n, unit = n[used], pooled[used]
            variance = moments.squares[site, used] / (n - 1) / unit**2
            location, scale = combat.shrink(n, shift[site, used] / unit, variance)
            shift[site, used] = location * unit
            stretch[site, used] = np.where(scale > _CONSTANT, scale, 1) ** -0.5


@dataclass(frozen=True)
class Preprocessor:
    """Transforming takes no label. A missing value becomes what its site and covariates predict."""

    mean: Array
    slopes: Array
    """(covariate columns and their curved terms, features)"""
    shift: Array
    """(sites + 1, features), as is ``stretch``. The last row leaves an unseen site as it is."""
    stretch: Array
    gain: Array
    offset: Array
    design_mean: Array
    curves: Curves

    @classmethod
    def fit(
        cls,
        X: Array,
        nuisance: Nuisance | None = None,
        *,
        scaling: Scaling,
        harmonise: bool = False,
        reference: Array | slice = slice(None),
        target: Array | None = None,
    ) -> Self:
        """The covariates' effects come from the ``reference`` rows. ``harmonise`` is ComBat.

        ``target`` (rows, outputs) only helps to tell which curves the covariates need.
        """
        nuisance = Nuisance.none(len(X)) if nuisance is None else nuisance
        rows, curves = np.arange(len(X))[reference], Curves()
        if nuisance.design.size:
            known = nuisance.site_indicators
            known = known if target is None else np.hstack([known, target])
            curves = Curves.fit(X[reference], nuisance.design[rows], known[rows])
        nuisance = replace(nuisance, design=curves.expand(nuisance.design))
        mean, design_mean = observed_mean(X), observed_mean(nuisance.design)
        slopes = _slopes(X[reference], mean, nuisance[rows])
        design = _centred(nuisance.design, design_mean)
        moments = SiteMoments.of(partial(_residuals, X, mean, design, slopes), nuisance, mean.size)
        shift, stretch = moments.mean.copy(), np.ones_like(moments.mean)
        shift[UNSEEN] = 0
        if harmonise:
            _harmonise(moments, shift, stretch)
        fitted = cls(mean, slopes, shift, stretch, np.ones_like(mean), mean, design_mean, curves)
        if scaling == "none":
            return fitted
        low, spread = np.zeros_like(mean), moments.spread(shift, stretch, len(X))
        if scaling == "range":
            low, spread = fitted._range(X, nuisance, design)
        size = np.abs(mean) + np.abs(shift).max(axis=0) + np.abs(design).max(axis=0) @ abs(slopes)
        spread[spread <= _CONSTANT * size] = np.inf
        return replace(fitted, gain=1 / spread, offset=-low / spread)

    def _corrected(
        self, X: Array, nuisance: Nuisance, design: Array
    ) -> Iterator[tuple[Array, slice, Array]]:
        """Rows, features and their unscaled values, block by block. ``design`` is centred."""
        for site, rows, part in site_blocks(nuisance, X.shape[1]):
            values = _residuals(X, self.mean, design, self.slopes, rows, part)
            values -= self.shift[site, part]
            values *= self.stretch[site, part]
            values[np.isnan(values)] = 0
            yield rows, part, values

    def _range(self, X: Array, nuisance: Nuisance, design: Array) -> tuple[Array, Array]:
        """Each feature's least value, and how far the largest lies above it."""
        low, high = np.full(X.shape[1], np.inf), np.full(X.shape[1], -np.inf)
        for _, part, values in self._corrected(X, nuisance, design):
            low[part] = np.minimum(low[part], values.min(axis=0))
            high[part] = np.maximum(high[part], values.max(axis=0))
        return low, high - low

    def transform(self, X: Array, nuisance: Nuisance | None = None) -> Array:
        """(subjects, features) in float32, with no missing values."""
        nuisance = Nuisance.none(len(X)) if nuisance is None else nuisance
        design, scaled = nuisance.design, np.empty(X.shape, np.float32)
        if self.slopes.size:
            design = _centred(self.curves.expand(design), self.design_mean)
        for rows, part, values in self._corrected(X, nuisance, design):
            values *= self.gain[part]
            values += self.offset[part]
            scaled[rows, part] = values
        return scaled

    def keep(self, features: Array, gains: Array) -> Self:
        """For these features alone, each multiplied by its gain."""
        kept = {
            name: value[..., features]
            for name, value in vars(self).items()
            if name not in ("design_mean", "curves")
        }
        return replace(self, **kept | {name: kept[name] * gains for name in ("gain", "offset")})

    def without_sites(self, sites: Array) -> Self:
        """As if it had never seen these sites."""
        return replace(
            self, shift=np.delete(self.shift, sites, 0), stretch=np.delete(self.stretch, sites, 0)
        )

    def to_arrays(self) -> dict[str, Array]:
        arrays = dict(vars(self))
        curves = vars(arrays.pop("curves"))
        return arrays | prefixed("curve_", curves)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        curves = Curves(arrays["curve_terms"], arrays["curve_quantiles"])
        plain = {item.name: arrays[item.name] for item in fields(cls) if item.name != "curves"}
        return cls(**plain, curves=curves)
