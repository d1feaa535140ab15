"""A grid's result in words, for the page, the command and a manuscript."""

from collections.abc import Mapping

from elmscreen.data.tables import Table, rows_of
from elmscreen.evaluation.summary import Summary
from elmscreen.inference.results import ALPHA
from elmscreen.problems import counted, listing
from elmscreen.rounding import figure
from elmscreen.running.result import Result


def _accuracy(summary: Summary, table: Table) -> list[str]:
    metric, (main, *rows) = summary["metric"], rows_of(table)
    name = "R\N{SUPERSCRIPT TWO}" if metric == "r2" else "balanced accuracy"
    low, high = (figure(end(row[metric] for row in rows), metric) for end in (min, max))
    spread = low if low == high else f"from {low} to {high}"
    said = [
        f"Held-out {name} was {figure(main[metric], metric)} in the main analysis, and"
        f" {spread} in its {counted(len(rows), 'variation')}."
    ]
    tested = [row for row in rows if row["p_holm"] is not None]
    for word, sign in (("lower", -1), ("higher", 1)):
        apart = [
            r["variation"] for r in tested if r["p_holm"] <= ALPHA and sign * r["difference"] > 0
        ]
        if apart:
            said.append(
                f"Among the same people, it was {word} beyond chance in"
                f" variation{'s' * (len(apart) > 1)} {listing(apart, len(apart))}."
            )
    if tested and len(said) == 1:
        said.append("No variation differed from the main analysis beyond chance.")
    if untested := [row["variation"] for row in rows if row["difference"] is None]:
        said.append(f"No paired test was possible for number {listing(untested, len(untested))}.")
    return said


def _findings(table: Table) -> str:
    if not table["kind"]:
        return "The main analysis had no significant finding to follow through the variations."
    parts = []
    for kind in dict.fromkeys(table["kind"]):
        held = [
            holds
            for of, holds in zip(table["kind"], table["holds_in_all"], strict=True)
            if of == kind
        ]
        parts.append(
            f"{sum(held):,} of {counted(len(held), 'network block' if kind == 'network' else kind)}"
        )
    return f"Of the main analysis's findings, these held in every variation: {', '.join(parts)}."


def in_sentences(summary: Summary, tables: Mapping[str, Table]) -> list[str]:
    """None for a run without variations."""
    if "variations" not in tables:
        return []
    return [*_accuracy(summary, tables["variations"]), _findings(tables["variation_findings"])]


def sentences(result: Result) -> list[str]:
    return in_sentences(result.summary, result.tables)
