"""Glass brains, on nilearn's outlines."""

from functools import cache
from typing import Any

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from elmscreen.arrays import Array
from elmscreen.data.tables import rows_of
from elmscreen.problems import counted
from elmscreen.reporting.figures.anatomy import GLASS_VIEWS
from elmscreen.reporting.figures.catalogue import pictures_of
from elmscreen.reporting.figures.scene import MOST_LINES, Scene, View
from elmscreen.reporting.printing.connectogram import draw_connectogram, drawn_edges, line_width
from elmscreen.reporting.printing.keys import colour_bar, colours, key
from elmscreen.reporting.printing.sheet import INK, NORMAL, SOFT, Frame
from elmscreen.reporting.wording import p_equals

# In MNI millimetres: left, right, bottom and top. Then the letters at the left and the right.
_EXTENTS = {"side": (-110, 78, -72, 84), "back": (-78, 78, -72, 84), "top": (-78, 78, -110, 78)}
_LETTERS = {"side": "PA", "back": "LR", "top": "LR"}
_NILEARN = {"side": "x", "back": "y", "top": "z"}
_MOST_NUMBERED = 9
_BADGE = 8.0
_MOST_COMPONENTS = 3


@cache
def _outline(view: str) -> list[tuple[Path, str, float]]:
    """Paths in MNI millimetres, with their greys and widths."""
    from nilearn.plotting.glass_brain import plot_brain_schematics

    axes = Figure().add_subplot()
    plot_brain_schematics(axes, _NILEARN[view])
    strokes: dict[tuple[Any, float], list[Path]] = {}
    for patch in axes.patches:
        path = (patch.get_transform() - axes.transData).transform_path(patch.get_path())
        strokes.setdefault((patch.get_edgecolor(), patch.get_linewidth()), []).append(path)
    return [
        (Path.make_compound_path(*paths), f"{0.55 + 0.4 * to_rgb(colour)[0]:.2f}", width)
        for (colour, width), paths in strokes.items()
    ]


def _outlines(frame: Frame, tallest: float) -> list[tuple[tuple[str, str], Affine2D]]:
    """Draws them side by side. Gives each one's axes, and its map from millimetres to points."""
    views = ["side", "back", "top"] if frame.is_wide else ["side", "top"]
    across = sum(_EXTENTS[view][1] - _EXTENTS[view][0] for view in views)
    down = max(_EXTENTS[view][3] - _EXTENTS[view][2] for view in views)
    zoom = min(frame.width / across, tallest / down)
    height, gap = zoom * down, (frame.width - zoom * across) / len(views)
    left, middle, maps = frame.left + gap / 2, frame.take(height) + height / 2, []
    for view in views:
        x0, x1, y0, y1 = _EXTENTS[view]
        to_sheet = Affine2D().translate(-x0, -(y0 + y1) / 2).scale(zoom, -zoom)
        to_sheet.translate(left, middle)
        paths, greys, widths = zip(*_outline(view), strict=True)
        strokes = PathCollection(
            [path.transformed(to_sheet) for path in paths],
            facecolors="none",
            edgecolors=greys,
            linewidths=np.clip(0.4 * zoom * np.array(widths), 0.25, 0.8),
            zorder=1,
        )
        frame.sheet.canvas.add_collection(strokes, autolim=False)
        for letter, x in zip(_LETTERS[view], (x0 + 12, x1 - 12), strict=True):
            at = left + zoom * (x - x0), middle - height / 2 + 5 + 8 * zoom
            frame.sheet.text(*at, letter, "center", NORMAL, weight="bold")
        maps.append((GLASS_VIEWS[view], to_sheet))
        left += zoom * (x1 - x0) + gap
    return maps


def _number(frame: Frame, points: Array) -> None:
    """From 1, leaving out any that would cover an earlier one."""
    shown: list[Array] = []
    for number, point in enumerate(points, 1):
        if all(np.abs(point - other).max() > _BADGE - 1 for other in shown):
            frame.sheet.dots(point, _BADGE, "white", INK)
            frame.sheet.text(point[0], point[1], str(number), "center")
            shown.append(point)


def draw_brain(
    frame: Frame, scene: Scene, view: View, *, with_bar: bool = True, tallest: float = 200
) -> str:
    """The first paper's Figure 3. Without connections, each region shows its strongest measure."""
    centres = {axis: np.array([r[axis] for r in scene.regions], float) for axis in "xyz"}
    is_placed = np.r_[~np.isnan(centres["x"]), True]
    rows, rest = drawn_edges(scene, view)
    if not scene.linked:
        rows = view.rows[scene.ends[view.rows, 0] >= 0]
        rows = rows[np.argsort(np.abs(scene.effects[rows]), kind="stable")]
    if unplaced := np.count_nonzero(~is_placed[scene.ends[rows]].all(axis=1)):
        rest += f" {unplaced:,} lack coordinates and are left out."
    rows = rows[is_placed[scene.ends[rows]].all(axis=1)]
    degrees, scale = scene.by_region(rows), scene.effect_scale
    fills = colours(scale, scale.shades[rows])
    # A region is not singled out from others that have as many.
    least = np.sort(np.r_[degrees, np.zeros(_MOST_NUMBERED + 1)])[-_MOST_NUMBERED - 1]
    hubs = np.argsort(-degrees, kind="stable")[: np.sum(degrees > least) * bool(scene.linked)]
    size = 1 if frame.is_wide else 0.7
    for axes, to_sheet in _outlines(frame, tallest):
        points = to_sheet.transform(np.column_stack([centres[axis] for axis in axes]))
        if scene.linked:
            frame.sheet.lines(points[scene.ends[rows]], fills, line_width(rows.size, frame.is_wide))
            frame.sheet.dots(points[degrees > 0], 2.5 * size, INK)
            _number(frame, points[hubs])
        else:
            frame.sheet.dots(points[scene.ends[rows, 0]], 7 * size, fills, SOFT)
    names = [f"{n} {scene.regions[hub]['label']} ({degrees[hub]})" for n, hub in enumerate(hubs, 1)]
    key(frame, [(None, name) for name in names])
    if with_bar:
        colour_bar(frame, scale)
    how = "Each dot is a region, coloured by its largest effect."
    if scene.linked:
        how = "Colour shows the size and direction of the effect."
        how += " Numbered regions have the most connections (in brackets)." * bool(names)
    seen = "side, the back and the top" if frame.is_wide else "side and the top"
    return (
        f"The {view.words}, in a glass brain seen from the {seen}. {how}{rest} "
        "L, left; R, right; A, anterior; P, posterior."
    )


def draw_components(frame: Frame, scene: Scene, view: View) -> str:
    """In glass brains or, without coordinates, on rings."""
    table = rows_of(scene.result.tables["components"])
    significant = [row for row in table if f"component{row['component']}" in scene.views]
    is_placed = "brain" in pictures_of(scene)
    shown = significant[: _MOST_COMPONENTS if is_placed else 2]
    halves = frame.columns([1, 1]) if frame.is_wide and not is_placed else [frame, frame]
    for n, row in enumerate(shown):
        part, members = halves[n % 2], scene.views[f"component{row['component']}"]
        size = f"{counted(row['n_edges'], 'connection')} among {row['n_regions']:,} regions"
        facts = filter(None, [size, scene.way_of(row), f"family-wise {p_equals(row['p_fwer'])}"])
        part.write(f"Component {row['component']}: {', '.join(facts)}", NORMAL, weight="bold")
        if is_placed:
            draw_brain(part, scene, members, with_bar=False, tallest=460 / len(shown))
        else:
            draw_connectogram(part, scene, members, with_bar=False)
        part.take(6)
    frame.go_below(halves)
    colour_bar(frame, scene.effect_scale)
    counts = scene.summary["findings"]
    is_cut = bool(shown[0]["n_edges"] > MOST_LINES)
    beyond = f" beyond {counts['component_threshold']:.3g}" if counts else ""
    return (
        "Connected components that the network-based statistic found significant, among "
        f"connections with a test statistic{beyond}. Each is significant as a whole, not "
        "connection by connection."
        + f" The largest {len(shown)} of {len(significant)} are shown." * (shown != significant)
        + f" At most {MOST_LINES} lines of each are drawn." * is_cut
        + " Numbered regions have the most connections (in brackets)." * is_placed
    )
