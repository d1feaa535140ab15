"""Passes over some ``rows`` of a feature matrix, which copy none of it.

A row's *residuals* are its values less the ``mean`` and what its centred ``design`` explains.
``site`` and ``design`` have one entry for each of ``rows``.
"""

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.kernels import kernel_with_gaps

_TILE = 4096
"""Features at a time, so that all the sites' figures for them stay in the cache."""


@kernel_with_gaps
def _residuals(
    row: Array, mean: Array, design: Array, slopes: Array, first: int, values: Array
) -> None:
    own, centre = row[first:], mean[first:]
    for j in range(values.size):
        values[j] = own[j] - centre[j]
    for c in range(design.size):
        slope, factor = slopes[c, first:], design[c]
        for j in range(values.size):
            values[j] -= factor * slope[j]


@kernel_with_gaps
def add_moments(
    X: Array,
    rows: Array,
    site: Array,
    mean: Array,
    design: Array,
    slopes: Array,
    about: Array,
    moments: Array,
) -> None:
    """To ``moments`` (3, sites, features): counts, sums and squares of residuals less ``about``."""
    spare = np.empty(_TILE)
    for first in range(0, mean.size, _TILE):
        values = spare[: mean.size - first]
        for i in range(rows.size):
            _residuals(X[rows[i]], mean, design[i], slopes, first, values)
            s = site[i]
            count, sums = moments[0, s, first:], moments[1, s, first:]
            squares, centre = moments[2, s, first:], about[s, first:]
            for j in range(values.size):
                seen = not np.isnan(values[j])
                value = values[j] - centre[j] if seen else 0.0
                count[j] += seen
                sums[j] += value
                squares[j] += value * value


@kernel_with_gaps
def correct(
    X: Array,
    rows: Array,
    site: Array,
    mean: Array,
    design: Array,
    slopes: Array,
    shift: Array,
    stretch: Array,
    gain: Array,
    offset: Array,
    out: Array,
) -> None:
    """``out = (residuals - shift) * stretch * gain + offset``; ``offset`` where one is missing."""
    spare = np.empty(_TILE)
    for first in range(0, mean.size, _TILE):
        values, gains, offsets = spare[: mean.size - first], gain[first:], offset[first:]
        for i in range(rows.size):
            _residuals(X[rows[i]], mean, design[i], slopes, first, values)
            shifts, stretches = shift[site[i], first:], stretch[site[i], first:]
            scaled = out[i, first:]
            for j in range(values.size):
                value = (values[j] - shifts[j]) * stretches[j]
                scaled[j] = (0.0 if np.isnan(value) else value) * gains[j] + offsets[j]
