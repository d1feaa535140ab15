"""Square arrays: which triangle holds the connections."""

from functools import lru_cache

import numpy as np

from elmscreen.arrays import Array

_SYMMETRY = 1e-4


@lru_cache(maxsize=8)
def _triangles(size: int) -> tuple[Array, Array]:
    rows, columns = np.triu_indices(size, 1)
    return rows * size + columns, columns * size + rows


def edges_of(matrix: Array, triangle: str | None = None) -> Array | None:
    """The connections along the upper triangle, row by row; None if the triangles disagree.

    The diagonal is never looked at: pipelines leave 0, 1, NaN or Inf there.
    """
    upper, lower = (matrix.take(places) for places in _triangles(len(matrix)))
    if np.array_equal(upper, lower):
        return upper
    has_upper, has_lower = (
        bool(np.any(np.isfinite(half) & (half != 0))) for half in (upper, lower)
    )
    if not (has_upper and has_lower):
        return lower if has_lower else upper
    if triangle:
        chosen: Array = {"upper": upper, "lower": lower, "mean": (upper + lower) / 2}[triangle]
        return chosen
    finite = np.isfinite(upper)
    if np.array_equal(finite, np.isfinite(lower)):
        scale = np.abs(upper[finite]).mean()
        if np.abs(upper[finite] - lower[finite]).max() <= _SYMMETRY * scale:
            return upper
    return None


def edge_index(a: Array, b: Array, size: int) -> Array:
    """The place along the upper triangle of the edge between regions ``a`` and ``b``."""
    low, high = np.minimum(a, b), np.maximum(a, b)
    index: Array = low * (2 * size - low - 1) // 2 + high - low - 1
    return index


def edge_moves(places: Array, size: int) -> tuple[Array, Array]:
    """Which of a scan's edges are used, and where they go, when its regions move to ``places``."""
    a, b = (places[ends] for ends in np.triu_indices(places.size, 1))
    used = np.flatnonzero((a >= 0) & (b >= 0))
    return used, edge_index(a[used], b[used], size)


def n_regions_of(n_edges: int) -> int | None:
    size = round((2 * n_edges) ** 0.5 + 0.5)
    return size if size * (size - 1) // 2 == n_edges else None
