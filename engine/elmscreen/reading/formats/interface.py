"""What a format may tell the reader. Each implements only the steps that concern it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from elmscreen.arrays import Array
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading.features.atlases import Atlas
from elmscreen.reading.features.frames import Frame
from elmscreen.reading.features.measurements import Measurements
from elmscreen.reading.features.scans import Scan
from elmscreen.reading.features.variables import Value, read_variables
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.sources import Source
from elmscreen.reading.text.decoding import decode
from elmscreen.reading.text.grid import Grid, read_grid
from elmscreen.reading.text.sheet import Sheet
from elmscreen.reading.vocabulary import find_name, folded


class Order(IntEnum):
    """Formats that know their files by a sure sign are asked before those that take any."""

    TOOL = 0
    BINARY = 1
    TEXT = 2
    TABLE = 3
    REST = 4


class Output(NamedTuple):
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

    @cached_property
    def text(self) -> str:
        return decode(self.source.name, self.data, self.log)

    @cached_property
    def variables(self) -> dict[str, Value]:
        return read_variables(self.source.name, self.data)

    def choose(self, names: list[str], default: str | None = None) -> str:
        """The one of the file's arrays that ``variable`` names, wholly or by a part of its name."""
        wanted = self.log.options.variable
        fitting = [name for name in names if folded(wanted or "") in folded(name)]
        if name := find_name(wanted or default or "", names):
            fitting = [name]
        if len(fitting) == 1:
            self.log.heed("variable")
            return fitting[0]
        cause = f"It holds {'several arrays' if fitting else f'no {wanted}'}"
        choices = tuple(fitting or names)
        raise InputError(
            Problem(
                f"{cause}: {listing(choices)}.", "Name one.", option="variable", choices=choices
            )
        )


@dataclass
class Inventory:
    """What the files turned out to hold."""

    set_aside: dict[Format, list[Source]] = field(default_factory=dict)
    scans: list[Scan] = field(default_factory=list)
    sheets: list[Sheet] = field(default_factory=list)
    has_subject_folders: bool = False
    """Whether a format that `reads_folders` has found some."""


class Format:
    """The reader takes each step with all formats, in the order of these methods."""

    order = Order.TOOL

    reads_folders = False
    """Whether `measure` reads what it set aside, as one folder for each subject."""
    junk_names: tuple[str, ...] = ()
    """Patterns for the names of files that are never data. The browser does not send those."""
    junk_folders: tuple[str, ...] = ()
    """Likewise for folders, with all that they hold."""
    wanted_names: tuple[str, ...] = ()
    """Patterns for files that it needs although others of their type are junk."""

    def outputs(self, sources: Sequence[Source]) -> dict[Source, Output]:
        """The data files that it knows by their names."""
        return {}

    def set_aside(self, others: Sequence[Source], outputs: Collection[Source]) -> Iterable[Source]:
        """Which files are not to be parsed, of those that are neither its outputs nor another's."""
        return ()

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
