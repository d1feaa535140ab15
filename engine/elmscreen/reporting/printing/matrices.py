"""Matrices: of regions, and of networks."""

from itertools import groupby

import numpy as np

from elmscreen.arrays import Array
from elmscreen.reporting.figures.anatomy import Region, by_network
from elmscreen.reporting.figures.blocks import Blocks, tested_blocks, weight_blocks
from elmscreen.reporting.figures.scene import Scene, View
from elmscreen.reporting.printing.keys import colour_bar, colours, ink_on, key, named_among, spread
from elmscreen.reporting.printing.sheet import (
    FAINT,
    INK,
    NORMAL,
    PITCH,
    SOFT,
    Frame,
    shortened,
    widest,
)

_TALLEST = 570
"""With its labels and its colour bar, a matrix of 90 named rows still fits on a page."""
_LARGEST_CELL = 16
_MOST_CELLS = 20_000
"""Beyond it the cells are a bitmap, which spares the reader's drawing program."""
_SINGLE_ROUNDS = 3


def _networks(regions: list[Region]) -> tuple[list[str], Array]:
    """Their names, and their bounds in rows. None if there is one, or too many to be networks."""
    runs = [(name, len(list(run))) for name, run in groupby(r["network"] for r in regions)]
    if not 1 < len(runs) <= 24:
        return [], np.array([0, len(regions)])
    return [name for name, _ in runs], np.cumsum([0, *(size for _, size in runs)])


def _leaders(frame: Frame, names: list[str], at: Array, side: str, box: Array) -> None:
    """Labels along the ``left``, ``right`` or ``bottom`` of the box, each tied to its place."""
    left, top, right, bottom = box
    places = spread(at, *((left + 3, right) if side == "bottom" else (top + 2, bottom - 2)))
    edge, out = {"left": (left, -1), "right": (right, 1), "bottom": (bottom, 1)}[side]
    reach = 2 if np.allclose(places, at, atol=1.5) else 9
    ties = []
    for name, wanted, place in zip(names, at, places, strict=True):
        tie = [(edge, wanted), (edge + out * 1.5, wanted), (edge + out * reach, place)]
        if side == "bottom":
            frame.sheet.text(place, edge + reach + 1.5, name, "right", rotation=90)
        else:
            ha = "right" if side == "left" else "left"
            frame.sheet.text(edge + out * (reach + 1.5), place, name, ha)
        ties.append([point[::-1] for point in tie] if side == "bottom" else tie)
    frame.sheet.lines(ties, SOFT, 0.3)


def _cells(
    frame: Frame, scene: Scene, regions: list[Region], edges: Array, fills: Array, box: Array
) -> None:
    left, top, right, bottom = box
    across, down = (right - left) / len(regions), (bottom - top) / len(regions)
    place = np.zeros(len(scene.regions), int)
    place[[region["index"] for region in regions]] = range(len(regions))
    a, b = place[scene.ends[edges[::-1]]].T
    x, y = left + across * np.r_[a, b], top + down * np.r_[b, a]
    # A cell too small to see is drawn larger.
    more = max(0, 1.3 - across) * (edges.size < _MOST_CELLS)
    frame.sheet.boxes(
        *(x - more / 2, y - more / 2, across + more, down + more),
        np.tile(fills[::-1], (2, 1)),
        rasterized=x.size > _MOST_CELLS,
    )
    bounds = _networks(regions)[1][1:-1]
    grid = [[(left + across * n, top), (left + across * n, bottom)] for n in bounds]
    grid += [[(left, top + down * n), (right, top + down * n)] for n in bounds]
    frame.sheet.lines([*grid, [(left, top), (right, bottom)]], FAINT, zorder=0.5)
    frame.sheet.boxes(left, top, right - left, bottom - top, "none", outline=SOFT)


def _name_networks(frame: Frame, regions: list[Region], side: str, box: Array) -> None:
    names, bounds = _networks(regions)
    start, end = box[[0, 2]] if side == "bottom" else box[[1, 3]]
    if names and len(names) * PITCH < end - start:
        middles = start + (end - start) * (bounds[1:] + bounds[:-1]) / 2 / len(regions)
        _leaders(
            frame, [shortened(name, _network_room(frame)) for name in names], middles, side, box
        )


def _network_room(frame: Frame) -> float:
    return max(56, 0.16 * frame.width)


def _network_margin(frame: Frame, regions: list[Region]) -> float:
    names = _networks(regions)[0]
    return min(widest(names), _network_room(frame)) + 12 if names else 2


def draw_heatmap(frame: Frame, scene: Scene, view: View) -> str:
    """All regions, named, if they fit; else those with a connection; else the busiest are named."""
    edges, scale = scene.edges(view), scene.fill_scale(view)
    regions, degrees = by_network(scene.linked), scene.by_region(edges)
    most_rows = int((_TALLEST if frame.is_wide else 0.6 * _TALLEST) / PITCH)
    which = "Regions are ordered by network or lobe." if _networks(regions)[0] else ""
    if len(regions) > most_rows and 1 < np.count_nonzero(degrees) <= most_rows:
        regions = [region for region in regions if degrees[region["index"]]]
        which += f" The {len(regions)} of {len(scene.linked)} regions that have one are shown."
    n, beside = len(regions), _network_margin(frame, regions)
    labels = [shortened(region["label"], 0.3 * frame.width) for region in regions]
    margin = widest(labels) + (4 if n <= most_rows else 12)
    width = min(frame.width - margin - beside, _LARGEST_CELL * n)
    height = max(width, PITCH * n) if n <= most_rows else width
    left, top = frame.middle - (width + beside - margin) / 2, frame.take(height + 2) + 2
    box = np.array([left, top, left + width, top + height])
    _cells(frame, scene, regions, edges, colours(scale, scale.shades[edges]), box)
    named, middles = np.arange(n), (np.arange(n) + 0.5) / n
    if n > most_rows:
        merits = scene.by_region(edges, np.abs(scene.effects) + 1e-9)[[r["index"] for r in regions]]
        named = named_among(height * middles, merits, 2, height - 2, PITCH, 14)
        which += (
            f" Of the {n:,} regions, {named.size} are named: the most affected, as room allows."
        )
    _leaders(frame, [labels[row] for row in named], top + height * middles[named], "left", box)
    _name_networks(frame, regions, "right", box)
    if width >= PITCH * n:
        _leaders(frame, labels, left + width * middles, "bottom", box)
        frame.take(margin)
    else:
        _name_networks(frame, regions, "bottom", box)
        frame.take(beside - 4)
        frame.write("Columns are in the order of the rows", ha="center", color=SOFT)
    colour_bar(frame, scale)
    return f"Matrix of the {view.words}. White cells are not among them. {which.strip()}".strip()


def draw_rounds(frame: Frame, scene: Scene, view: View) -> str:
    """The first paper's Figure 2."""
    regions, scale = by_network(scene.linked), scene.weight_scale
    n_single = min(_SINGLE_ROUNDS, scene.summary["n_rounds"])
    panels = {f"Round {n}": scene.view(f"round{n}") for n in range(1, n_single + 1)}
    panels["All rounds"] = scene.view("weight1" if scene.weights.any() else "weight0")
    margin, gap = _network_margin(frame, regions), 8
    size = min(230, (frame.width - margin - gap) / 2 - 2)
    top = 0.0
    for n, (title, shown) in enumerate(panels.items()):
        edges, left = scene.edges(shown), frame.left + margin + n % 2 * (size + gap)
        top = top if n % 2 else frame.take(size + 14) + 12
        box = np.array([left, top, left + size, top + size])
        fills = colours(scale, scale.shades[edges])
        _cells(
            frame, scene, regions, edges, fills if n == n_single else 0 * fills + [0, 0, 0, 1], box
        )
        frame.sheet.text(left, top - 6, f"{title}: {edges.size:,} kept", size=NORMAL)
        if n % 2 == 0:
            _name_networks(frame, regions, "left", box)
        if n >= len(panels) - 2 + len(panels) % 2:
            _name_networks(frame, regions, "bottom", box)
    frame.take(margin - 2)
    colour_bar(frame, scale)
    return (
        "The connections that single screening rounds kept (black), and that any of the "
        f"{scene.summary['n_rounds']:,} rounds kept, coloured by weight. Rows and columns are the "
        f"{len(regions):,} regions, by network or lobe. This is a ranking, not findings."
    )


def _draw_blocks(frame: Frame, blocks: Blocks, largest: float = 30) -> None:
    sheet, scale = frame.sheet, blocks.scale
    rows = [shortened(name, 0.36 * frame.width) for name in blocks.rows]
    columns = [shortened(name, 0.36 * frame.width) for name in blocks.columns]
    margin = widest(rows) + 4
    across = min((frame.width - margin) / len(columns), largest if len(columns) > 1 else 50)
    down = max(PITCH, min(across, 14 if len(columns) < len(rows) else 22))
    left, top = frame.middle + (margin - across * len(columns)) / 2, frame.take(down * len(rows))
    a, b = np.nonzero(~np.isnan(scale.shades))
    fills, marked = colours(scale, scale.shades[a, b]), blocks.is_significant[a, b]
    x, y = left + across * b, top + down * a
    sheet.boxes(x, y, across, down, fills, outline="white")
    sheet.boxes(x[marked], y[marked], across, down, "none", outline=INK, linewidths=0.9)
    texts = [blocks.texts[row][column] for row, column in zip(a, b, strict=True)]
    has_room = widest(texts) + 4 < across
    for n, text in enumerate(texts):
        if shown := (text if has_room else "") + "*" * int(marked[n]):
            sheet.text(x[n] + across / 2, y[n] + down / 2, shown, "center", color=ink_on(fills[n]))
    for n, name in enumerate(rows):
        sheet.text(left - 3, top + down * (n + 0.5), name, "right")
    is_level = widest(columns) + 2 < across
    for n, name in list(enumerate(columns))[:: int(np.ceil(PITCH / across))]:
        if is_level:
            sheet.text(left + across * (n + 0.5), frame.top + 6, name, "center")
        else:
            sheet.text(left + across * (n + 0.5), frame.top + 3, name, "right", rotation=90)
    frame.take(9 if is_level else widest(columns) + 3)
    colour_bar(frame, scale)


def draw_networks(frame: Frame, scene: Scene, view: View) -> str:
    if (blocks := tested_blocks(scene)) is None:
        return ""
    _draw_blocks(frame, blocks)
    note = "* Family-wise p of 0.05 or less" if blocks.is_significant.any() else ""
    key(frame, [(None, note or "No block is significant")])
    n_blocks, n = np.isfinite(blocks.scale.shades).sum(), blocks.is_significant.sum()
    where = "within and between" if scene.linked else "of"
    return (
        f"Tests of the mean of all {scene.noun}s {where} networks or lobes. Of {n_blocks} blocks, "
        f"{n or 'none'} {'were' if n > 1 else 'was'} significant after family-wise correction"
        + (" (outlined, with an asterisk). A block is significant as a whole." if n else ".")
    )


def draw_lobes(frame: Frame, scene: Scene, view: View) -> str:
    _draw_blocks(frame, weight_blocks(scene, view))
    return (
        f"Mean weight of the {scene.noun}s of each block of networks or lobes, counting only the "
        f"{view.words}. A weight is the number of screening rounds that kept one."
    )
