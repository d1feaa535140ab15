"""A run's result as the result page and the stand-alone report both show it."""

from base64 import b64encode
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from elmscreen.data.tables import Table
from elmscreen.evaluation.summary import (
    Summary,
)
from elmscreen.reporting.exports import file_names
from elmscreen.reporting.figures import accuracy
from elmscreen.reporting.figures.explorer import MOST_MASKS, explorer
from elmscreen.reporting.figures.style import Figure
from elmscreen.reporting.parts import FURTHER, OVERVIEW, parts_of
from elmscreen.reporting.rendering import STATIC, plotly_js, render
from elmscreen.running.result import PREDICTION, Result

_LEADING = 10
_SCRIPTS = ("api", "save", "plots", "tables", "views", "explorer", "whom")


def _accuracy_plots(summary: Summary, tables: Mapping[str, Table]) -> dict[str, Figure]:
    """A figure for each table that has one."""
    metric, paper = summary["metric"], summary.get("paper_protocol", {})
    charts: dict[str, Callable[[Table], Figure]] = {
        "roc": accuracy.roc_chart,
        "convergence": accuracy.convergence_chart,
        "permutations": lambda table: accuracy.null_chart(
            table, (summary["held_out"] or {})[metric], metric
        ),
        "thresholds": lambda table: accuracy.threshold_chart(table, metric, summary["chance"]),
        "timings": accuracy.timing_chart,
        "prefixes": lambda table: accuracy.subset_chart(table, metric, paper["n_candidates"]),
        "path": lambda table: accuracy.subset_chart(table, metric, paper["n_selected"]),
        "sample_sizes": lambda table: accuracy.sample_size_chart(table, metric),
        "paper_permutations": lambda table: accuracy.null_chart(
            table,
            tables["path"]["elm_test"][paper["n_selected"] - 1],
            metric,
            "Accuracy (optimistic)",
        ),
    }
    plots = {name: chart(tables[name]) for name, chart in charts.items() if name in tables}
    if "optimistic_elm" in tables.get("roc", {}):
        plots["paper_roc"] = accuracy.roc_chart(tables["roc"], "optimistic_")
    return plots


def _leading(result: Result, most: int) -> Table:
    """The best-ranked key features or, with none, the best-ranked."""
    features = result.tables["features"]
    best = np.argsort(features["rank"])
    if result.summary["n_selected"]:
        best = best[np.array(features["selected"])[best]]
    return {name: [column[row] for row in best[:most]] for name, column in features.items()}


def result_view(result: Result, parts: Collection[str], *, subjects: bool) -> dict[str, Any]:
    """What these parts show. Without ``subjects``, nothing in it describes a single subject."""
    summary, tables, plots = result.summary, result.tables, {}
    view: dict[str, Any] = {
        "summary": summary,
        "tables": tables,
        "metric": summary["metric"],
        "subjects": subjects,
        "settings": summary.get("settings"),
    }
    if subjects and summary["metric"] == "r2" and "label" in tables["predictions"]:
        plots["predictions"] = accuracy.prediction_chart(tables["predictions"])
    if summary["method"] == PREDICTION or "manuscript" in parts:
        view["files"] = file_names(result)
    if summary["method"] == PREDICTION:
        return view | {"plots": plots}
    plots |= _accuracy_plots(summary, tables)
    if OVERVIEW in parts:
        view["leading"] = _leading(result, _LEADING)
    if "findings" in parts:
        figures, view["explorer"] = explorer(result)
        plots |= figures
        view["n_masks"] = min(summary["n_rounds"], MOST_MASKS)
    return view | {"plots": plots}


def standalone_report(name: str, result: Result, *, subjects: bool = False) -> bytes:
    """One HTML file that opens offline. An import map holds its scripts."""
    modules = {name: b64encode((STATIC / f"{name}.js").read_bytes()).decode() for name in _SCRIPTS}
    assets = {
        "style": (STATIC / "site.css").read_text("utf-8"),
        "plotly": plotly_js().read_text("utf-8"),
        "imports": {
            f"elmscreen/{name}.js": f"data:text/javascript;base64,{code}"
            for name, code in modules.items()
        },
    }
    parts = {part: title for part, title in parts_of(result.summary).items() if part != FURTHER}
    view = result_view(result, parts, subjects=subjects)
    return render("report.html", name=name, assets=assets, parts=parts, **view).encode()


def notebook_view(result: Result) -> str:
    return render("notebook.html", summary=result.summary, leading=_leading(result, _LEADING))
