"""Who is in a cohort, for the terminal: the flow, and the participants' table."""

from collections.abc import Sequence
from typing import TextIO

from elmscreen.data.cohort import Cohort
from elmscreen.data.flow import flow_table
from elmscreen.data.imbalance import imbalance_advice
from elmscreen.data.participants import GROUP, participants_table
from elmscreen.data.tables import Table, rows_of
from elmscreen.rounding import p_text
from elmscreen_cli.terminal import print_problems, say


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)])
        for row in rows
    )
    return "\n" + "\n".join(line.rstrip() for line in lines)


def _flow(table: Table) -> str:
    groups = [name for name in table if name.startswith("left_")]
    rows = [["Step", "Removed", "Left", *(name.removeprefix("left_") for name in groups)]]
    rows += [
        [row["step"], *(f"{row[name]:,}" for name in ("n_removed", "n_left", *groups))]
        for row in rows_of(table)
    ]
    return _aligned(rows)


def _participants(table: Table, site: str | None) -> str:
    """Without the count of each site, which participants.csv has."""
    groups = [name for name in table if name.startswith(GROUP)]
    differences = {n: t for n, t in (("smd_before", "SMD before"), ("smd", "SMD")) if n in table}
    rows = [["", *(name.removeprefix(GROUP) for name in groups), "p", *differences.values()]]
    for row in rows_of(table):
        if not (row["level"] and row["characteristic"] == site):
            rows.append(
                [
                    f"  {row['level']}" if row["level"] else row["characteristic"],
                    *(row[name] for name in groups),
                    "" if row["p_value"] is None else p_text(row["p_value"]),
                    *("" if row[name] is None else f"{row[name]:z.2f}" for name in differences),
                ]
            )
    return _aligned(rows)


def print_design(cohort: Cohort, file: TextIO | None = None) -> None:
    """Each table only if it says more than how many subjects there are."""
    flow, participants = flow_table(cohort), participants_table(cohort)
    if len(flow["step"]) > 1:
        say(_flow(flow), file)
    if len(participants.get("level", [])) > 1:
        say(_participants(participants, cohort.columns.get("site_column")) + "\n", file)
    print_problems(imbalance_advice(cohort, participants), file)
