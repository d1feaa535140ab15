"""Numbers and missing values, as people and spreadsheets write them."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from fastnumbers import try_array, try_float

from elmscreen.arrays import Array
from elmscreen.reading.options import CohortOptions

CELL_BREAK = "\x1f"
MISSING_WORDS = frozenset(
    [
        "",
        "na",
        "n/a",
        "n.a.",
        "nan",
        "null",
        "<na>",
        "#n/a",
        "#value!",
        "#div/0!",
        "#num!",
        "missing",
    ]
) | frozenset(["-", "--", ".", "?", "\N{EN DASH}", "\N{EM DASH}"])
MISSING_CODES = (-999, -9999, -99999)


def _cell(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^{CELL_BREAK}]) *[-+\u2212]?(?:{pattern}) *(?![^{CELL_BREAK}])")


def _only_decimal(mark: str) -> re.Pattern[str]:
    return _cell(rf"(0?|\d{{4,}}){mark}\d+|\d+{mark}(\d\d?|\d{{4,}}|\d+[eE][-+]?\d+)")


def _only_grouping(mark: str, decimal: str) -> re.Pattern[str]:
    return _cell(rf"\d{{1,3}}({mark}\d{{3}})+({decimal}\d+|{mark}\d{{3}})")


_COMMA_DECIMAL, _POINT_DECIMAL = _only_decimal(","), _only_decimal(r"\.")
_COMMA_GROUPS, _POINT_GROUPS = _only_grouping(",", r"\."), _only_grouping(r"\.", ",")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([.,]\d+)?") for mark in ",."}
_SPACED = re.compile(r"(?<=\d)[ \u00a0\u202f'\u2019](?=\d{3}(\D|$))")


@dataclass(frozen=True)
class NumberFormat:
    """What a comma and a point mean in one file. None: the file leaves ``1,234`` open."""

    comma: str | None = "groups"
    point: str | None = "decimal"
    missing: frozenset[str] = MISSING_WORDS

    @classmethod
    def of(cls, rows: Sequence[str], delimiter: str, options: CohortOptions) -> Self:
        """``rows`` hold cells joined by `CELL_BREAK`."""
        missing = MISSING_WORDS | {code.casefold() for code in options.missing_values}

        def seen(pattern: re.Pattern[str], mark: str) -> bool:
            return any(mark in row and pattern.search(row) for row in rows)

        if options.decimal == "comma" or (not options.decimal and seen(_POINT_GROUPS, ",")):
            return cls("decimal", "groups", missing)
        if options.decimal == "point" or seen(_COMMA_GROUPS, ","):
            return cls("groups", "decimal", missing)
        if seen(_COMMA_DECIMAL, ","):
            return cls("decimal", "decimal" if seen(_POINT_DECIMAL, ".") else None, missing)
        if seen(_POINT_DECIMAL, "."):
            return cls("groups", "decimal", missing)
        return cls("decimal" if delimiter == ";" else None, "decimal", missing)

    def number(self, cell: str) -> float | None:
        """NaN for a missing value, and None for what is no number."""
        text = cell.strip()
        if text.casefold() in self.missing:
            return math.nan
        text = _SPACED.sub("", text.replace("\N{MINUS SIGN}", "-"))
        for mark, meaning in ((",", self.comma), (".", self.point)):
            if meaning != "decimal" and _GROUPED[mark].fullmatch(text):
                if meaning is None:
                    return None
                text = text.replace(mark, "")
        if self.comma == "decimal":
            text = text.replace(",", ".")
        value: float | None = try_float(text, on_fail=None)
        return value

    def numbers(self, cells: Sequence[str]) -> tuple[Array, list[int]]:
        """The cells' values, and the places of those that are no number, whose value is NaN."""
        failed = set()

        def slowly(cell: str) -> float:
            if (value := self.number(cell)) is None:
                failed.add(cell)
                return math.nan
            return value

        if self.point == "decimal" and self.missing == MISSING_WORDS:
            values = try_array(cells, on_fail=slowly)
        else:
            values = try_array([slowly(cell) for cell in cells])
        return values, [i for i, cell in enumerate(cells) if cell in failed] if failed else []

    def tidy(self, cells: Iterable[str]) -> list[str]:
        """One spelling for each value: ``1.0`` and ``01`` become ``1``, and missing is empty."""
        tidied = []
        for cell in cells:
            value = self.number(cell)
            if value is None:
                tidied.append(" ".join(cell.split()))
            elif not math.isfinite(value) or value in MISSING_CODES:
                tidied.append("")
            else:
                tidied.append(repr(value).removesuffix(".0"))
        return tidied
