"""A table with a header: one row a subject."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from elmscreen.arrays import Array
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading.text.grid import Grid
from elmscreen.reading.text.headers import header_of, last_header_row
from elmscreen.reading.text.numbers import CELL_BREAK
from elmscreen.reading.vocabulary import plays

_MOST_TITLE_ROWS = 30


def _filled(grid: Grid, row: int) -> int:
    return sum(map(bool, grid.texts(row)))


def header_row(grid: Grid) -> int:
    """The first row as full as the table is wide. Those above it are titles."""
    filled = [_filled(grid, row) for row in range(min(len(grid.rows), _MOST_TITLE_ROWS))]
    width = sorted(filled)[-2 if len(filled) > 4 else -1]
    full = [
        row
        for row, n in enumerate(filled)
        if n >= min(2, width)
        and (n >= 0.75 * width or (n > width / 2 and not grid.texts(row)[0]))
        and not (grid.is_comment(row) and n != width)
    ]
    # A title can be as wide as a narrow table, but it does not name an id column.
    named = [row for row in full[:5] if any(plays(cell, "id") for cell in grid.texts(row)[:100])]
    return (named or full or [0])[0]


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    body: Grid

    @classmethod
    def of(cls, grid: Grid) -> Self:
        top = header_row(grid)
        last = last_header_row(grid, top)
        header = [" ".join(cell.split()) for cell in header_of(grid, top, last)]
        header[0] = header[0].lstrip("# ")
        rows = [
            row
            for row in range(last + 1, len(grid.rows))
            # Neither comments, nor the header again where two exports were pasted together.
            if not grid.rows[row].startswith("# ")
            and (grid.rows[row] != grid.rows[top] or len(header) == 1)
        ]
        body = replace(grid, rows=[grid.rows[r] for r in rows], lines=[grid.lines[r] for r in rows])
        widths = [row.rstrip(f"{CELL_BREAK} ").count(CELL_BREAK) + 1 for row in body.rows]
        if not widths:
            raise InputError(Problem("The table has a header but no rows.", "Export it again."))
        if min(widths) == max(widths) == len(header) + 1 == len(grid.cells(top)) + 1:
            header.insert(0, "")  # R writes no name for its row names.
        room = max(len(header), len(grid.cells(top)))
        if long := [line for line, n in zip(body.lines, widths, strict=True) if n > room]:
            cause = f"Line {listing(long)} has more cells than the header's {len(header):,}."
            raise InputError(
                Problem(cause, "Put quotation marks around cells that hold the separator.")
            )
        return cls(header + [""] * (max(widths) - len(header)), body)

    @property
    def name(self) -> str:
        return self.body.name

    def __len__(self) -> int:
        return len(self.body.rows)

    def column(self, index: int) -> list[str]:
        cells = (row.split(CELL_BREAK, index + 1)[index : index + 1] for row in self.body.rows)
        return [cell[0].strip() if cell else "" for cell in cells]

    def tidy(self, index: int) -> list[str]:
        return self.body.format.tidy(self.column(index))

    def with_header_as_row(self) -> Self:
        body = replace(
            self.body,
            rows=[CELL_BREAK.join(self.header), *self.body.rows],
            lines=[self.body.lines[0] - 1, *self.body.lines],
        )
        return type(self)([f"column {n + 1}" for n in range(len(self.header))], body)

    def transposed(self) -> Self:
        columns = zip(self.header, *map(self._whole_row, range(len(self))), strict=True)
        header, *rows = columns
        joined = [CELL_BREAK.join(row) for row in rows]
        body = replace(self.body, rows=joined, lines=list(range(2, len(rows) + 2)))
        return type(self)([cell.strip() for cell in header], body)

    def without_notes(self) -> Self:
        """Less the rows at the table's foot that are a note ("n = 40") or a summary ("Total")."""

        def is_summary(row: int) -> bool:
            return plays(next(filter(None, self.body.texts(row)), ""), "summary")

        end = len(self)
        # Among people called by their initials or first names, "SD" and "Max" are people.
        summaries = any(char.isdigit() for char in self.body.texts(0)[0])
        while end > 1 and (
            (len(self.header) > 2 and _filled(self.body, end - 1) == 1)
            or (summaries and is_summary(end - 1))
        ):
            end -= 1
        return replace(self, body=replace(self.body, rows=self.body.rows[:end]))

    def _whole_row(self, row: int) -> list[str]:
        cells = self.body.cells(row)
        if len(cells) < len(self.header):
            cause = (
                f"Line {self.body.lines[row]} has {len(cells):,} cells, not {len(self.header):,}."
            )
            fix = "Write NA for a missing value, and check that the file is complete."
            raise InputError(Problem(cause, fix))
        return cells[: len(self.header)]

    @cached_property
    def numbers(self) -> tuple[Array, Array]:
        """Every cell's value, and which cells hold text instead; both (rows, columns)."""
        values = np.empty((len(self), len(self.header)))
        is_text = np.zeros(values.shape, bool)
        for row in range(len(self)):
            values[row], failed = self.body.format.numbers(self._whole_row(row))
            is_text[row, failed] = True
        return values, is_text


def not_a_number(cell: str, line: int, column: str, file: str | None = None) -> Problem:
    shown = listing([repr(cell.strip())])
    if cell.strip(" +-0123456789") in (",", "."):
        cause = f"Line {line}, column {column}: {shown} can be read in two ways."
        return Problem(
            cause, "Name the decimal mark.", file, option="decimal", choices=("point", "comma")
        )
    cause = f"Line {line}, column {column}: {shown} is not a number."
    return Problem(cause, "Correct it, or name it as a code for missing values.", file)
