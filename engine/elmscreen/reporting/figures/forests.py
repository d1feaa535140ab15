"""Held-out figures side by side: of models, sites, subgroups and variations."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from elmscreen.data.tables import rows_of
from elmscreen.evaluation.summary import Summary
from elmscreen.evaluation.verdict import BASELINE_TITLES
from elmscreen.reporting.figures.accuracy import metric_axis
from elmscreen.reporting.figures.charts import Estimate, Forest
from elmscreen.reporting.wording import metric_name, model_name, p_equals, validation_name
from elmscreen.rounding import figure
from elmscreen.running.result import Result

_MOST_ROWS = 50
_VARIABLES = {"motion": "Head motion"}


def _estimate(
    summary: Summary, label: str, value: float | None, interval: Sequence[Any] = (None,)
) -> Estimate:
    if value is None:
        return Estimate(label, text="not estimable")
    text = figure(value, summary["metric"], 1)
    if None in interval:
        return Estimate(label, value, text=text)
    low, high = (figure(end, summary["metric"], 1).rstrip("%") for end in interval)
    return Estimate(label, value, interval, f"{text} ({low} to {high})")


def _of_row(summary: Summary, label: str, row: dict[str, Any]) -> Estimate:
    return _estimate(summary, label, row[summary["metric"]], (row.get("low"), row.get("high")))


def _overall(summary: Summary, label: str) -> list[Estimate]:
    if not (held_out := summary["held_out"]):
        return []
    estimate = _estimate(summary, label, held_out[summary["metric"]], held_out["interval"])
    return [replace(estimate, is_bold=True)]


def _forest(summary: Summary, of_what: str, rows: list[Estimate], more: str = "") -> Forest:
    caption = f"Held-out {metric_name(summary)} {of_what}, with 95% confidence intervals.{more}"
    if len(rows) > _MOST_ROWS:
        caption += f" The first {_MOST_ROWS} of {len(rows):,} rows are shown."
    rows = rows[:_MOST_ROWS]
    axis = metric_axis(summary, [row.interval[0] if row.interval else row.value for row in rows])
    return Forest(caption, axis, rows, summary["chance"])


def model_forest(result: Result) -> Forest | None:
    summary = result.summary
    if not summary.get("baselines"):
        return None
    rows = _overall(summary, model_name(summary)) + [
        _estimate(summary, BASELINE_TITLES.get(name, name), its[summary["metric"]], its["interval"])
        for name, its in summary["baselines"].items()
    ]
    of_what = f"of each model on the same folds of {validation_name(summary)}"
    more = " The first was chosen in advance. ELM: extreme learning machine."
    return _forest(summary, of_what, rows, more)


def site_forest(result: Result) -> Forest | None:
    summary, subgroups = result.summary, rows_of(result.tables.get("subgroups", {}))
    sites = [row for row in subgroups if row["variable"] == "site"] or [
        row | {"subgroup": row["site"], "n": summary["sites"][row["site"]]}
        for row in rows_of(result.tables.get("sites", {}))
    ]
    if len(sites) < 2:
        return None
    rows = [_of_row(summary, f"{row['subgroup']} (n = {row['n']:,})", row) for row in sites]
    return _forest(summary, "within each site", _overall(summary, "All sites") + rows)


def subgroup_forest(result: Result) -> Forest | None:
    summary, rows = result.summary, []
    table = rows_of(result.tables.get("subgroups", {}))
    for variable, of_variable in groupby(table, lambda row: row["variable"]):
        if variable != "site":
            members = list(of_variable)
            p = members[0]["p_differs"]
            title = _VARIABLES.get(variable, variable.capitalize())
            rows.append(Estimate(title, text="" if p is None else p_equals(p), is_bold=True))
            rows += [_of_row(summary, f"{r['subgroup']} (n = {r['n']:,})", r) for r in members]
    more = " Each p is for a difference between subgroups, after Holm's correction."
    rows = rows and _overall(summary, "Everyone") + rows
    return _forest(summary, "within subgroups", rows, more) if rows else None


def variation_forest(result: Result) -> Forest | None:
    summary = result.summary
    rows = [
        replace(
            _of_row(
                summary,
                f"{row['variation']}. {row['description']} (n = {row['n_subjects']:,})",
                row,
            ),
            is_bold=row["main"],
        )
        for row in rows_of(result.tables.get("variations", {}))
    ]
    of_what = "of the main analysis and of each variation on it"
    return _forest(summary, of_what, rows) if rows else None
