"""One scan's matrix or time series as text, with or without region names."""

import numpy as np

from elmscreen.arrays import Array
from elmscreen.problems import InputError, Problem
from elmscreen.reading.features.atlases import by_codes
from elmscreen.reading.features.frames import Frame
from elmscreen.reading.formats.interface import File, Format, Order
from elmscreen.reading.text.grid import Grid
from elmscreen.reading.text.sheet import header_row, not_a_number
from elmscreen.reading.vocabulary import folded

_FIRST_CODES = (10, 2001)
"""Of Harvard-Oxford and AAL, whose codes head ABIDE's files."""
_MARGINS = ("time", "t", "tr", "timepoint", "volume", "index", "node", "roi", "region", "unnamed0")


def _is_count(values: Array) -> bool:
    """0, 1, 2 ... or 1, 2, 3 ..., as a data frame numbers its rows and columns."""
    return values.size > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def numeric_frame(file: str, values: Array) -> Frame:
    """An array of numbers only, less a first row or column that merely numbers the others."""
    n_rows, n_columns = values.shape
    if values[0, 0] in _FIRST_CODES and by_codes(codes := [f"{c:g}" for c in values[0]]):
        return Frame(file, values[1:], codes)
    if n_rows != n_columns and n_rows > 2:
        if _is_count(values[0]):
            return Frame(file, values[1:])
        if _is_count(values[:, 0]):
            return Frame(file, values[:, 1:])
    return Frame(file, values)


def text_frame(grid: Grid) -> Frame:
    """Numbers, perhaps under a row of names and beside a column of names."""
    top, columns = header_row(grid), None
    while grid.is_comment(top) and top + 1 < len(grid.rows):
        columns = [name for cell in grid.texts(top) if (name := cell.lstrip("# "))]
        top += 1
    first = grid.texts(top)
    values, text = grid.format.numbers(first)
    numbered = not first[0] and _is_count(values[1:])
    if len(text) > len(first) / 2 or numbered:
        columns, top = first, top + 1
    body = [row for row in range(top, len(grid.rows)) if not grid.is_comment(row)]
    if len(body) < 2:
        raise InputError(Problem("It holds no matrix, time series or table.", "Go on without it."))

    if body[-1] - body[0] >= len(body):
        line = next(grid.lines[row] for row in range(body[0], body[-1]) if grid.is_comment(row))
        cause = f"Line {line} is a comment amid the numbers, so they may be several arrays."
        raise InputError(Problem(cause, "Save one array a file, or go on without it."))

    width = max(len(grid.texts(row)) for row in body[:3] + body[-3:])
    if columns is not None and len(columns) > width and len(columns) <= len(grid.cells(body[0])):
        width = len(columns)
    values, is_text = np.empty((len(body), width)), np.zeros((len(body), width), bool)
    for index, row in enumerate(body):
        cells = grid.cells(row)
        if len(cells) < width or any(cell.strip() for cell in cells[width:]):
            cause = f"Line {grid.lines[row]} has {len(grid.texts(row)):,} values, not {width:,}."
            raise InputError(Problem(cause, "Check that the file is complete."))
        values[index], failed = grid.format.numbers(cells[:width])
        is_text[index, failed] = True

    if columns is not None and len(columns) == width - 1:
        columns = ["", *columns]
    if columns is not None and len(columns) != width:
        columns = None
    corner = None if columns is None else columns[0]
    if is_text[:, 0].mean() > 0.9:
        margin, rows = 1, list(map(grid.first, body))
    else:
        margin, rows = int(corner is not None and (not corner or folded(corner) in _MARGINS)), None
    for index, column in np.argwhere(is_text[:, margin:])[:1]:
        cell = grid.cells(body[index])[margin + column]
        raise InputError(not_a_number(cell, grid.lines[body[index]], str(margin + column + 1)))
    if columns is None and rows is None:
        return numeric_frame(grid.name, values)
    names = None if columns is None or numbered else columns[margin:]
    return Frame(grid.name, values[:, margin:], names, rows)


class TextArrays(Format):
    order = Order.REST

    def parse(self, file: File) -> list[Frame]:
        if file.plain is not None:
            return [numeric_frame(file.source.name, file.plain)]
        return [text_frame(file.grid)]


FORMAT = TextArrays()
