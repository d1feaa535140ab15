"""The ring of regions, with their connections inside."""

import numpy as np

from elmscreen.arrays import Array
from elmscreen.reporting.figures.anatomy import Ring
from elmscreen.reporting.figures.scene import MOST_LINES, Scene, View
from elmscreen.reporting.printing.keys import colour_bar, colours, key, named_among, spread
from elmscreen.reporting.printing.sheet import (
    INK,
    PITCH,
    SOFT,
    Frame,
    shortened,
    text_width,
    widest,
)

_BAND, _TIE = 9.0, 9.0
_LARGEST = 165.0


def _around(angles: Array, radius: Array | float) -> Array:
    """From the centre, on a sheet whose y runs down."""
    return np.stack([radius * np.sin(angles), -radius * np.cos(angles)], axis=-1)


def drawn_edges(scene: Scene, view: View) -> tuple[Array, str]:
    """Those that get a line, the best last, so that it lies on top; and what to say of the rest."""
    edges = scene.edges(view)
    return edges[:MOST_LINES][::-1], (
        f" The {MOST_LINES} highest-ranked are drawn." * (edges.size > MOST_LINES)
    )


def line_width(n_lines: int, is_wide: bool) -> float:
    return (1.3 if n_lines <= 60 else 0.8 if n_lines <= 200 else 0.5) * (1 if is_wide else 0.7)


def _bands(frame: Frame, ring: Ring, centre: Array, radius: float) -> list[str]:
    """Each network's arc holds its name or, lacking room, its number. Returns the numbers' key."""
    networks = list(dict.fromkeys(region["network"] for region in ring.regions))
    half = min(np.diff(ring.angles).min(initial=0.3) / 2, np.pi / len(ring.regions))
    numbers: dict[str, int] = {}
    for arc in ring.arcs:
        first, last = ring.angles[arc[[0, -1]]] + [-half, half]
        name, along = ring.regions[arc[0]]["network"], np.linspace(first, last, 30)
        outline = np.r_[_around(along, radius), _around(along[::-1], radius + _BAND)]
        frame.sheet.polygons([centre + outline], "#e2e2e2")
        length, number = (last - first) * radius, numbers.get(name, len(numbers) + 1)
        if len(networks) < 2 or len(networks) > 24:
            continue
        # A straight text leaves a curved band sooner than the band ends.
        if text_width(name) > min(length - 2, 4.2 * radius**0.5):
            if text_width(str(number)) > length + radius / 18:
                continue
            numbers[name], name = number, str(number)
        angle = (first + last) / 2
        turn = (90 - np.degrees(angle)) % 180 - 90
        place = centre + _around(np.array(angle), radius + _BAND / 2 - text_width(name) / radius)
        frame.sheet.text(place[0], place[1], name, "center", rotation=turn)
    return [f"{number} {name}" for name, number in numbers.items()]


def draw_connectogram(frame: Frame, scene: Scene, view: View, *, with_bar: bool = True) -> str:
    sheet, ring, (edges, rest) = frame.sheet, Ring.of(scene.linked), drawn_edges(scene, view)
    index = [region["index"] for region in ring.regions]
    degrees = scene.by_region(edges)[index]
    labels = [shortened(region["label"], 0.26 * frame.width) for region in ring.regions]
    radius = min(_LARGEST, frame.width / 2 - widest(labels) - _BAND - _TIE - 2)
    outer = radius + _BAND + _TIE
    named, gap = np.arange(len(index)), PITCH / outer * 1.03
    bounds = gap / 2, 2 * np.pi - gap / 2, gap
    if named.size * gap > 0.85 * 2 * np.pi:
        merits = scene.by_region(edges, np.abs(scene.effects) + 1e-9)[index]
        named = named_among(ring.angles, merits, *bounds, (_TIE / outer) ** 0.5)
    angles = spread(ring.angles[named], *bounds)
    reach = _around(angles, outer + 4 + np.array([text_width(labels[n]) for n in named]))[:, 1]
    above, below = max(outer, -reach.min(initial=0)), max(outer, reach.max(initial=0))
    centre = np.array([frame.middle, frame.take(above + below) + above])

    numbers = _bands(frame, ring, centre, radius)
    for n, angle in zip(named, angles, strict=True):
        is_right = angle < np.pi
        turn = 90 - np.degrees(angle) + 180 * (not is_right)
        place = centre + _around(np.array(angle), outer + 1)
        ha, colour = "left" if is_right else "right", INK if degrees[n] else "#777777"
        sheet.text(place[0], place[1], labels[n], ha, rotation=turn, color=colour)
    ties = [(ring.angles[named], radius + _BAND + out) for out in (0, 2)] + [(angles, outer - 1)]
    sheet.lines(centre + np.stack([_around(*tie) for tie in ties], axis=1), SOFT, 0.3)

    points = np.zeros((len(scene.regions), 2))
    points[index] = _around(ring.angles, 1)
    a, b = points[scene.ends[edges].T][:, :, None]
    t = np.linspace(0, 1, 25)[:, None]
    pull = 0.9 * (1 - np.linalg.norm(a - b, axis=-1, keepdims=True) / 2)
    curves = (1 - t) ** 2 * a + t * (1 - t) * pull * (a + b) + t**2 * b
    scale = scene.effect_scale
    fills = colours(scale, scale.shades[edges])
    sheet.lines(centre + (radius - 1) * curves, fills, line_width(edges.size, radius > 90))
    sheet.dots(centre + (radius - 1) * points[index][degrees > 0], 2, INK)
    if ring.has_sides:
        corner = centre[1] - above + 5
        sheet.text(frame.left, corner, "Left", size=8, weight="bold")
        sheet.text(frame.right, corner, "Right", "right", size=8, weight="bold")
    key(frame, [(None, text) for text in numbers])
    if with_bar:
        colour_bar(frame, scale)
    if named.size < len(index):
        are_all = named.size == np.count_nonzero(degrees)
        which = "those that have one" if are_all else "the most affected, as room allows"
        rest += f" Of the {len(index):,} regions, {named.size} are named: {which}."
    elif not degrees.all():
        rest += " Regions named in grey have none."
    sides = ", with the left hemisphere on the left" * ring.has_sides
    return (
        f"The {view.words}, on a ring of the regions{sides}. Colour shows the size and direction "
        f"of the effect.{rest}"
    )
