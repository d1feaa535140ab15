"""Each site's means and spreads of the features."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.kernels.columns import add_moments
from elmscreen.preprocessing.nuisance import Nuisance


@dataclass(frozen=True)
class SiteMoments:
    """All are (sites + 1, features), and count no missing value. The last row is for no site."""

    count: Array
    mean: Array
    squares: Array
    """Summed, about the mean."""

    @classmethod
    def of(cls, X: Array, rows: Array, nuisance: Nuisance, mean: Array, slopes: Array) -> Self:
        """Of those rows, less ``mean`` and what the centred design of ``nuisance`` explains.

        The second pass is about the means of the first, which keeps a constant's squares at 0.
        """
        means = np.zeros((nuisance.n_sites + 1, mean.size))
        for _ in range(2):
            count, sums, squares = moments = np.zeros((3, *means.shape))
            add_moments(X, rows, nuisance.site, mean, nuisance.design, slopes, means, moments)
            means += sums / np.maximum(count, 1)
        return cls(count, means, squares)

    def spread(self, shift: Array, stretch: Array, n_rows: int) -> Array:
        """The standard deviation of ``(values - shift) * stretch``, with 0 for a missing one."""
        means = (self.mean - shift) * stretch
        overall = (self.count * means).sum(axis=0) / n_rows
        squares = self.squares * np.square(stretch) + self.count * np.square(means - overall)
        of_missing = (n_rows - self.count.sum(axis=0)) * np.square(overall)
        spread: Array = np.sqrt((squares.sum(axis=0) + of_missing) / n_rows)
        return spread


def mean_of_rows(X: Array, rows: Array) -> Array:
    """Of each column's observed values; 0 where it has none."""
    zeros, none = np.zeros((1, X.shape[1])), Nuisance.none(rows.size)
    count, sums, _ = moments = np.zeros((3, *zeros.shape))
    add_moments(X, rows, none.site, zeros[0], none.design, zeros[:0], zeros, moments)
    mean: Array = sums[0] / np.maximum(count[0], 1)
    return mean
