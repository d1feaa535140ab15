"""The figures that the reader's choice of features drives.

Their geometry and style are settled here. The page's script only puts in the features that are
shown, as ``layout.meta`` and each trace's ``meta`` ask.
"""

from typing import Any

import numpy as np

from elmscreen.reporting.figures.anatomy import (
    GLASS_VIEWS,
    Region,
    Ring,
    by_network,
    outlines_of,
    shapes,
)
from elmscreen.reporting.figures.blocks import Blocks
from elmscreen.reporting.figures.scales import THEMED, Scale, direction_colours
from elmscreen.reporting.figures.scene import MOST_BARS, MOST_LINES
from elmscreen.reporting.figures.style import (
    CARD,
    GREY,
    PAGE,
    SOFT,
    WEIGHT_SCALE,
    Figure,
    figure_of,
    matrix_figure,
    plain,
    rounded,
)

Regions = list[Region]

_NO_AXIS = {"visible": False}
_GLASS_SHIFTS = {"side": 0, "back": 165, "top": 325}
_SIDES = {
    "cortex": (("L", -95, 65), ("R", 310, 65)),
    "subcortex": (("L", -35, 28), ("R", 35, 28), ("L", 90, 28), ("R", 160, 28)),
}


def colouring(scale: Scale) -> dict[str, Any]:
    """For values from 0 to 1."""
    sides = {round(at, 3): f"<br>{plain(name)}" for at, name in scale.sides}
    bar = {"orientation": "h", "thickness": 9, "len": 0.85, "outlinewidth": 0, "tickangle": 0}
    bar |= {"yref": "container", "y": 1, "yanchor": "top", "ypad": 2}
    bar |= {"title": {"text": plain(scale.title), "side": "top"}, "tickfont": {"size": 10}}
    bar["tickvals"] = [at for at, _ in scale.ticks]
    bar["ticktext"] = [text + sides.get(round(at, 3), "") for at, text in scale.ticks]
    return {"colorscale": [[at, THEMED.get(c, c)] for at, c in scale.stops], "colorbar": bar}


def _letters(places: Any) -> list[dict[str, Any]]:
    return [{"text": text, "x": x, "y": y, "showarrow": False} for text, x, y in places]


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


def heatmap(regions: Regions) -> Figure:
    """By weight or round, it is the first paper's Figure 2."""
    figure = matrix_figure([], [], "", zmin=0, zmax=1)
    figure["data"][0]["hovertemplate"] = "%{text}<extra></extra>"
    orders = {"atlas": regions, "lobe": by_network(regions)}
    meta = {name: [r["index"] for r in order] for name, order in orders.items()}
    figure["layout"] |= {"meta": {"view": "matrix", **meta}, "plot_bgcolor": PAGE}
    return figure


def block_tests(blocks: Blocks) -> Figure:
    texts = np.char.add(blocks.texts, np.where(blocks.is_significant, "*", "")).tolist()
    figure = matrix_figure(
        blocks.rows, rounded(blocks.scale.shades), "", zmin=0, zmax=1, xgap=2, ygap=2
    )
    figure["data"][0] |= colouring(blocks.scale) | {"x": list(map(plain, blocks.columns))}
    figure["data"][0] |= {"text": texts, "texttemplate": "%{text}"}
    figure["data"][0]["hovertemplate"] = "%{y}, %{x}: %{text}<extra></extra>"
    axis = {"type": "category", "automargin": True, "showgrid": False}
    figure["layout"] |= {"xaxis": axis, "yaxis": axis | {"autorange": "reversed"}}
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


def bars(of: str, title: str, directions: list[str]) -> Figure:
    """``of`` is ``features`` or ``regions``. Each of the ``directions`` has a trace."""
    trace = {"type": "bar", "orientation": "h", "width": 0.8}
    trace["hovertemplate"] = "%{hovertext}: %{x}<extra></extra>"
    colours = direction_colours(len(directions)) if of == "features" else [GREY]
    return figure_of(
        [
            trace | {"name": plain(name), "showlegend": bool(name), "marker": {"color": colour}}
            for name, colour in zip(directions, colours, strict=True)
        ],
        meta={"view": "bars", "of": of, "most": MOST_BARS},
        barmode="overlay",
        legend={"orientation": "h", "y": 1.01, "yanchor": "bottom", "x": 1, "xanchor": "right"},
        xaxis={"title": {"text": title}, "automargin": True},
        yaxis={"automargin": True, "showgrid": False, "zeroline": False},
    )


def _network(kind: str, directions: list[str], widths: tuple[float, ...]) -> list[dict[str, Any]]:
    """Lines for each direction and band of weights, their midpoints to point at, and the nodes."""
    colours = direction_colours(len(directions))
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
    circle = Ring.of(regions)
    ring, angles = circle.regions, circle.angles
    x, y = np.sin(angles), np.cos(angles)

    def label(text: str, angle: float, radius: float, **more: Any) -> dict[str, Any]:
        place = {"x": radius * np.sin(angle), "y": radius * np.cos(angle), "showarrow": False}
        return {"text": plain(text), "textangle": np.degrees(angle) % 180 - 90, **place, **more}

    arcs, lobes = [], []
    for members in circle.arcs:
        arc = np.linspace(angles[members[0]] - 0.012, angles[members[-1]] + 0.012, 20)
        arcs.append((1.06 * np.array([np.sin(arc), np.cos(arc)])).round(3).tolist())
        if ring[members[0]]["lobe"]:
            lobe = ring[members[0]]["network"][:17]
            lobes.append(label(lobe, arc.mean(), 1.36, font={"size": 10, "color": SOFT}))
    outline = {axis: [v for arc in arcs for v in [*arc[n], None]] for n, axis in enumerate("xy")}
    place = {
        region["index"]: [round(a, 4), round(b, 4)] for region, a, b in zip(ring, x, y, strict=True)
    }
    data = [
        _static(**outline, line={"color": GREY, "width": 4}),
        *_network("scatter", directions, (0.8, 1.6, 2.8)),
    ]
    meta = {"view": "network", "places": [place], "curved": True, "most": MOST_LINES}
    reach = 1.62 if lobes else 1.12
    sides = _letters([("Left", -0.8 * reach, 0.9 * reach), ("Right", 0.8 * reach, 0.9 * reach)])
    return _picture(data, meta, reach, annotations=lobes + sides * circle.has_sides)


def glass_brain(regions: Regions, directions: list[str]) -> Figure:
    """From the side, the back and the top."""
    views = {name: (*axes, _GLASS_SHIFTS[name]) for name, axes in GLASS_VIEWS.items()}
    outlines = [
        _static(
            **_joined(shapes()["glass"][name], shift),
            line={"color": GREY, "width": 0.8},
            opacity=0.7,
        )
        for name, (*_, shift) in views.items()
    ]
    places = [{r["index"]: [r[x] + shift, r[y]] for r in regions} for x, y, shift in views.values()]
    sides = _letters((t, shift + x, 70) for shift in (165, 325) for t, x in (("L", -65), ("R", 65)))
    data = [*outlines, *_network("scatter", directions, (0.8, 1.6, 2.8))]
    return _picture(
        data, {"view": "network", "places": places, "most": MOST_LINES}, annotations=sides
    )


def connectome_3d(regions: Regions, directions: list[str]) -> Figure:
    shell = {
        "type": "mesh3d",
        **shapes()["shell"],
        "color": GREY,
        "opacity": 0.12,
        "hoverinfo": "skip",
    }
    places = [{region["index"]: [region[axis] for axis in "xyz"] for region in regions}]
    scene: dict[str, Any] = {f"{axis}axis": _NO_AXIS for axis in "xyz"}
    scene |= {"aspectmode": "data", "camera": {"eye": {"x": -1.35, "y": 0.55, "z": 0.55}}}
    data = [shell, *_network("scatter3d", directions, (2, 4, 7))]
    return _picture(data, {"view": "network", "places": places, "most": MOST_LINES}, scene=scene)


def surface_outlines(regions: Regions, surface: str) -> dict[str, Any]:
    """What the maps of all measures share."""
    return {
        "all": _joined([line for lines in shapes()[surface].values() for line in lines]),
        "regions": {r["index"]: lines for r in regions if (lines := outlines_of(r, surface))},
    }


def surface_map(surface: str, measure: str) -> Figure:
    """The inflated cortex, lateral views above medial ones; or the deep structures, from above."""
    filled = {"fill": "toself", "line": {"color": GREY, "width": 0.5}}
    marker = {"size": 14, "opacity": 0, "cmin": 0, "cmax": 1}
    points = {"type": "scatter", "mode": "markers", "showlegend": False, "marker": marker}
    points |= {"meta": {"role": "points"}, "hovertemplate": "%{text}<extra></extra>"}
    data = [_static(**filled, fillcolor=CARD, meta={"role": "all"}), points]
    meta = {"view": "surface", "surface": surface, "measure": measure}
    return _picture(data, meta, annotations=_letters(_SIDES[surface]))
