"""Features as read from the data files, before anything is known of the subjects' labels."""

from dataclasses import dataclass, field

import numpy as np

from elmscreen.arrays import Array
from elmscreen.cohort import Region
from elmscreen.reading.ids import ScanNames


@dataclass(frozen=True, kw_only=True)
class Features:
    """See `elmscreen.cohort.Cohort` for these fields."""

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


@dataclass(frozen=True, kw_only=True)
class Measurements:
    """While a question about the files is open there are no features, but ids can be checked."""

    kind: str
    scans: ScanNames
    X: Array
    features: Features
    extras: dict[str, list[str]] = field(default_factory=dict)
    """The data files' columns that are not features, tidied."""
    from_files: bool = False
    """Whether each scan is a file of its own rather than a row of a table."""
    tangent: bool = False
