"""Features as read from the data files, before anything is known of the subjects' labels."""

from dataclasses import dataclass, field

from elmscreen.arrays import Array
from elmscreen.data.features import Features
from elmscreen.reading.features.ids import ScanNames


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
    n_time_points: list[int] | None = None
    """Of each time series, those that its connectivity was computed from."""
    tangent: bool = False
    fisher_z: bool = False
    """Whether the files say that they hold Fisher's z."""
    recognised_atlas: str | None = None
    other_columns: list[str] = field(default_factory=list)
    """Columns that are features now, but which the user could make the label or a covariate."""
