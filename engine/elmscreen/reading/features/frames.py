"""One scan's two-dimensional array, from text, a binary file or a slice of a stack."""

from dataclasses import dataclass, field

from elmscreen.arrays import Array

MOTION = "mean_fd"


@dataclass(frozen=True)
class Frame:
    file: str
    values: Array
    columns: list[str] | None = None
    rows: list[str] | None = None
    time_axis: str | None = None
    """Where the format itself says that this is a time series."""
    scan: str | None = None
    """The part of the file's name that names the scan, where a pipeline adds more."""
    subject: str | None = None
    """The id, where the file holds it."""
    position: int | None = None
    """The place, from 0, in a stack or project that holds no ids."""
    stack_size: int = 0
    fisher_z: bool = False
    """Whether the format says that the values are Fisher's z."""
    sparse: bool = False
    """Whether a region that is not named has no connections, rather than unknown ones."""
    facts: dict[str, str] = field(default_factory=dict)
    """What else the pipeline knows of the scan, such as `MOTION`. They become columns."""
