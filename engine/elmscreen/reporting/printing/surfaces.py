"""Regions' own measures, on the cortex and on the structures beneath it."""

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.atlases.names import capitalised, full_name
from elmscreen.reporting.figures.anatomy import outlines_of, shapes
from elmscreen.reporting.figures.scene import Scene, View
from elmscreen.reporting.printing.keys import colour_bar, colours, key, patch, spread
from elmscreen.reporting.printing.sheet import NORMAL, SOFT, Frame, Sheet, widest

_MOST_BESIDE = 24


def _fills(scene: Scene, view: View, measure: str) -> dict[int, Array]:
    """By region."""
    scale = scene.fill_scale(view)
    rows = [row for row in view.rows.tolist() if scene.measures.get(row) == measure]
    return dict(zip(scene.ends[rows, 0].tolist(), colours(scale, scale.shades[rows]), strict=True))


def _paint(
    sheet: Sheet, scene: Scene, fills: dict[int, Array], surface: str, origin: Array, zoom: float
) -> None:
    """Every outline is drawn in its turn, since deep structures cover each other in part."""
    by_shape = {id(outlines_of(scene.regions[n], surface)): fill for n, fill in fills.items()}
    pieces = [
        (origin + zoom * np.transpose(polygon) * [1, -1], by_shape.get(id(outlines), "white"))
        for outlines in shapes()[surface].values()
        for polygon in outlines
    ]
    corners, paints = zip(*pieces, strict=True)
    sheet.polygons(corners, paints, SOFT, linewidths=0.3)


def _grid(frame: Frame, n: int, across: int) -> list[list[Frame]]:
    return [frame.columns([1] * across)[: n - first] for first in range(0, n, across)]


def draw_cortex(frame: Frame, scene: Scene, view: View, *, is_panel: bool = False) -> str:
    measures, sheet = scene.maps("cortex"), frame.sheet
    n = len(measures)
    across = (min(n, 2) if n in (1, 2, 4) else 3) if frame.is_wide else 1 + (n > 3)
    if is_panel:  # One row.
        across = min(n, 4 if frame.is_wide else 2)
        measures = measures[: (n := across if n > 4 else n)]
    waiting = iter(measures)
    for row in _grid(frame, n, across):
        for part, measure in zip(row, waiting, strict=False):
            part.top = frame.top
            part.write(capitalised(measure), NORMAL, "center", weight="bold")
            zoom = min(0.8, (part.width - 9) / 425)
            origin = np.array([part.middle + 4.5 - 107.5 * zoom, part.take(295 * zoom + 8)])
            for side, x in (("Left", 0), ("Right", 215)):
                sheet.text(origin[0] + x * zoom, origin[1] + 4, side, "center")
            origin[1] += 8 + 72 * zoom
            _paint(sheet, scene, _fills(scene, view, measure), "cortex", origin, zoom)
            for side, y in (("Lateral", 0), ("Medial", 150)):
                sheet.text(
                    origin[0] - 105 * zoom - 5, origin[1] + y * zoom, side, "center", rotation=90
                )
        frame.go_below(row, 4)
    colour_bar(frame, scene.fill_scale(view))
    return (
        f"Those of the {view.words} that lie on the cortex, by measure, on inflated surfaces with "
        "the Desikan-Killiany regions. White regions are not among them."
    )


def _name_structures(sheet: Sheet, origin: Array, zoom: float) -> None:
    """The upper ones at the left, and the lower ones at the right."""
    middles = {
        capitalised(name.split()[-1]): np.mean(outlines[0], axis=1) * [1, -1]
        for name, outlines in shapes()["subcortex"].items()
        if name.startswith("Left") == (np.mean(outlines[0][0]) < 60)
    }
    for out, edge in ((-1, -42), (1, 169)):
        points = {n: origin + zoom * p for n, p in middles.items() if (p[0] > 60) == (out > 0)}
        names = sorted(points, key=lambda name: points[name][1])
        wanted = np.array([points[name][1] for name in names])
        places = spread(wanted, origin[1] - 30 * zoom, origin[1] + 50 * zoom, 8)
        x = origin[0] + edge * zoom
        for name, y in zip(names, places, strict=True):
            sheet.text(x + 2 * out, y, name, "left" if out > 0 else "right")
            sheet.lines([[points[name], (x, y)]], "black", 0.3)
            sheet.dots(points[name], 1.6, "black", "white")


def draw_subcortex(frame: Frame, scene: Scene, view: View, *, with_bar: bool = True) -> str:
    sheet, measures = frame.sheet, scene.maps("subcortex")[:3]
    left, right = widest(["Thalamus"]) + 3, widest(["Hippocampus"]) + 3
    zoom = min(1.5, (frame.width - left - right) / 211)
    for measure in measures:
        frame.write(capitalised(measure), NORMAL, "center", weight="bold")
        top, fills = frame.take(82 * zoom + 10), _fills(scene, view, measure)
        origin = np.array([frame.middle + (left - right) / 2 - 63.5 * zoom, top + 10 + 28 * zoom])
        _paint(sheet, scene, fills, "subcortex", origin, zoom)
        _name_structures(sheet, origin, zoom)
        for side, x in (("Left", -22), ("Right", 22), ("Left", 103), ("Right", 147)):
            sheet.text(origin[0] + x * zoom, top + 5, side, "center")
        others = [
            (scene.regions[n], fill)
            for n, fill in fills.items()
            if not any(outlines_of(scene.regions[n], part) for part in ("cortex", "subcortex"))
        ]
        entries = [
            (patch(frame, fill), full_name(region["region"]))
            for region, fill in sorted(others[:_MOST_BESIDE], key=lambda other: other[0]["index"])
        ]
        if len(others) > _MOST_BESIDE:
            entries.append((None, f"and {len(others) - _MOST_BESIDE:,} more"))
        key(frame, entries)
    if with_bar:
        colour_bar(frame, scene.fill_scale(view))
    return (
        f"Those of the {view.words} that lie beneath the cortex, seen from above with the front at "
        "the top: the upper structures, and beside them the lower ones. White structures are not "
        "among them. Structures that have no outline are listed with their colours."
    )
