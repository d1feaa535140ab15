"""A run's result as the result page and the stand-alone report both show it."""

from typing import Any

from elmscreen.figures import accuracy, weights
from elmscreen.figures.style import Figure
from elmscreen.result import PREDICTION, Table, rows_of
from elmscreen_web.rendering import STATIC, plotly_js, render

_MOST_ROWS = 300


def _accuracy_plots(summary: dict[str, Any], tables: dict[str, Table]) -> dict[str, Figure]:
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


def result_view(summary: dict[str, Any], tables: dict[str, Table]) -> dict[str, Any]:
    view = {"summary": summary, "tables": tables, "metric": summary["metric"], "plots": {}}
    if summary["method"] == PREDICTION:
        return view
    features = tables["features"]
    order = sorted(range(summary["n_features"]), key=features["rank"].__getitem__)
    best = order[: min(summary["n_selected"], _MOST_ROWS)]
    top = {name: [column[index] for index in best] for name, column in features.items()}
    regions = sorted(
        (row for row in rows_of(tables.get("regions", {})) if row["n_selected"]),
        key=lambda row: (-row["selected_weight"], -row["weight"]),
    )
    plots = _accuracy_plots(summary, tables)
    if "other_region" in features:
        plots["heatmap"] = weights.weight_heatmap(features, tables["regions"])
    else:
        plots["features"] = weights.ranked_bars(top["feature"], top["weight"], "Weight")
    if regions:
        names, sums = ([row[key] for row in regions] for key in ("region", "selected_weight"))
        plots["regions"] = weights.ranked_bars(names, sums, "Weight of its key features")
    return view | {
        "key_features": rows_of(top),
        "key_regions": regions[:_MOST_ROWS],
        "plots": plots,
    }


def standalone_report(name: str, summary: dict[str, Any], tables: dict[str, Table]) -> bytes:
    """One HTML file that opens offline. It holds no subject's id or values."""
    assets = {
        "style": (STATIC / "site.css").read_text("utf-8"),
        "plotly": plotly_js().read_text("utf-8"),
        "script": (STATIC / "plots.js").read_text("utf-8"),
    }
    tables = {name: table for name, table in tables.items() if name != "predictions"}
    return render("report.html", name=name, assets=assets, **result_view(summary, tables)).encode()
