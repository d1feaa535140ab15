"""Correlation matrices in log-Euclidean coordinates, where a linear model suits their geometry.

A matrix C becomes the matrix logarithm of (C + I) / 2. That predicts about as well as the tangent
space at the cohort's mean, needs no time series, and fits nothing across subjects.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from elmscreen.arrays import Array, Arrays
from elmscreen.compute.kernels.spectra import eigh
from elmscreen.compute.reproducibility import in_parts, one_blas_thread, thread_count

_FEWEST_REGIONS = 3
_LEAST_FILLED = 0.9
"""The share of a matrix's edges that the features must hold."""
_INSPECTED_SUBJECTS = 10
_ROUNDING = 1e-3
_LARGEST_FISHER_Z = 3
"""But for one value in a hundred. It stands for a correlation of 0.995."""


def _matrices(correlations: Array, ends: Array) -> Array:
    """(subjects, regions, regions). A missing edge counts as no correlation."""
    size = ends.max() + 1
    matrices = np.tile(np.eye(size, dtype=np.float32), (len(correlations), 1, 1))
    first, second = ends.T
    matrices[:, first, second] = matrices[:, second, first] = np.nan_to_num(correlations)
    return matrices


def _fills(edges: Array, ends: Array) -> bool:
    """Whether these edges make up a matrix, or nearly."""
    size = int(ends.max()) + 1
    return size >= _FEWEST_REGIONS and edges.size >= _LEAST_FILLED * size * (size - 1) / 2


def _edge_sets(feature_regions: Array) -> list[Array]:
    """The features of each matrix. Joined cohorts may hold the same pair of regions twice."""
    pairs = np.sort(feature_regions, axis=1)
    left = np.flatnonzero((pairs[:, 0] >= 0) & (pairs[:, 0] != pairs[:, 1]))
    sets = []
    while left.size:
        first = np.unique(pairs[left] @ [pairs.max() + 1, 1], return_index=True)[1]
        sets.append(np.sort(left[first]))
        left = np.delete(left, first)
    return sets


@dataclass(frozen=True)
class LogEuclidean:
    """Which features form a correlation matrix, and how. It holds no subject's values."""

    edges: Array
    """The features' numbers."""
    ends: Array
    """(edges, 2): each edge's row and column in the matrix."""
    fisher_z: bool
    """The values are turned back into correlations first."""

    @classmethod
    def detect(
        cls, X: Array, feature_regions: Array | None, rows: Array | None = None
    ) -> Self | None:
        """From a cohort's ``rows`` as read. None unless they hold correlations or Fisher z.

        Those are small, and either take both signs or make positive semidefinite matrices.
        Streamline counts, lengths and anisotropies are neither.
        """
        if feature_regions is None:
            return None
        rows = np.arange(len(X)) if rows is None else rows
        for edges in _edge_sets(feature_regions):
            ends = np.unique(feature_regions[edges], return_inverse=True)[1].reshape(-1, 2)
            if not _fills(edges, ends):
                continue
            beyond = np.zeros(X.shape[1], bool)
            for row in rows:
                beyond |= np.abs(X[row]) > 1 + _ROUNDING
            form = cls(edges, ends, bool(beyond[edges].any()))
            if form._suits(X[np.ix_(rows[:: max(1, rows.size // _INSPECTED_SUBJECTS)], edges)]):
                return form
        return None

    def _suits(self, values: Array) -> bool:
        observed = values[~np.isnan(values)]
        if not observed.any() or np.mean(np.abs(observed) > _LARGEST_FISHER_Z) > 0.01:
            return False
        if observed.min() < 0:
            return True
        smallest = np.linalg.eigvalsh(_matrices(self._correlations(values), self.ends))[:, 0]
        return bool(observed.all() and np.median(smallest) > -0.05)

    def _correlations(self, values: Array) -> Array:
        correlations: Array = np.tanh(values) if self.fisher_z else np.clip(values, -1, 1)
        return correlations

    def transform(self, X: Array) -> Array:
        """``X`` in float32, with the edges in their new form. A missing edge stays missing.

        Each row depends on that subject alone. Thresholding, missing edges and partial
        correlation give negative eigenvalues, for which the logarithm goes on as a straight line.
        """
        mapped = X.astype(np.float32)
        n_threads = thread_count(len(X) * int(self.ends.max()) ** 3)
        with one_blas_thread():  # Its own threads would slow so small a decomposition.
            in_parts(lambda part: self._map(mapped[part::n_threads]), n_threads)
        return mapped

    def _map(self, rows: Array) -> None:
        (first, second), size = self.ends.T, int(self.ends.max()) + 1
        matrix, places = np.eye(size, dtype=np.float32), first * size + second
        cells, mirrored = matrix.reshape(-1), second * size + first
        for row in rows:
            values = row[self.edges]
            missing = np.isnan(values)
            cells[places] = cells[mirrored] = np.where(missing, 0, self._correlations(values))
            power, vectors = eigh(matrix)
            # Halving would change only the diagonal, which is left out.
            power = np.log1p(np.maximum(power, 0)) + np.minimum(power, 0)
            row[self.edges] = np.where(
                missing, np.nan, ((vectors * power) @ vectors.T).take(places)
            )

    def to_arrays(self) -> dict[str, Array]:
        return {name: np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        edges, ends = arrays["edges"], arrays["ends"]
        if ends.shape != (*edges.shape, 2) or ends.min() < 0 or not _fills(edges, ends):
            raise ValueError("The arrays of the correlation matrix do not fit together.")
        return cls(edges, ends, bool(arrays["fisher_z"]))
