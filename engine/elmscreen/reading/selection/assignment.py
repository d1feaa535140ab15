"""The numbers of matching: optimal sets within a stratum, and trimming them to balance."""

from collections.abc import Iterator, Sequence

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.balance import IMBALANCE, moments, standardised_differences

_MOST_CELLS = 4_000_000
_AIM = 0.95 * IMBALANCE
"""So that no difference is printed as 0.10."""
_ROUNDING = 1 + 1e-9


def optimal_pairs(a: Array, b: Array, calipers: Array) -> tuple[Array, Array]:
    """Rows of ``a`` and of ``b``, which are (people, columns) in standard deviations.

    As many pairs as the calipers allow and, of all ways to have that many, the one with the least
    sum of squared distances.
    """
    from scipy.optimize import linear_sum_assignment

    squares, allowed = np.zeros((len(a), len(b))), np.ones((len(a), len(b)), bool)
    for ours, theirs, caliper in zip(a.T, b.T, calipers, strict=True):
        gaps = np.abs(ours[:, None] - theirs)
        squares += np.square(gaps)
        allowed &= gaps <= caliper * _ROUNDING
    forbidden = 1 + min(squares.shape) * squares[allowed].max(initial=0)
    rows, partners = linear_sum_assignment(np.where(allowed, squares, forbidden))
    made = allowed[rows, partners]
    return rows[made], partners[made]


def _bands(groups: Sequence[Array], numbers: Array) -> Iterator[Sequence[Array]]:
    """A stratum that is too large for one assignment, cut along its first column."""
    sizes = sorted(map(len, groups))
    n_bands = int(np.ceil(np.sqrt(sizes[0] * sizes[-1] / _MOST_CELLS)))
    if n_bands < 2:
        yield groups
        return
    everyone = np.concatenate(groups)
    # Ties are broken by the place within the group, so that every band gets some of each.
    places = np.concatenate([np.arange(len(group)) / len(group) for group in groups])
    order = np.lexsort([places, *numbers[everyone].T[::-1]])
    for band in np.array_split(everyone[order], n_bands):
        yield from _bands([np.intersect1d(group, band) for group in groups], numbers)


def optimal_sets(groups: Sequence[Array], numbers: Array, calipers: Array) -> Array:
    """(sets, groups) of rows of ``numbers``. Each other group is matched to the smallest."""
    parts = []
    for band in _bands(groups, numbers):
        anchor = int(np.argmin([len(group) for group in band]))
        sets = np.repeat(band[anchor][:, None], len(band), axis=1)
        for place, group in enumerate(band):
            if place != anchor:
                rows, partners = optimal_pairs(numbers[sets[:, anchor]], numbers[group], calipers)
                sets = sets[rows]
                sets[:, place] = group[partners]
        parts.append(sets)
    return np.vstack(parts)


def trimmed(values: Array, is_share: Array, fewest: int) -> Array | None:
    """The sets to keep so that no column of ``values`` (sets, groups, columns) is imbalanced.

    The sets that add most to the imbalance go first. None if fewer than ``fewest`` would stay.
    """
    kept = np.arange(len(values))
    while kept.size >= max(fewest, 2):
        left = values[kept]
        differences = standardised_differences(list(left.swapaxes(0, 1)), is_share)
        excess = np.fmax(np.abs(differences) - _AIM, 0)
        if not excess.any():
            return kept
        means, variances = moments(left, is_share)
        columns = np.flatnonzero(excess)
        high, low = np.nanargmax(means[:, columns], 0), np.nanargmin(means[:, columns], 0)
        spread = np.sqrt(variances.mean(axis=0))[columns] + 1e-100
        gaps = np.nan_to_num((left[:, high, columns] - left[:, low, columns]) / spread)
        worst = np.argsort(-(gaps @ excess[columns]), kind="stable")[: 1 + kept.size // 500]
        kept = np.delete(kept, worst)
    return None
