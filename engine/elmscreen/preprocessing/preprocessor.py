"""Imputation, removal of site and covariate effects, and scaling, all fitted on training rows."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from elmscreen.arrays import Array, Arrays, chunks, prefixed
from elmscreen.compute.kernels.columns import correct
from elmscreen.preprocessing import combat
from elmscreen.preprocessing.curves import Curves
from elmscreen.preprocessing.gaps import centred, observed_mean
from elmscreen.preprocessing.moments import SiteMoments, mean_of_rows
from elmscreen.preprocessing.nuisance import UNSEEN, Nuisance
from elmscreen.preprocessing.scaling import Scaling

# Variation below this share of a feature's size is rounding error.
_CONSTANT = 1e-10
_CELLS_AT_ONCE = 2**21


def _floats(X: Array) -> Array:
    """In one of the two forms that the kernels are compiled for."""
    return np.require(X, np.float32 if X.dtype == np.float32 else float, ["C", "W"])


def _slopes(X: Array, rows: Array, mean: Array, nuisance: Nuisance) -> Array:
    """(columns, features): least squares on the covariates, within sites."""
    slopes = np.zeros((nuisance.design.shape[1], X.shape[1]))
    if not slopes.size:
        return slopes
    design: Array = np.empty(nuisance.design.shape)
    for site in np.unique(nuisance.site):
        design[nuisance.site == site] = centred(nuisance.design[nuisance.site == site])
    # Scaling the columns first makes one cut-off right for head sizes and indicators alike.
    size = np.abs(design).max(axis=0, initial=0)
    size[size <= _CONSTANT * np.fmax.reduce(np.abs(nuisance.design), initial=0)] = np.inf
    inverse = np.linalg.pinv(design / size, _CONSTANT) / size[:, None]
    sites = replace(nuisance, design=np.empty((rows.size, 0)))
    shift = SiteMoments.of(X, rows, sites, mean, slopes[:0]).mean
    for part in chunks(rows.size, X.shape[1], _CELLS_AT_ONCE):
        slopes += inverse[:, part] @ centred(X[rows[part]] - mean, shift[sites.site[part]])
    return slopes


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
        rows: Array | None = None,
        harmonise: bool = False,
        reference: Array | slice = slice(None),
        target: Array | None = None,
    ) -> Self:
        """On ``rows`` of ``X``, by default all; the other arguments cover those rows alone.

        The covariates' effects come from the ``reference`` among them. ``harmonise`` is ComBat.
        ``target`` (rows, outputs) only helps to tell which curves the covariates need.
        """
        X, rows = _floats(X), np.arange(len(X)) if rows is None else rows
        nuisance = Nuisance.none(rows.size) if nuisance is None else nuisance
        chosen, curves = np.arange(rows.size)[reference], Curves()
        if nuisance.design.size:
            known = nuisance.site_indicators
            known = known if target is None else np.hstack([known, target])
            curves = Curves.fit(X, rows[chosen], nuisance.design[chosen], known[chosen])
        expanded = replace(nuisance, design=curves.expand(nuisance.design))
        mean, design_mean = mean_of_rows(X, rows), observed_mean(expanded.design)
        slopes = _slopes(X, rows[chosen], mean, expanded[chosen])
        design = np.ascontiguousarray(centred(expanded.design, design_mean))
        moments = SiteMoments.of(X, rows, replace(nuisance, design=design), mean, slopes)
        shift, stretch = moments.mean.copy(), np.ones_like(moments.mean)
        shift[UNSEEN] = 0
        if harmonise:
            _harmonise(moments, shift, stretch)
        fitted = cls(mean, slopes, shift, stretch, np.ones_like(mean), mean, design_mean, curves)
        if scaling == "none":
            return fitted
        low, spread = np.zeros_like(mean), moments.spread(shift, stretch, rows.size)
        if scaling == "range":
            low, spread = replace(fitted, offset=low)._range(X, rows, nuisance)
        size = np.abs(mean) + np.abs(shift).max(axis=0) + np.abs(design).max(axis=0) @ abs(slopes)
        spread[spread <= _CONSTANT * size] = np.inf
        return replace(fitted, gain=1 / spread, offset=-low / spread)

    def _range(self, X: Array, rows: Array, nuisance: Nuisance) -> tuple[Array, Array]:
        """Each feature's least value, and how far the largest lies above it."""
        low, high = np.full(X.shape[1], np.inf), np.full(X.shape[1], -np.inf)
        for part in chunks(rows.size, X.shape[1], _CELLS_AT_ONCE):
            values = self.transform(X, nuisance[part], rows[part])
            low, high = np.minimum(low, values.min(axis=0)), np.maximum(high, values.max(axis=0))
        return low, high - low

    def transform(
        self, X: Array, nuisance: Nuisance | None = None, rows: Array | None = None
    ) -> Array:
        """(rows, features) in float32, with no missing values. The arguments are as in `fit`."""
        rows = np.arange(len(X)) if rows is None else rows
        nuisance = Nuisance.none(rows.size) if nuisance is None else nuisance
        design, scaled = np.empty((rows.size, 0)), np.empty((rows.size, X.shape[1]), np.float32)
        if self.slopes.size:
            design = centred(self.curves.expand(nuisance.design), self.design_mean)
        # The compiled loops check no bounds.
        (n_sites, n_features), n_columns = self.shift.shape, design.shape[1]
        if (
            {self.mean.shape, self.gain.shape, self.offset.shape, X.shape[1:]} != {(n_features,)}
            or (self.stretch.shape, self.slopes.shape)
            != ((n_sites, n_features), (n_columns, n_features))
            or nuisance.site.max(initial=UNSEEN) >= n_sites
        ):
            raise ValueError("The preprocessing does not fit these features, sites or covariates.")
        fitted = self.mean, design, self.slopes, self.shift, self.stretch, self.gain, self.offset
        mean, design, slopes, shift, stretch, gain, offset = (
            np.require(array, float, ["C", "W"]) for array in fitted
        )
        site = nuisance.site
        correct(_floats(X), rows, site, mean, design, slopes, shift, stretch, gain, offset, scaled)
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
