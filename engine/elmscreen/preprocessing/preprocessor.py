"""Imputation, removal of site and covariate effects, and scaling, all fitted on training rows."""

from dataclasses import dataclass, fields, replace
from typing import Literal, Self, TypeAlias

import numpy as np

from elmscreen.arrays import Array, Arrays, prefixed
from elmscreen.preprocessing import combat
from elmscreen.preprocessing.curves import Curves
from elmscreen.preprocessing.nuisance import UNSEEN, Nuisance

Scaling: TypeAlias = Literal["standard", "range", "none"]
"""To mean 0 and standard deviation 1, to [0, 1], or as given."""

# Variation below this share of a feature's size is rounding error.
_CONSTANT = 1e-10


def _observed_mean(X: Array) -> Array:
    observed = ~np.isnan(X)
    mean: Array = X.sum(axis=0, where=observed, dtype=float) / np.maximum(observed.sum(axis=0), 1)
    return mean


def _centred(X: Array, mean: Array) -> Array:
    """``X - mean``, where a missing value becomes 0."""
    centred: Array = X - mean
    centred[np.isnan(centred)] = 0
    return centred


def _site_means(X: Array, nuisance: Nuisance) -> Array:
    """(sites + 1, columns). The last row, and that of a site with no rows here, is 0."""
    means = np.zeros((nuisance.n_sites + 1, X.shape[1]))
    for site in np.unique(nuisance.site[nuisance.site != UNSEEN]):
        means[site] = _observed_mean(X[nuisance.site == site])
    return means


def _slopes(X: Array, nuisance: Nuisance) -> Array:
    """(columns, features): least squares on the covariates, within sites."""
    if not nuisance.design.shape[1]:
        return np.empty((0, X.shape[1]))

    def within_sites(values: Array) -> Array:
        values = values - _observed_mean(values)
        return _centred(values, _site_means(values, nuisance)[nuisance.site])

    design = within_sites(nuisance.design)
    # Scaling the columns first makes one cut-off right for head sizes and indicators alike.
    size = np.abs(design).max(axis=0, initial=0)
    size[size <= _CONSTANT * np.fmax.reduce(np.abs(nuisance.design), initial=0)] = np.inf
    slopes: Array = np.linalg.pinv(design / size, _CONSTANT) @ within_sites(X) / size[:, None]
    return slopes


def _harmonise(residuals: Array, nuisance: Nuisance, shift: Array, stretch: Array) -> None:
    """Turn the sites' means in ``shift`` into ComBat's, and fill in ``stretch``."""
    squares = np.square(residuals - shift[nuisance.site])
    pooled = np.sqrt(_observed_mean(squares))
    varies = pooled > _CONSTANT * np.abs(shift).max(axis=0)
    for site in range(nuisance.n_sites):
        here = squares[nuisance.site == site]
        n = np.count_nonzero(~np.isnan(here), axis=0)
        used = varies & (n >= combat.FEWEST_SUBJECTS)
        if used.sum() > 1:
            n, unit = n[used], pooled[used]
            variance = np.nansum(here[:, used], axis=0) / (n - 1) / unit**2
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
        mean, design_mean = _observed_mean(X), _observed_mean(nuisance.design)
        slopes = _slopes(X[reference], nuisance[rows])
        residuals = X - mean
        if slopes.size:
            residuals -= _centred(nuisance.design, design_mean) @ slopes
        shift = _site_means(residuals, nuisance)
        stretch = np.ones_like(shift)
        if harmonise:
            _harmonise(residuals, nuisance, shift, stretch)
        fitted = cls(mean, slopes, shift, stretch, np.ones_like(mean), mean, design_mean, curves)
        if scaling == "none":
            return fitted
        values = fitted._site_corrected(residuals, nuisance)
        spread = values.std(axis=0) if scaling == "standard" else np.ptp(values, axis=0)
        spread[spread <= _CONSTANT * np.fmax.reduce(np.abs(X), axis=0, initial=0)] = np.inf
        low = np.zeros_like(mean) if scaling == "standard" else values.min(axis=0)
        return replace(fitted, gain=1 / spread, offset=-low / spread)

    def _site_corrected(self, residuals: Array, nuisance: Nuisance) -> Array:
        for site in np.unique(nuisance.site[nuisance.site != UNSEEN]):
            rows = nuisance.site == site
            residuals[rows] = (residuals[rows] - self.shift[site]) * self.stretch[site]
        residuals[np.isnan(residuals)] = 0
        return residuals

    def transform(self, X: Array, nuisance: Nuisance | None = None) -> Array:
        """(subjects, features) in float32, with no missing values."""
        nuisance = Nuisance.none(len(X)) if nuisance is None else nuisance
        values = X - self.mean
        if self.slopes.size:
            values -= _centred(self.curves.expand(nuisance.design), self.design_mean) @ self.slopes
        values = self._site_corrected(values, nuisance)
        values *= self.gain
        values += self.offset
        return values.astype(np.float32, order="C")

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
