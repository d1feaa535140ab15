"""One scan's two-dimensional array, from text, a binary file or a slice of a stack."""

from dataclasses import dataclass

from elmscreen.arrays import Array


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
