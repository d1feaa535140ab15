"""Measures of each scan's data, which rules can name as they do the label table's columns."""

from dataclasses import replace

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.cohort import Cohort

MISSING_VALUES, MISSING_REGIONS = "n_missing_values", "n_missing_regions"
TIME_POINTS = "n_time_points"
QUALITY = {
    MISSING_VALUES: "missing values",
    MISSING_REGIONS: "missing or constant regions",
    TIME_POINTS: "scan length in time points",
}


def lost_regions(cohort: Cohort, missing: Array) -> Array:
    """(subjects, regions): where all a region's connections, or all its measures, are missing."""
    lost = np.zeros((len(missing), len(cohort.regions)), bool)
    if (ends := cohort.feature_regions) is None:
        return lost
    is_edge = ends[:, 1] >= 0
    kinds = [(kind, cohort.by_region(kind)) for kind in (is_edge, ~is_edge) if kind.any()]
    for row in np.flatnonzero(missing.any(axis=1)):
        for kind, sizes in kinds:
            lost[row] |= (cohort.by_region(missing[row] & kind) == sizes) & (sizes > 0)
    return lost


def with_quality(cohort: Cohort) -> Cohort:
    missing = ~np.isfinite(cohort.X)
    counts = {MISSING_VALUES: missing.sum(axis=1)}
    if cohort.feature_regions is not None:
        counts[MISSING_REGIONS] = lost_regions(cohort, missing).sum(axis=1)
    columns = {name: values.astype(float).tolist() for name, values in counts.items()}
    return replace(cohort, phenotypes=cohort.phenotypes | columns)
