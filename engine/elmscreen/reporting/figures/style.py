"""Colours, and the parts that figures share."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np

from elmscreen.arrays import Array

type Figure = dict[str, Any]

# Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#8a929b"
CATEGORIES = [BLUE, ORANGE, GREEN, "#cc79a7", "#e69f00", "#56b4e9"]
# The page's style sheet gives these their values, for light and for dark.
SOFT, CARD, PAGE = (f"var(--{name})" for name in ("soft", "card", "page"))
WEIGHT_STEPS = [f"var(--weight-{step})" for step in range(1, 6)]
WEIGHT_SCALE = [[step / 4, colour] for step, colour in enumerate(WEIGHT_STEPS)]
SIGNED_SCALE = [[0, "#2166ac"], [0.5, "#f7f7f7"], [1, "#b2182b"]]


def plain(text: str) -> str:
    """Plotly reads some HTML in labels; users' names must stay text."""
    return html.escape(text, quote=False)


def rounded(values: Array) -> list[Any]:
    """Nested lists with four significant digits of the largest value, and None for NaN."""
    largest = float(np.fmax.reduce(np.abs(values), axis=None, initial=1e-12))
    short = values.astype(float).round(3 - int(np.floor(np.log10(largest))))
    cells: list[Any] = np.where(np.isnan(values), np.array(None), short).tolist()
    return cells


def figure_of(data: list[dict[str, Any]], **layout: Any) -> Figure:
    return {"data": data, "layout": {"margin": {"t": 10, "r": 10, "b": 10, "l": 10}, **layout}}


def matrix_figure(names: Sequence[str], z: list[Any], value: str, **trace: Any) -> Figure:
    labels = [plain(name) for name in names]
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
    return figure_of(
        [heatmap], xaxis=axis, yaxis=axis | {"autorange": "reversed", "scaleanchor": "x"}
    )
