"""Excel and OpenDocument workbooks, at a cost that follows their content and not their extent."""

import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from elmscreen.problems import InputError, Problem
from elmscreen.reading import limits
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.vocabulary import find_name, plays

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
type Rows = list[tuple[int, list[str]]]
"""Each row's number and cells."""

_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="(?:[A-Z]+\d+:)?([A-Z]+)(\d+)"')
_SMALL_EXTENT = 1_000_000
_WIDEST_GAP = 100


def cell_text(cell: object) -> str:
    return "" if cell is None else str(cell).removesuffix(".0" if isinstance(cell, float) else "")


def _is_sparse(archive: zipfile.ZipFile) -> bool:
    """Whether a sheet may span far more cells than it has bytes."""
    for info in archive.infolist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", info.filename):
            with archive.open(info) as sheet:
                extent = _EXTENT.search(sheet.read(4096))
            if extent is None:
                return True
            width = sum((c - ord("@")) * 26**place for place, c in enumerate(extent[1][::-1]))
            if width * int(extent[2]) > max(_SMALL_EXTENT, info.file_size):
                return True
    return False


def _dense_sheets(data: bytes) -> dict[str, Rows]:
    """Quick, but it fills the whole rectangle up to the last cell."""
    from python_calamine import load_workbook

    book = load_workbook(io.BytesIO(data))
    sheets = (book.get_sheet_by_name(title, load_merged_cells=False) for title in book.sheet_names)
    return {
        sheet.name: [
            (number, list(map(cell_text, row)))
            for number, row in enumerate(sheet.iter_rows() if sheet.height else (), 1)
            if row.count("") < len(row)
        ]
        for sheet in sheets
    }


def _closed_up(rows: Iterable[Sequence[Any]]) -> Rows:
    """Without the empty rows, and without the wide gaps between columns."""
    filled = [
        (number, {place: cell for place, cell in enumerate(row) if cell is not None})
        for number, row in enumerate(rows, 1)
        if row
    ]
    used = sorted({place for _, cells in filled for place in cells})
    columns = used[:1] + [
        place
        for before, after in pairwise(used)
        for place in range(after if after - before > _WIDEST_GAP else before + 1, after + 1)
    ]
    limits.check(len(filled) * len(columns), limits.MOST_VALUES, "the number of cells")
    return [(n, [cell_text(cells.get(place)) for place in columns]) for n, cells in filled if cells]


def _sparse_sheets(data: bytes) -> dict[str, Rows]:
    from openpyxl import load_workbook

    sheets = load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()
    return {sheet.title: _closed_up(sheet.iter_rows(values_only=True)) for sheet in sheets}


def worksheet_rows(name: str, data: bytes, log: ProblemLog) -> Rows:
    sparse = False
    if zipfile.is_zipfile(io.BytesIO(data)):
        archive = zipfile.ZipFile(io.BytesIO(data))
        size = sum(info.file_size for info in archive.infolist())
        limits.check(size, limits.MOST_FILE_BYTES, "the unpacked size of one file", name)
        sparse = _is_sparse(archive)
    sheets = _sparse_sheets(data) if sparse else _dense_sheets(data)
    titles, wanted = [title for title, rows in sheets.items() if len(rows) > 1], log.options.sheet
    log.offer("sheet", titles)
    if wanted and (title := find_name(wanted, titles)):
        titles = [title]
    elif len(titles) > 1 and not wanted:
        with_ids = [
            title
            for title in titles
            if any(plays(cell, "id") for _, cells in sheets[title][:20] for cell in cells)
        ]
        titles = with_ids or titles
    if len(titles) > 1:
        cause, fix = "The workbook has several sheets with data.", "Choose the sheet."
        raise InputError(Problem(cause, fix, option="sheet", choices=tuple(titles)))
    return sheets[titles[0]] if titles else []
