"""What a run produces, and the files that it is saved as."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from elmscreen.arrays import Array, pack

Table: TypeAlias = dict[str, list[Any]]
"""Columns of JSON values, by name."""

PREDICTION = "predict"
"""Stands in place of the method in a result that only applies a model."""
OPTIMISTIC = {"note": "Optimistic: the features were chosen on the subjects that test them."}

_TABLES = (
    *("features", "regions", "predictions", "sites", "roc", "convergence", "permutations"),
    *("thresholds", "contributions", "rounds"),
    *("prefixes", "path", "timings", "paper_permutations", "lobes", "sample_sizes"),
)
FILE_NAMES = frozenset(
    ["summary.json", "report.html", "masks.npz", "model.npz", *(f"{name}.csv" for name in _TABLES)]
)
"""Every file that a result can be saved as."""

_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?", re.IGNORECASE)


def table_of(rows: Iterable[Mapping[str, Any]]) -> Table:
    table: Table = {}
    for row in rows:
        for name, value in row.items():
            table.setdefault(name, []).append(value)
    return table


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


def summary_json(summary: dict[str, Any]) -> bytes:
    return json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False).encode() + b"\n"


def masks_npz(masks: Array, features: Table) -> bytes:
    weights, names = np.array(features["weight"]), np.array(features["feature"])
    return pack({"masks": masks, "weights": weights, "features": names})


@dataclass(frozen=True)
class Result:
    summary: dict[str, Any]
    tables: dict[str, Table]
    masks: Array | None = None
    """(rounds, features) of the screening whose weights are reported."""
    model: bytes | None = None

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield "summary.json", summary_json(self.summary)
        for name, table in self.tables.items():
            yield f"{name}.csv", table_csv(table)
        if self.masks is not None:
            yield "masks.npz", masks_npz(self.masks, self.tables["features"])
        if self.model is not None:
            yield "model.npz", self.model
