"""Plotly figures, for the pages and the stand-alone report alike.

They are plain dictionaries, which saves loading plotly.py; the tests validate them against it.
"""

import html
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from elmscreen.arrays import Array
from elmscreen.cohort import Cohort
from elmscreen.preprocessing import Preprocessor
from elmscreen.result import Table, rows_of

Figure: TypeAlias = dict[str, Any]

# Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#8a929b"
_WEIGHT_SCALE = [[0, "#f7f9fc"], [0.25, "#b9d4ea"], [0.55, "#2f83bf"], [1, "#08204a"]]
_SIGNED_SCALE = [[0, "#2166ac"], [0.5, "#f7f7f7"], [1, "#b2182b"]]
_MOST_BARS = 20
_MOST_CELLS_A_SIDE = 200
_MOST_GROUP_MAPS = 4


def _plain(text: str) -> str:
    """Plotly reads some HTML in labels; users' names must stay text."""
    return html.escape(text, quote=False)


def _rounded(values: Array) -> list[Any]:
    """Nested lists with four significant digits of the largest value, and None for NaN."""
    largest = float(np.fmax.reduce(np.abs(values), axis=None, initial=1e-12))
    rounded = values.astype(float).round(3 - int(np.floor(np.log10(largest))))
    cells: list[Any] = np.where(np.isnan(values), np.array(None), rounded).tolist()
    return cells


def _figure(data: list[dict[str, Any]], **layout: Any) -> Figure:
    return {"data": data, "layout": {"margin": {"t": 10, "r": 10, "b": 10, "l": 10}, **layout}}


def _matrix_figure(names: Sequence[str], z: list[Any], value: str, **trace: Any) -> Figure:
    labels = [_plain(name) for name in names]
    axis = {"type": "category", "automargin": True, "showgrid": False, "tickfont": {"size": 9}}
    axis["constrain"] = "domain"
    heatmap = {
        "type": "heatmap",
        "x": labels,
        "y": labels,
        "z": z,
        "hoverongaps": False,
        "hovertemplate": f"%{{y}} \N{EN DASH} %{{x}}<br>{value} %{{z}}<extra></extra>",
        "colorbar": {"thickness": 10, "len": 0.6, "outlinewidth": 0},
        **trace,
    }
    return _figure(
        [heatmap], xaxis=axis, yaxis=axis | {"autorange": "reversed", "scaleanchor": "x"}
    )


def weight_heatmap(features: Table, regions: Table) -> Figure:
    """The connectome of weights: the paper's Figure 2D."""
    columns = zip(features["region"], features["other_region"], features["weight"], strict=True)
    edges = [edge for edge in columns if edge[1] is not None]
    used = {name for edge in edges for name in edge[:2]}
    names = [name for name in regions["region"] if name in used]
    place = {name: index for index, name in enumerate(names)}
    z: list[list[int | None]] = [[None] * len(names) for _ in names]
    for a, b, weight in edges:
        z[place[a]][place[b]] = z[place[b]][place[a]] = weight
    return _matrix_figure(names, z, "weight", colorscale=_WEIGHT_SCALE, zmin=0)


def threshold_chart(thresholds: Table, chance: float) -> Figure:
    """Balanced accuracy against the number of features kept: the paper's Table 3."""
    rows = rows_of(thresholds)
    levels = [row for row in rows if not row["chosen_in_advance"]]

    def trace(own: list[dict[str, Any]], column: str, **style: Any) -> dict[str, Any]:
        return {
            "type": "scatter",
            "x": [row["n_features"] for row in own],
            "y": [row[column] for row in own],
            "customdata": [row["min_weight"] for row in own],
            "hovertemplate": "%{y:.1%} on %{x:,} features, weight %{customdata}+<extra></extra>",
            **style,
        }

    band = {"mode": "lines", "line": {"width": 0}, "showlegend": False, "hovertemplate": None}
    band["hoverinfo"] = "skip"
    data = [
        trace(levels, "held_out_high", **band),
        trace(levels, "held_out_low", **band, fill="tonexty", fillcolor="rgba(0,114,178,0.15)"),
        trace(levels, "held_out", name="Held out", mode="lines+markers", line={"color": BLUE}),
        trace(
            levels,
            "optimistic_test",
            name="Paper's protocol (optimistic)",
            mode="lines+markers",
            line={"color": ORANGE, "dash": "dot"},
        ),
        trace(
            [row for row in rows if row["chosen_in_advance"]],
            "held_out",
            name="Chosen in advance",
            mode="markers",
            marker={"color": BLUE, "size": 16, "symbol": "diamond-open", "line": {"width": 2}},
        ),
    ]
    guess = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": chance, "y1": chance}
    guess |= {"line": {"color": GREY, "dash": "dash", "width": 1}}
    guess |= {"label": {"text": "chance", "textposition": "start", "yanchor": "bottom"}}
    return _figure(
        data,
        xaxis={"type": "log", "title": {"text": "Features kept"}, "automargin": True, "dtick": 1},
        yaxis={"tickformat": ".0%", "title": {"text": "Balanced accuracy"}, "automargin": True},
        shapes=[guess],
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
    )


def ranked_bars(names: Sequence[str], values: Sequence[float], title: str) -> Figure:
    """``names`` come best first."""
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": list(values[:_MOST_BARS]),
        "y": [_plain(name) for name in names[:_MOST_BARS]],
        "marker": {"color": BLUE},
        "hovertemplate": "%{y}: %{x}<extra></extra>",
    }
    return _figure(
        [bars],
        xaxis={"title": {"text": title}, "automargin": True},
        yaxis={"type": "category", "autorange": "reversed", "automargin": True, "dtick": 1},
    )


def _mean(X: Array) -> Array:
    mean: Array = np.ma.masked_invalid(X).mean(axis=0).filled(np.nan)
    return mean


def group_mean_figures(cohort: Cohort, members: Mapping[str, Array]) -> list[dict[str, Any]]:
    """Titled heatmaps: each group's mean matrix, and the other features' standardised means."""
    ends = cohort.feature_regions
    is_edge = np.zeros(len(cohort.features), bool) if ends is None else ends[:, 1] >= 0
    figures = []
    if ends is not None and is_edge.any():
        regions = np.unique(ends[is_edge])
        step = -(-regions.size // _MOST_CELLS_A_SIDE)
        shown = np.flatnonzero(is_edge & np.isin(ends, regions[::step]).all(axis=1))
        a, b = np.searchsorted(regions[::step], ends[shown]).T
        names = [cohort.regions[index].name for index in regions[::step]]
        groups = list(members.items())[:_MOST_GROUP_MAPS]
        means = {f"Mean of {name}": _mean(cohort.X[np.ix_(rows, shown)]) for name, rows in groups}
        limits = [np.fmax.reduce(np.abs(list(means.values())), axis=None, initial=0)] * len(means)
        if len(members) == 2:
            first, second = means.values()
            means[" less ".join(members)] = first - second
            limits.append(np.fmax.reduce(np.abs(first - second), initial=0))
        for (title, values), limit in zip(means.items(), map(float, limits), strict=True):
            matrix = np.full((len(names), len(names)), np.nan)
            matrix[a, b] = matrix[b, a] = values
            figure = _matrix_figure(
                names, _rounded(matrix), "mean", colorscale=_SIGNED_SCALE, zmin=-limit, zmax=limit
            )
            for axis in ("xaxis", "yaxis"):
                figure["layout"][axis] = figure["layout"][axis] | {"visible": False}
            every = f" (one region in {step})" if step > 1 else ""
            figures.append({"title": title + every, "figure": figure, "wide": False})
    if (others := np.flatnonzero(~is_edge)).size and len(members) > 1:
        step = -(-others.size // (2 * _MOST_CELLS_A_SIDE))
        X = cohort.X[:, others[::step]]
        X = Preprocessor.fit(X, standardise=True).transform(X)
        heatmap = {
            "type": "heatmap",
            "x": [_plain(cohort.features[index]) for index in others[::step]],
            "y": [_plain(name) for name in members],
            "z": _rounded(np.array([X[rows].mean(axis=0) for rows in members.values()])),
            "colorscale": _SIGNED_SCALE,
            "zmid": 0,
            "colorbar": {"thickness": 10, "outlinewidth": 0},
            "hovertemplate": "%{x}<br>%{y}: %{z} SD<extra></extra>",
        }
        xaxis = {"type": "category", "showticklabels": False, "showgrid": False}
        figure = _figure([heatmap], xaxis=xaxis, yaxis={"type": "category", "automargin": True})
        every = f" (one feature in {step})" if step > 1 else ""
        title = f"Group means of each feature, in standard deviations{every}"
        figures.append({"title": title, "figure": figure, "wide": True})
    return figures
