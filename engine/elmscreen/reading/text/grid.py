"""A text file or a worksheet as rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from elmscreen.problems import InputError, Problem
from elmscreen.reading import limits
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.text import statistics_files, workbooks
from elmscreen.reading.text.decoding import decode
from elmscreen.reading.text.numbers import CELL_BREAK, NumberFormat
from elmscreen.reading.text.statistics_files import statistics_rows
from elmscreen.reading.text.workbooks import worksheet_rows

_DELIMITERS = ("\t", ";", "|", ",", " ")
_SAMPLE_LINES = 40
_COMMA_NUMBER = r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?"
_SPACED_NUMBERS = re.compile(rf"([^\s,]+|{_COMMA_NUMBER})(\s+{_COMMA_NUMBER})+")


@dataclass(frozen=True)
class Grid:
    """The rows that are not empty. Each is one string, which takes far less memory than cells."""

    name: str
    rows: list[str]
    lines: list[int]
    """Each row's line number in the file."""
    format: NumberFormat

    def cells(self, row: int) -> list[str]:
        return self.rows[row].split(CELL_BREAK)

    def first(self, row: int) -> str:
        return self.rows[row].partition(CELL_BREAK)[0].strip()

    def is_comment(self, row: int) -> bool:
        """A spreadsheet's error value, such as ``#N/A``, starts no comment."""
        first = self.rows[row].partition(CELL_BREAK)[0]
        return first.startswith("#") and first.casefold() not in self.format.missing

    def texts(self, row: int) -> list[str]:
        """The row's cells without surrounding space, and without the empty ones at its end."""
        return [cell.strip() for cell in self.rows[row].rstrip(f"{CELL_BREAK} ").split(CELL_BREAK)]


def _split(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        cause = f"Line {reader.line_num} cannot be split into cells ({error})."
        raise InputError(Problem(cause, "Look for a quotation mark that is not closed.")) from None


def _delimiter(lines: Sequence[str]) -> str:
    """The first that cuts nearly all lines into the same number of cells, else the closest."""
    filled = [line[:100_000] for line in lines[:1000] if line.strip(" \t\r\n,;|")]
    sample = [line for line in filled if not line.startswith("#")][:_SAMPLE_LINES] or filled
    shares = {}
    for delimiter in _DELIMITERS:
        widths = [len(cells) for _, cells in _split(sample, delimiter)]
        cut = [width for width in widths if width > 1]
        if delimiter == "\t" and not any("\t" in line.strip() for line in sample):
            cut = []  # Only a tab at each line's end.
        if delimiter == "," and sample and _SPACED_NUMBERS.fullmatch(sample[-1].strip()):
            cut = []  # Decimal commas.
        even = max(Counter(cut).values(), default=0)
        # Titles hold spaces more often than any other mark, so spaces must cut evenly.
        shares[delimiter] = even if delimiter == " " else (even + 3 * len(cut)) / 4
    best = max(shares.values())
    return next(mark for mark, share in shares.items() if share >= 0.6 * best)


def _grid(
    name: str, rows: Iterable[tuple[int, list[str]]], delimiter: str, options: CohortOptions
) -> Grid:
    lines, joined = [], []
    n_cells = 0
    for line, cells in rows:
        row = CELL_BREAK.join(cells)
        if row.strip():  # To Python the cell break is white space.
            n_cells += len(cells)
            limits.check(len(cells), limits.MOST_FEATURES + 1000, "the number of columns", name)
            limits.check(n_cells, limits.MOST_VALUES, "the number of cells", name)
            lines.append(line)
            joined.append(row)
    if not joined:
        raise InputError(Problem("The file is empty.", "Export it again, or go on without it."))
    if margin := min(len(row) - len(row.lstrip(CELL_BREAK)) for row in joined):
        joined = [row[margin:] for row in joined]
    return Grid(name, joined, lines, NumberFormat.of(joined, delimiter, options))


def read_grid(name: str, data: bytes, log: ProblemLog) -> Grid:
    if name.lower().endswith(workbooks.SUFFIXES + statistics_files.SUFFIXES):
        is_book = name.lower().endswith(workbooks.SUFFIXES)
        rows = worksheet_rows(name, data, log) if is_book else statistics_rows(name, data)
        return _grid(name, rows, "\t", log.options.model_copy(update={"decimal": None}))
    lines = decode(name, data, log).splitlines(keepends=True)
    delimiter = _delimiter(lines)
    return _grid(name, _split(lines, delimiter), delimiter, log.options)
