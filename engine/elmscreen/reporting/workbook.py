"""tables.xlsx: a sheet that explains the rest, and one for each table."""

import io
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from elmscreen.data.tables import Table, table_of
from elmscreen.evaluation.summary import Summary
from elmscreen.reporting.archives import undated
from elmscreen.reporting.glossary import column_meaning, table_meaning
from elmscreen.reporting.settings import settings_in_words
from elmscreen.reporting.wording import sample_size

_ABOUT = "About"
_SHEET_ROWS = 2**20 - 1


def _about(summary: Summary, tables: Mapping[str, Table]) -> Table:
    verdict = summary["verdict"]
    rows = [("Result", "Headline", verdict["headline"]), ("", "Sample", sample_size(summary))]
    rows += [("", "", detail) for detail in verdict["details"]]
    rows.append(("Settings", "Software", f"ELMscreen {summary['version']}"))
    rows += [("", *setting) for setting in settings_in_words(summary).items()]
    for name, table in tables.items():
        rows.append((f"Sheet {name}", "", table_meaning(name)))
        rows += [("", column, column_meaning(name, column)) for column in table]
    return table_of(dict(zip(("Topic", "Item", "Meaning"), row, strict=True)) for row in rows)


def _width(cells: list[Any], most: int) -> float:
    texts = (str(cell)[:8] if isinstance(cell, float) else str(cell) for cell in cells)
    return 2 + min(most, max(map(len, texts)))


def _records(table: Table, first: int) -> Iterator[dict[str, Any]]:
    """A table without rows gets an empty one, since the writer takes its header from the first."""
    rows = islice(zip(*table.values(), strict=True), first, first + _SHEET_ROWS)
    if not any(table.values()):
        yield dict.fromkeys(table)
    yield from (dict(zip(table, row, strict=True)) for row in rows)


def workbook(summary: Summary, tables: Mapping[str, Table]) -> bytes:
    """A table with more rows than Excel allows goes on in further sheets. Text stays text."""
    from rustpy_xlsxwriter import Format, write_worksheets

    sheets: list[tuple[str, Any]] = []
    widths: dict[str, Any] = {}
    about = _about(summary, tables)
    for name, table in {_ABOUT: about, **tables}.items():
        most = 110 if name == _ABOUT else 50
        for first in range(0, len(next(iter(table.values()))) or 1, _SHEET_ROWS):
            sheet = name + (f" {first // _SHEET_ROWS + 1}" if first else "")
            sheets.append((sheet, _records(table, first)))
            widths[sheet] = [_width([title, *cells[:200]], most) for title, cells in table.items()]
    bold = Format().set_bold()
    write_worksheets(
        sheets,
        file := io.BytesIO(),
        freeze_panes={"general": {"row": 1}},
        bold_headers=True,
        column_widths=widths,
        row_formats={_ABOUT: {n: bold for n, topic in enumerate(about["Topic"], 1) if topic}},
        column_formats={_ABOUT: {"Meaning": Format().set_text_wrap()}},
    )
    return undated(file.getvalue())
