"""What a run produces."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from elmscreen.arrays import Array

Table: TypeAlias = dict[str, list[Any]]
"""Columns of JSON values, by name."""

PREDICTION = "predict"
"""Stands in place of the method in a result that only applies a model."""
OPTIMISTIC = {"note": "Optimistic: the features were chosen on the subjects that test them."}


_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?", re.IGNORECASE)


def table_of(rows: Iterable[Mapping[str, Any]]) -> Table:
    table: Table = {}
    for row in rows:
        for name, value in row.items():
            table.setdefault(name, []).append(value)
    return table


def feature_ends(tables: Mapping[str, Table]) -> Array:
    """(features, 2): each feature's rows in the table of regions, or -1."""
    features = tables["features"]
    place = {name: row for row, name in enumerate(tables.get("regions", {}).get("region", []))}
    ends = np.full((len(features["feature"]), 2), -1, np.int32)
    for column, name in zip(ends.T, ("region", "other_region"), strict=True):
        if name in features:
            column[:] = [place.get(region, -1) for region in features[name]]
    return ends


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


@dataclass(frozen=True)
class Result:
    summary: dict[str, Any]
    tables: Mapping[str, Table]
    masks: Array | None = None
    """(rounds, features) of the screening whose weights are reported."""
    model: bytes | None = None
