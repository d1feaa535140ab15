"""Features' names, and the regions that they belong to."""

from dataclasses import dataclass, field

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.cohort import Region


@dataclass(frozen=True, kw_only=True)
class Features:
    """See `elmscreen.data.cohort.Cohort` for these fields."""

    names: list[str] = field(default_factory=list)
    regions: list[Region] = field(default_factory=list)
    ends: Array | None = None


def edge_features(regions: list[Region]) -> Features:
    """The upper triangle, row by row."""
    ends = np.column_stack(np.triu_indices(len(regions), 1))
    names = [region.name for region in regions]
    return Features(
        names=[f"{names[a]}--{names[b]}" for a, b in ends.tolist()], regions=regions, ends=ends
    )
