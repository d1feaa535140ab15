"""Each site's means and spreads of the features, in one pass that copies little at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from elmscreen.arrays import Array
from elmscreen.preprocessing.nuisance import Nuisance

_CACHED_CELLS = 60_000
_FEWEST_COLUMNS = 64


def site_blocks(nuisance: Nuisance, n_features: int) -> Iterator[tuple[int, Array, slice]]:
    """A site, its rows, and as many features as then fit in the processor's cache."""
    for site in np.unique(nuisance.site):
        rows = np.flatnonzero(nuisance.site == site)
        step = max(_FEWEST_COLUMNS, _CACHED_CELLS // rows.size)
        for first in range(0, n_features, step):
            yield site, rows, slice(first, first + step)


def observed_mean(X: Array) -> Array:
    """Of each column; 0 where all of it is missing."""
    mean: Array = X.sum(axis=0, dtype=float) / max(len(X), 1)
    if (gaps := np.isnan(mean)).any():
        observed = ~np.isnan(values := X[:, gaps])
        sums = values.sum(axis=0, where=observed, dtype=float)
        mean[gaps] = sums / np.maximum(observed.sum(axis=0), 1)
    return mean


@dataclass(frozen=True)
class SiteMoments:
    """All are (sites + 1, features), and count no missing value. The last row is for no site."""

    count: Array
    mean: Array
    squares: Array
    """Summed, about the mean."""

    @classmethod
    def of(
        cls, block: Callable[[Array, slice], Array], nuisance: Nuisance, n_features: int
    ) -> Self:
        """``block`` gives a copy of the values at some rows and features."""
        count, mean, squares = np.zeros((3, nuisance.n_sites + 1, n_features))
        for site, rows, part in site_blocks(nuisance, n_features):
            values = block(rows, part)
            mean[site, part] = observed_mean(values)
            values -= mean[site, part]
            count[site, part] = rows.size
            if (missing := np.isnan(values)).any():
                values[missing] = 0
                count[site, part] -= missing.sum(axis=0)
            squares[site, part] = np.einsum("ij,ij->j", values, values)
        return cls(count, mean, squares)

    def spread(self, shift: Array, stretch: Array, n_rows: int) -> Array:
        """The standard deviation of ``(values - shift) * stretch``, with 0 for a missing one."""
        means = (self.mean - shift) * stretch
        overall = (self.count * means).sum(axis=0) / n_rows
        squares = self.squares * np.square(stretch) + self.count * np.square(means - overall)
        of_missing = (n_rows - self.count.sum(axis=0)) * np.square(overall)
        spread: Array = np.sqrt((squares.sum(axis=0) + of_missing) / n_rows)
        return spread
