"""P-values from whole screenings of permuted targets."""

from collections.abc import Sequence

import numpy as np

from elmscreen.arrays import Array, Arrays
from elmscreen.data.cohort import Cohort

LEVEL = 0.05
FEWEST_PERMUTATIONS = 19
"""With fewer, no p-value can reach the level."""
# Of each permutation only the strongest features are kept; a weaker one gets an FDR of 1.
_KEPT = 1024
_TIE = 1e-9


def _at_least(null: Array, observed: Array | float) -> Array:
    """How many of ``null`` reach each observed value. Ties count."""
    count: Array = null.size - np.sort(null, axis=None).searchsorted(observed - _TIE)
    return count


def p_value(null: Array, observed: float) -> float:
    """The observed labelling is one of the permutations, so this is never 0."""
    return float((1 + _at_least(null, observed)) / (1 + null.size))


def digest(evidence: Array, cohort: Cohort) -> dict[str, Array]:
    """What is kept of one screening's evidence."""
    return {
        "strongest": np.sort(evidence)[-_KEPT:],
        "mean": np.array(evidence.mean()),
        "regions": cohort.by_region(evidence),
    }


def _corrected(observed: Array, null: Array) -> dict[str, list[float]]:
    """``null`` is (permutations, kept values).

    Family-wise: against each permutation's maximum (Westfall and Young 1993). FDR: Benjamini and
    Hochberg's, on p-values from the pooled permutations.
    """
    from scipy.stats import false_discovery_control

    family_wise = (1 + _at_least(null.max(axis=1), observed)) / (1 + len(null))
    pooled = (1 + _at_least(null, observed)) / (1 + len(null) * observed.size)
    if null.shape[1] < observed.size:
        pooled[observed - _TIE <= null.min(axis=1).max()] = 1
    return {"p_fwer": family_wise.tolist(), "p_fdr": false_discovery_control(pooled).tolist()}


def feature_p_values(evidence: Array, digests: Sequence[Arrays]) -> dict[str, list[float]]:
    return _corrected(evidence, np.array([other["strongest"] for other in digests]))


def region_p_values(
    evidence: Array, digests: Sequence[Arrays], cohort: Cohort
) -> dict[str, list[float]]:
    """A region's evidence is that of its features above the usual, allowing for their number."""
    every = [digest(evidence, cohort), *digests]
    size = cohort.by_region(np.ones(evidence.size))
    usual = np.mean([other["mean"] for other in every])
    excess = (np.array([other["regions"] for other in every]) - usual * size) / np.maximum(
        size, 1
    ) ** 0.5
    return _corrected(excess[0], excess[1:])
