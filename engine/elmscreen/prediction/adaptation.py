"""Moving a site that a model has never seen onto the sites that it was trained on.

Nobody's own values enter the correction of a prediction that is validated: it comes from the site's
other people, or from named controls, who are not validated.
"""

from dataclasses import dataclass

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.subjects import codes
from elmscreen.preprocessing import combat

_MOST_PARTS = 200
"""With more people, a few at a time are left out of the estimate, not each alone."""


@dataclass(frozen=True)
class Target:
    """Where the people who give the estimate should lie, in one view."""

    mean: Array
    spread: Array | None
    """Given for a model whose training sites were harmonised by ComBat, as this one then is."""


class _Estimate:
    """Sums over some rows, from which others' can be taken off again."""

    def __init__(self, view: Array, missing: Array, target: Target) -> None:
        self._target, self._view, self._missing = target, view, missing
        self._unit = 1 if target.spread is None else np.where(target.spread > 0, target.spread, 1)

    def _deviations(self, rows: Array) -> Array:
        deviations = (self._view[rows] - self._target.mean.astype(float)) / self._unit
        return np.where(self._missing[rows], 0, deviations)

    def sums(self, rows: Array) -> Array:
        """(3, features): the count, the sum and the sum of squares."""
        deviations = self._deviations(rows)
        terms = ~self._missing[rows], deviations, np.square(deviations)
        return np.array([term.sum(axis=0) for term in terms])

    def corrected(self, rows: Array, sums: Array) -> Array:
        n, total, squares = sums
        shift, stretch = total / np.maximum(n, 1), np.ones(n.size)
        if (spread := self._target.spread) is not None:
            used = (spread > 0) & (n >= combat.FEWEST_SUBJECTS)
            if used.sum() > 1:
                variance = np.maximum(squares - total * shift, 0)[used] / (n[used] - 1)
                shift[used], scale = combat.shrink(n[used], shift[used], variance)
                stretch[used] = np.where(scale > 1e-10, scale, 1) ** -0.5
        moved = self._target.mean + self._unit * stretch * (self._deviations(rows) - shift)
        return np.where(self._missing[rows], self._view[rows], moved).astype(self._view.dtype)


def from_others(view: Array, missing: Array, target: Target, person: Array) -> Array:
    """One site's rows, each corrected by the other people there. It takes no label.

    A missing value stays the average training subject's.
    """
    estimate, part_of = _Estimate(view, missing, target), codes(person) % _MOST_PARTS
    parts = [np.flatnonzero(part_of == part) for part in np.unique(part_of)]
    everyone, adapted = sum(map(estimate.sums, parts)), np.empty_like(view)
    for rows in parts:
        adapted[rows] = estimate.corrected(rows, everyone - estimate.sums(rows))
    return adapted


def from_controls(view: Array, missing: Array, target: Target, controls: Array) -> Array:
    """One site's rows, corrected by those of them that ``controls`` marks."""
    estimate = _Estimate(view, missing, target)
    return estimate.corrected(np.arange(len(view)), estimate.sums(controls))
