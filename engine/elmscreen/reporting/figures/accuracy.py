"""How well the models do: against features, subjects and permutations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from fastnumbers import try_float

from elmscreen.data.tables import Table, rows_of
from elmscreen.reporting.figures.style import BLUE, GREEN, GREY, ORANGE, Figure, figure_of

MODELS = {"elm": "ELM", "svm_linear": "Linear SVM", "svm_rbf": "RBF SVM"}
METRICS = {"balanced_accuracy": "Balanced accuracy", "r2": "R²"}
_COLOURS = dict(zip(MODELS, (BLUE, ORANGE, GREEN), strict=True))
_SYMBOLS = dict(zip(MODELS, ("circle", "square", "triangle-up"), strict=True))


def _axis(title: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": title}, "automargin": True, **more}


def _count_axis(title: str, counts: Sequence[int]) -> dict[str, Any]:
    if max(counts) > 10 * min(counts) and max(counts) > 60:
        steps = (1, 2, 5) if max(counts) < 2000 else (1,)
        ticks = [step * 10**power for power in range(7) for step in steps]
        return _axis(title, type="log", tickvals=ticks, ticktext=[f"{n:,}" for n in ticks])
    return _axis(title, dtick=1 if max(counts) < 10 else None)


def _metric_axis(metric: str, title: str = "") -> dict[str, Any]:
    if metric == "r2":
        return _axis(METRICS[metric], hoverformat=".2f", autorangeoptions={"clipmin": -1})
    return _axis(title or METRICS[metric], tickformat=".0%", hoverformat=".1%")


def _rule(label: str, *, x: float | None = None, y: float | None = None) -> dict[str, Any]:
    """A dashed line across the whole plot."""
    along, at, value = ("x", "y", y) if x is None else ("y", "x", x)
    return {
        "type": "line",
        f"{along}ref": "paper",
        f"{along}0": 0,
        f"{along}1": 1,
        f"{at}0": value,
        f"{at}1": value,
        "line": {"color": GREY, "dash": "dash", "width": 1.5},
        "label": {"text": label, "textposition": "end", "yanchor": "bottom", "xanchor": "right"},
    }


def _line(
    x: Sequence[float], y: Sequence[float | None], name: str, model: str, dash: str = "solid"
) -> dict[str, Any]:
    return {
        "type": "scatter",
        "x": x,
        "y": y,
        "name": name,
        "mode": "lines+markers" if len(x) <= 30 else "lines",
        "line": {"color": _COLOURS[model], "dash": dash},
        "marker": {"symbol": _SYMBOLS[model]},
        "connectgaps": True,
    }


def _chart(data: list[dict[str, Any]], x: dict[str, Any], y: dict[str, Any], *rules: Any) -> Figure:
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom", "traceorder": "normal"}
    return figure_of(data, xaxis=x, yaxis=y, shapes=list(rules), legend=legend)


def _model_lines(
    table: Table, x: str, column: str, name: str = "{}", dash: str = "solid"
) -> list[dict[str, Any]]:
    """A line for each model that has the ``column``, in which {} stands for the model."""
    return [
        _line(table[x], table[column.format(model)], name.format(title), model, dash)
        for model, title in MODELS.items()
        if column.format(model) in table
    ]


def threshold_chart(thresholds: Table, metric: str, chance: float) -> Figure:
    """Against the number of features kept: the first paper's Table 3."""
    rows = rows_of(thresholds)
    levels = [row for row in rows if not row["chosen_in_advance"]]

    def trace(shown: list[dict[str, Any]], column: str, name: str, **style: Any) -> dict[str, Any]:
        x, y, weights = (
            [row[key] for row in shown] for key in ("n_features", column, "min_weight")
        )
        hover = "%{y} on %{x:,} features, weight %{customdata}+<extra></extra>"
        return _line(x, y, name, "elm") | {"customdata": weights, "hovertemplate": hover, **style}

    band = {"mode": "lines", "line": {"width": 0}, "showlegend": False, "hovertemplate": None}
    band["hoverinfo"] = "skip"
    data = [
        trace(levels, "held_out_high", "", **band),
        trace(levels, "held_out_low", "", **band, fill="tonexty", fillcolor="rgba(0,114,178,0.15)"),
        trace(levels, "held_out", "Held out"),
        trace(
            levels,
            "optimistic_test",
            "Paper's protocol (optimistic)",
            line={"color": ORANGE, "dash": "dot"},
        ),
        trace(
            [row for row in rows if row["chosen_in_advance"]],
            "held_out",
            "Chosen in advance",
            mode="markers",
            marker={"color": BLUE, "size": 16, "symbol": "diamond-open", "line": {"width": 2}},
        ),
    ]
    x = _count_axis("Features kept", thresholds["n_features"])
    shown = _rule("shown", x=max(thresholds["n_features"]))
    figure = _chart(data, x, _metric_axis(metric), _rule("chance", y=chance), shown)
    figure["layout"]["meta"] = {"view": "thresholds"}
    return figure


def subset_chart(table: Table, metric: str, chosen: int) -> Figure:
    """Along the ranking or the path: the second paper's Figures 2 and 4."""
    data = _model_lines(table, "n_features", "{}_test")
    data += _model_lines(table, "n_features", "{}_training", "{}, training", "dot")
    x, y = (
        _count_axis("Features", table["n_features"]),
        _metric_axis(metric, "Accuracy (optimistic)"),
    )
    return _chart(data, x, y, _rule("chosen", x=chosen))


def timing_chart(timings: Table) -> Figure:
    """The second paper's Figure 3."""
    x = _count_axis("Features", timings["n_features"])
    y = _axis("Seconds", type="log", dtick=1, hoverformat=".2g", exponentformat="power")
    return _chart(_model_lines(timings, "n_features", "{}_seconds"), x, y)


def sample_size_chart(table: Table, metric: str) -> Figure:
    """The second paper's Figure 7."""
    data = [_line(table["n_people"], table["held_out"], "ELM, held out", "elm")]
    data += _model_lines(table, "n_people", "{}_test", "{}, optimistic", "dot")
    return _chart(data, _count_axis("People", table["n_people"]), _metric_axis(metric, "Accuracy"))


def roc_chart(roc: Table, prefix: str = "") -> Figure:
    guess = {"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1}
    guess |= {"line": {"color": GREY, "dash": "dash", "width": 1}}
    share = {"range": [-0.02, 1.02], "tickformat": ".0%", "zeroline": False}
    x, y = _axis("False positive rate", **share), _axis("True positive rate", **share)
    return _chart(_model_lines(roc, "false_positive_rate", prefix + "{}"), x, y, guess)


def null_chart(table: Table, observed: float, metric: str, title: str = "") -> Figure:
    """A table of single permutations, or of bins (the second paper's Figure 6)."""
    bars: dict[str, Any] = {"type": "histogram", "x": table.get(metric), "nbinsx": 20}
    if "count" in table:
        width = float(np.diff(table["at_least"]).min(initial=0.05))
        bars = {"type": "bar", "x": table["at_least"], "y": table["count"], "width": width}
    bars |= {"marker": {"color": BLUE}, "hovertemplate": "%{x}: %{y}<extra></extra>"}
    x = _metric_axis(metric, title) | {"autorangeoptions": {"include": observed + 0.02}}
    return _chart([bars], x, _axis("Permutations"), _rule("real labels", x=observed))


def convergence_chart(curve: Table) -> Figure:
    data = [
        _line(curve["n_rounds"], curve["correlation"], "Correlation of the weights", "elm"),
        _line(curve["n_rounds"], curve["overlap"], "Screened features in common", "svm_linear"),
    ]
    y = _axis("Agreement", range=[0, 1.03], hoverformat=".2f")
    return _chart(data, _count_axis("Rounds in each set", curve["n_rounds"]), y)


def prediction_chart(predictions: Table) -> Figure:
    """A score's predictions against its true values."""
    known = [
        row
        for row in rows_of(predictions, 5000)
        if try_float(row["label"], on_fail=None) is not None
    ]
    x, y = [float(row["label"]) for row in known], [row["prediction"] for row in known]
    points = _line(x, y, "", "elm") | {"mode": "markers", "opacity": 0.6, "showlegend": False}
    low, high = min(x, default=0), max(x, default=0)
    perfect = {
        "type": "line",
        "x0": low,
        "y0": low,
        "x1": high,
        "y1": high,
        "line": {"color": GREY, "dash": "dash"},
    }
    return _chart([points], _axis("True value"), _axis("Prediction"), perfect)
