"""What a format may tell the reader. Each implements only the steps that concern it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

from elmscreen.arrays import Array
from elmscreen.reading.features.connectivity import Scan
from elmscreen.reading.features.frames import Frame
from elmscreen.reading.features.measurements import Measurements
from elmscreen.reading.features.regions import Atlas
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.sources import Source
from elmscreen.reading.text.grid import Grid, read_grid
from elmscreen.reading.text.sheet import Sheet


class Order(IntEnum):
    """Formats that know their files by a sure sign are asked before those that take any."""

    TOOL = 0
    BINARY = 1
    TEXT = 2
    TABLE = 3
    REST = 4


@dataclass(frozen=True)
class Output:
    """What a pipeline's name for a file says about it."""

    variant: str
    """Which of the pipeline's outputs it is. One variant is read."""
    scan: str | None
    """The scan's name, if the file has one."""
    time_series: bool = False
    rank: int = 0
    """Unless the user chooses, the lowest is read."""


@dataclass(frozen=True)
class File:
    source: Source
    data: bytes
    plain: Array | None
    """Its numbers, if it holds nothing else."""
    neighbours: Mapping[str, Source]
    """The files in its folder, by name."""
    among_few: bool
    """Whether there are too few files for each to be one subject."""
    log: ProblemLog

    @cached_property
    def grid(self) -> Grid:
        return read_grid(self.source.name, self.data, self.log)


@dataclass
class Inventory:
    """What the files turned out to hold."""

    set_aside: list[Source]
    scans: list[Scan] = field(default_factory=list)
    sheets: list[Sheet] = field(default_factory=list)


class Format:
    """The reader takes each step with all formats, in the order of these methods."""

    order = Order.TOOL

    def set_aside(self, sources: Sequence[Source]) -> Iterable[Source]:
        """The files that are not to be parsed, such as logs and those that go with another."""
        return ()

    def outputs(self, sources: Sequence[Source]) -> dict[Source, Output]:
        """The data files that it knows by their names."""
        return {}

    def parse(self, file: File) -> list[Frame] | Sheet | None:
        """A file's scans or its table of subjects; None leaves the file to the next format."""
        return None

    def describe(self, frame: Frame, file: File) -> Frame:
        """Add what the name and the neighbours of one of its `outputs` say."""
        return frame

    def measure(
        self, inventory: Inventory, atlas: Atlas | None, log: ProblemLog
    ) -> Measurements | None:
        """Features from whatever is no scan. Sheets that are used leave the inventory."""
        return None
