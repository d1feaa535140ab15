"""The groups' values: their means for the review of a cohort, and one feature's in full."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.cohort import Cohort
from elmscreen.inference.regression import ratio
from elmscreen.preprocessing.gaps import centred
from elmscreen.reporting.figures.style import (
    BLUE,
    ORANGE,
    SIGNED_SCALE,
    Figure,
    figure_of,
    matrix_figure,
    plain,
    rounded,
)

_MOST_CELLS_A_SIDE = 200
_MOST_GROUP_MAPS = 4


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
            figure = matrix_figure(
                names, rounded(matrix), "mean", colorscale=SIGNED_SCALE, zmin=-limit, zmax=limit
            )
            for axis in ("xaxis", "yaxis"):
                figure["layout"][axis] = figure["layout"][axis] | {"visible": False}
            every = f" (one region in {step})" if step > 1 else ""
            figures.append({"title": title + every, "figure": figure, "wide": False})
    if (others := np.flatnonzero(~is_edge)).size and len(members) > 1:
        step = -(-others.size // (2 * _MOST_CELLS_A_SIDE))
        X = cohort.X[:, others[::step]]
        X, varies = centred(X), np.fmax.reduce(X) > np.fmin.reduce(X)
        X = ratio(X, X.std(axis=0) * varies)
        heatmap = {
            "type": "heatmap",
            "x": [plain(cohort.features[index]) for index in others[::step]],
            "y": [plain(name) for name in members],
            "z": rounded(np.array([X[rows].mean(axis=0) for rows in members.values()])),
            "colorscale": SIGNED_SCALE,
            "zmid": 0,
            "colorbar": {"thickness": 10, "outlinewidth": 0},
            "hovertemplate": "%{x}<br>%{y}: %{z} SD<extra></extra>",
        }
        xaxis = {"type": "category", "showticklabels": False, "showgrid": False}
        figure = figure_of([heatmap], xaxis=xaxis, yaxis={"type": "category", "automargin": True})
        every = f" (one feature in {step})" if step > 1 else ""
        title = f"Group means of each feature, in standard deviations{every}"
        figures.append({"title": title, "figure": figure, "wide": True})
    return figures


def values_by_group(cohort: Cohort, features: Array, title: str) -> Figure:
    """Each subject's mean of these features, as read: by group, or against a score."""
    cohort = cohort.labelled()
    values, labels = _mean(cohort.X[:, features].T), np.asarray(cohort.y)
    names, yaxis = (
        np.array(list(map(plain, cohort.subjects))),
        {"title": {"text": plain(title)}, "automargin": True},
    )
    style = {"marker": {"color": BLUE, "size": 5, "opacity": 0.6}, "showlegend": False}
    style["hovertemplate"] = "%{text}: %{y}<extra></extra>"
    if cohort.continuous:
        points = {
            "type": "scatter",
            "mode": "markers",
            "x": labels.tolist(),
            "y": rounded(values),
            "text": names.tolist(),
        }
        xaxis = {
            "title": {"text": plain(cohort.columns.get("label_column", ""))},
            "automargin": True,
        }
        return figure_of([points | style], xaxis=xaxis, yaxis=yaxis)
    boxes = [
        {
            "type": "box",
            "name": plain(label),
            "y": rounded(values[labels == label]),
            "text": names[labels == label].tolist(),
        }
        | {
            "boxpoints": "all",
            "pointpos": 0,
            "jitter": 0.6,
            "fillcolor": "rgba(0,0,0,0)",
            "hoveron": "points",
            **style,
        }
        | {"line": {"color": ORANGE if label == cohort.positive else BLUE}}
        for label in np.unique(labels).tolist()
    ]
    return figure_of(boxes, xaxis={"type": "category", "automargin": True}, yaxis=yaxis)
