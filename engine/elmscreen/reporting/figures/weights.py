"""The figures that the weight threshold drives.

Their geometry and style are settled here. The page's script only puts in the features that are
shown, as ``layout.meta`` and each trace's ``meta`` ask.
"""

import json
import re
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from elmscreen.reporting.figures.style import (
    BLUE,
    CARD,
    GREY,
    ORANGE,
    PAGE,
    SOFT,
    WEIGHT_SCALE,
    WEIGHT_STEPS,
    Figure,
    figure_of,
    matrix_figure,
    plain,
)

Regions = list[dict[str, Any]]
"""Rows of the table of regions, each with its row number as ``index``."""

_NO_AXIS = {"visible": False}
_LEFT = re.compile(r"(^|[-_. ])(l|lh|left)($|[-_. ])", re.IGNORECASE)


@cache
def _brain() -> dict[str, Any]:
    shapes: dict[str, Any] = json.loads(
        (files("elmscreen.reporting.figures") / "brain.json").read_text()
    )
    return shapes


def _joined(lines: list[Any], shift: float = 0) -> dict[str, list[float | None]]:
    """Several (x, y) lines as one trace's, with gaps between."""
    return {
        "x": [value for x, _ in lines for value in [*(round(at + shift, 1) for at in x), None]],
        "y": [value for _, y in lines for value in [*y, None]],
    }


def _static(**trace: Any) -> dict[str, Any]:
    return {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "showlegend": False, **trace}


def _picture(
    data: list[dict[str, Any]], meta: dict[str, Any], reach: float = 0, **more: Any
) -> Figure:
    axis = _NO_AXIS | ({"range": [-reach, reach], "constrain": "domain"} if reach else {})
    legend = {"orientation": "h", "y": 0, "yanchor": "top", "x": 0.5, "xanchor": "center"}
    return figure_of(
        data, meta=meta, xaxis=axis, yaxis=axis | {"scaleanchor": "x"}, legend=legend, **more
    )


def by_lobe(regions: Regions) -> Regions:
    return sorted(regions, key=lambda region: (not region["lobe"], region["lobe"]))


def heatmap(regions: Regions) -> Figure:
    """The connectome of weights: the first paper's Figure 2."""
    figure = matrix_figure([], [], "weight", colorscale=WEIGHT_SCALE, zmin=0)
    orders = {"atlas": regions, "lobe": by_lobe(regions)}
    meta = {"view": "matrix"} | {
        name: [r["index"] for r in order] for name, order in orders.items()
    }
    figure["layout"] |= {"meta": meta, "plot_bgcolor": PAGE}
    return figure


def lobe_summary(lobes: list[str], measures: list[str]) -> Figure:
    """Lobe by lobe or, with ``measures``, lobe by measure: means over each cell's features."""
    figure = matrix_figure(
        lobes,
        [],
        "mean weight",
        colorscale=WEIGHT_SCALE,
        zmin=0,
        texttemplate="%{z:.2~r}",
        xgap=2,
        ygap=2,
    )
    figure["data"][0] |= {"x": list(map(plain, measures or lobes)), "showscale": False}
    axis = {"type": "category", "automargin": True, "showgrid": False}
    meta = {"view": "lobes", "lobes": lobes, "measures": measures}
    figure["layout"] |= {
        "meta": meta,
        "xaxis": axis,
        "yaxis": axis | {"autorange": "reversed"},
        "plot_bgcolor": PAGE,
    }
    return figure


def bars(of: str) -> Figure:
    """``of`` is ``features`` or ``regions``."""
    trace = {
        "type": "bar",
        "orientation": "h",
        "marker": {"color": BLUE},
        "hovertemplate": "%{y}: %{x}<extra></extra>",
    }
    return figure_of(
        [trace],
        meta={"view": "bars", "of": of},
        xaxis={
            "title": {"text": "Weight" if of == "features" else "Mean weight of its features"},
            "automargin": True,
        },
        yaxis={
            "type": "category",
            "autorange": "reversed",
            "automargin": True,
            "dtick": 1,
            "ticksuffix": " ",
        },
    )


def _network(kind: str, directions: list[str], widths: tuple[float, ...]) -> list[dict[str, Any]]:
    """Lines for each direction and band of weights, their midpoints to point at, and the nodes."""
    colours = (ORANGE, BLUE) if len(directions) == 2 else (BLUE,)
    lines = [
        _static(
            type=kind, name=plain(name), legendgroup=str(side), showlegend=band == 1 and bool(name)
        )
        | {"line": {"color": colour, "width": width}, "opacity": 0.45 + 0.22 * band}
        | {"meta": {"role": "edges", "side": side, "band": band}}
        for band, width in enumerate(widths)
        for side, (name, colour) in enumerate(zip(directions, colours, strict=True))
    ]
    points = {
        "type": kind,
        "mode": "markers",
        "showlegend": False,
        "hovertemplate": "%{text}<extra></extra>",
    }
    return [
        *lines,
        points | {"meta": {"role": "midpoints"}, "marker": {"size": 6, "color": "rgba(0,0,0,0)"}},
        points
        | {
            "meta": {"role": "nodes"},
            "marker": {"color": SOFT, "opacity": 1, "line": {"color": CARD, "width": 0.5}},
        },
    ]


def connectogram(regions: Regions, directions: list[str]) -> Figure:
    """The left hemisphere on the left, and the lobes in the same order down both sides."""

    def is_left(region: dict[str, Any]) -> bool:
        return bool(_LEFT.search(region["region"]) if region.get("x") is None else region["x"] < 0)

    sides = [
        by_lobe([region for region in regions if is_left(region) == left]) for left in (False, True)
    ]
    ring = [*sides[0], *sides[1][::-1]]
    groups = [(is_left(region), region["lobe"]) for region in ring]
    starts = np.array(
        [index == 0 or group != groups[index - 1] for index, group in enumerate(groups)]
    )
    steps = np.cumsum(1 + starts * len(ring) / 90)
    angles = 2 * np.pi * (steps - steps[0] / 2) / steps[-1]
    x, y = np.sin(angles), np.cos(angles)

    def label(text: str, angle: float, radius: float, **more: Any) -> dict[str, Any]:
        place = {"x": radius * np.sin(angle), "y": radius * np.cos(angle), "showarrow": False}
        return {"text": plain(text), "textangle": np.degrees(angle) % 180 - 90, **place, **more}

    arcs, lobes = [], []
    for members in np.split(np.arange(len(ring)), np.flatnonzero(starts)[1:]):
        arc = np.linspace(angles[members[0]] - 0.012, angles[members[-1]] + 0.012, 20)
        arcs.append((1.06 * np.array([np.sin(arc), np.cos(arc)])).round(3).tolist())
        if lobe := ring[members[0]]["lobe"]:
            lobes.append(label(lobe[:14], arc.mean(), 1.3, font={"size": 10, "color": SOFT}))
    outline = {axis: [v for arc in arcs for v in [*arc[n], None]] for n, axis in enumerate("xy")}
    place = {
        region["index"]: [round(a, 4), round(b, 4)] for region, a, b in zip(ring, x, y, strict=True)
    }
    data = [
        _static(**outline, line={"color": GREY, "width": 4}),
        *_network("scatter", directions, (0.8, 1.6, 2.8)),
    ]
    meta = {"view": "network", "places": [place], "curved": True}
    return _picture(data, meta, 1.55 if lobes else 1.12, annotations=lobes)


def glass_brain(regions: Regions, directions: list[str]) -> Figure:
    """From the side, the back and the top."""
    views = {"side": ("y", "z", 0), "back": ("x", "z", 165), "top": ("x", "y", 325)}
    outlines = [
        _static(
            **_joined(_brain()["glass"][name], shift),
            line={"color": GREY, "width": 0.8},
            opacity=0.7,
        )
        for name, (*_, shift) in views.items()
    ]
    places = [{r["index"]: [r[x] + shift, r[y]] for r in regions} for x, y, shift in views.values()]
    sides = [
        {"text": text, "x": shift + offset, "y": 70, "showarrow": False}
        for shift in (165, 325)
        for text, offset in (("L", -65), ("R", 65))
    ]
    data = [*outlines, *_network("scatter", directions, (0.8, 1.6, 2.8))]
    return _picture(data, {"view": "network", "places": places}, annotations=sides)


def connectome_3d(regions: Regions, directions: list[str]) -> Figure:
    shell = {
        "type": "mesh3d",
        **_brain()["shell"],
        "color": GREY,
        "opacity": 0.12,
        "hoverinfo": "skip",
    }
    places = [{region["index"]: [region[axis] for axis in "xyz"] for region in regions}]
    scene: dict[str, Any] = {f"{axis}axis": _NO_AXIS for axis in "xyz"}
    scene |= {"aspectmode": "data", "camera": {"eye": {"x": -1.35, "y": 0.55, "z": 0.55}}}
    data = [shell, *_network("scatter3d", directions, (2, 4, 7))]
    return _picture(data, {"view": "network", "places": places}, scene=scene)


def on_cortex(region: dict[str, Any]) -> bool:
    return region["region"] in _brain()["cortex"]


def cortex_outlines(regions: Regions) -> dict[str, Any]:
    """What the maps of all measures share."""
    cortex = _brain()["cortex"]
    outlines = {r["index"]: cortex[r["region"]] for r in regions if on_cortex(r)}
    return {
        "all": _joined([line for lines in cortex.values() for line in lines]),
        "regions": outlines,
    }


def cortex_map(measure: str) -> Figure:
    """The inflated Desikan-Killiany cortex: lateral views above, medial below."""
    filled = {"fill": "toself", "line": {"color": GREY, "width": 0.5}}
    data = [_static(**filled, fillcolor=PAGE, meta={"role": "all"})]
    data += [
        _static(**filled, fillcolor=colour, meta={"role": "band", "band": n})
        for n, colour in enumerate(WEIGHT_STEPS)
    ]
    stepped = [[(n + end) / 5, colour] for n, colour in enumerate(WEIGHT_STEPS) for end in (0, 1)]
    marker = {"size": 14, "opacity": 0, "cmin": 0, "colorscale": stepped}
    marker["colorbar"] = {"thickness": 8, "len": 0.7, "outlinewidth": 0}
    points = {"type": "scatter", "mode": "markers", "showlegend": False, "marker": marker}
    data.append(points | {"meta": {"role": "points"}, "hovertemplate": "%{text}<extra></extra>"})
    sides = [
        {"text": text, "x": x, "y": 65, "showarrow": False} for text, x in (("L", -95), ("R", 310))
    ]
    return _picture(data, {"view": "cortex", "measure": measure}, annotations=sides)
