"""Tables as columns of JSON values, and as CSV."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, cast

type Table = dict[str, list[Any]]
"""Columns of JSON values, by name."""

_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?", re.IGNORECASE)


def table_of(rows: Iterable[Mapping[str, Any]]) -> Table:
    table: Table = {}
    for row in rows:
        for name, value in row.items():
            table.setdefault(name, []).append(value)
    return table


def as_table(columns: Mapping[str, object]) -> Table:
    """From a typed dictionary of columns."""
    return cast(Table, columns)


def rows_of(table: Table, most: int | None = None) -> list[dict[str, Any]]:
    rows = islice(zip(*table.values(), strict=True), most)
    return [dict(zip(table, row, strict=True)) for row in rows]


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and math.isnan(value):
        return ""
    # A spreadsheet would run such text as a formula.
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return value if _NUMBER.fullmatch(value) else "'" + value
    return value


def write_csv(file: io.TextIOBase, header: Iterable[str], rows: Iterable[Sequence[Any]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)


def table_csv(table: Table) -> bytes:
    text = io.StringIO()
    write_csv(text, table, zip(*table.values(), strict=True))
    return text.getvalue().encode()
