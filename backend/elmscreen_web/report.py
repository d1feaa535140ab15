"""A run's result as the result page and the stand-alone report both show it."""

import re
from collections.abc import Mapping
from typing import Any

from elmscreen.reporting.figures import accuracy
from elmscreen.reporting.figures.explorer import MOST_MASKS, explorer
from elmscreen.reporting.figures.style import Figure
from elmscreen.reporting.methods_text import methods_text
from elmscreen.running.result import PREDICTION, Result, Table
from elmscreen_web.rendering import STATIC, plotly_js, render

# In an order in which each needs only the earlier ones.
_SCRIPTS = ("api", "save", "plots", "tables", "views", "explorer")


def _accuracy_plots(summary: dict[str, Any], tables: Mapping[str, Table]) -> dict[str, Figure]:
    metric, paper, plots = summary["metric"], summary["paper_protocol"], {}
    if "roc" in tables:
        plots["roc"] = accuracy.roc_chart(tables["roc"])
    if "convergence" in tables:
        plots["convergence"] = accuracy.convergence_chart(tables["convergence"])
    if "permutations" in tables:
        observed = summary["held_out"][metric]
        plots["permutations"] = accuracy.null_chart(tables["permutations"], observed, metric)
    if summary["method"] == "kfs":
        chart = accuracy.threshold_chart(tables["thresholds"], metric, summary["chance"])
        return plots | {"thresholds": chart}
    if "roc" in tables:
        plots["paper_roc"] = accuracy.roc_chart(tables["roc"], "optimistic_")
    if "timings" in tables:
        plots["timings"] = accuracy.timing_chart(tables["timings"])
    observed = tables["path"]["elm_test"][paper["n_selected"] - 1]
    return plots | {
        "prefixes": accuracy.subset_chart(tables["prefixes"], metric, paper["n_candidates"]),
        "path": accuracy.subset_chart(tables["path"], metric, paper["n_selected"]),
        "sample_sizes": accuracy.sample_size_chart(tables["sample_sizes"], metric),
        "paper_permutations": accuracy.null_chart(
            tables["paper_permutations"], observed, metric, "Accuracy (optimistic)"
        ),
    }


def result_view(result: Result, *, subjects: bool = False) -> dict[str, Any]:
    """Without ``subjects``, nothing in it names or describes a single subject."""
    summary, tables, plots = result.summary, result.tables, {}
    view = {"summary": summary, "tables": tables, "metric": summary["metric"], "subjects": subjects}
    if subjects and summary["metric"] == "r2" and "label" in tables["predictions"]:
        plots["predictions"] = accuracy.prediction_chart(tables["predictions"])
    if summary["method"] != PREDICTION:
        figures, view["explorer"] = explorer(result)
        plots |= figures | _accuracy_plots(summary, tables)
        features, n_named = tables["features"], min(3, summary["n_selected"])
        view["leading"] = [
            features["feature"][features["rank"].index(n + 1)] for n in range(n_named)
        ]
        view |= {"methods": methods_text(summary), "n_masks": min(summary["n_rounds"], MOST_MASKS)}
    return view | {"plots": plots}


def standalone_report(name: str, result: Result, *, subjects: bool = False) -> bytes:
    """One HTML file that opens offline."""
    script = "\n".join((STATIC / f"{module}.js").read_text("utf-8") for module in _SCRIPTS)
    assets = {
        "style": (STATIC / "site.css").read_text("utf-8"),
        "plotly": plotly_js().read_text("utf-8"),
        "script": re.sub(r"^import .*$", "", script, flags=re.MULTILINE),
    }
    return render(
        "report.html", name=name, assets=assets, **result_view(result, subjects=subjects)
    ).encode()
