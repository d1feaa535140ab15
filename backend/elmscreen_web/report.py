"""A run's result as the result page and the stand-alone report both show it."""

from typing import Any

from elmscreen import figures
from elmscreen.evaluation.verdict import BASELINE_TITLES
from elmscreen.result import Table, rows_of
from elmscreen_web.rendering import STATIC, plotly_js, render

_MOST_ROWS = 300


def result_view(summary: dict[str, Any], tables: dict[str, Table]) -> dict[str, Any]:
    features = tables["features"]
    order = sorted(range(summary["n_features"]), key=features["rank"].__getitem__)
    best = order[: min(summary["n_selected"], _MOST_ROWS)]
    top = {name: [column[index] for index in best] for name, column in features.items()}
    regions = sorted(
        (row for row in rows_of(tables.get("regions", {})) if row["n_selected"]),
        key=lambda row: (-row["selected_weight"], -row["weight"]),
    )
    plots = {"thresholds": figures.threshold_chart(tables["thresholds"], summary["chance"])}
    if "other_region" in features:
        plots["heatmap"] = figures.weight_heatmap(features, tables["regions"])
    else:
        plots["features"] = figures.ranked_bars(top["feature"], top["weight"], "Weight")
    if regions:
        names, weights = ([row[key] for row in regions] for key in ("region", "selected_weight"))
        plots["regions"] = figures.ranked_bars(names, weights, "Weight of its key features")
    return {
        "summary": summary,
        "tables": tables,
        "key_features": rows_of(top),
        "key_regions": regions[:_MOST_ROWS],
        "rounds": rows_of({name: column[:1000] for name, column in tables["rounds"].items()}),
        "plots": plots,
        "baseline_titles": BASELINE_TITLES,
    }


def standalone_report(name: str, summary: dict[str, Any], tables: dict[str, Table]) -> bytes:
    """One HTML file that opens offline. It holds no subject's id or values."""
    assets = {
        "style": (STATIC / "site.css").read_text("utf-8"),
        "plotly": plotly_js().read_text("utf-8"),
        "script": (STATIC / "plots.js").read_text("utf-8"),
    }
    return render("report.html", name=name, assets=assets, **result_view(summary, tables)).encode()
