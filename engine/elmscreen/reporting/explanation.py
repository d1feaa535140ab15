"""One subject's rows of the table ``explanation``."""

from collections.abc import Mapping, Sequence
from typing import Any

from elmscreen.data.tables import Table


def rows_for(table: Table, subject: str) -> list[dict[str, Any]]:
    rows = (row for row, name in enumerate(table["subject"]) if name == subject)
    return [{name: column[row] for name, column in table.items()} for row in rows]


def in_words(rows: Sequence[Mapping[str, str]]) -> str:
    """For a terminal, from the cells of explanation.csv."""
    groups = [name.removeprefix("mean_") for name in rows[0] if name.startswith("mean_")]
    cells = [["Feature", "Part", "Value", *(f"Mean (SD) of {group}" for group in groups)]]
    for row in rows:
        ranges = (row[f"mean_{g}"] and f"{row[f'mean_{g}']} ({row[f'sd_{g}']})" for g in groups)
        cells.append([row["feature"], row["contribution"], row["value"] or "missing", *ranges])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in cells)
    title = f"{rows[0]['subject']}: the parts of all features add up to {rows[0]['total']}."
    return "\n".join([title, *lines])
