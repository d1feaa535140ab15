"""Colour bars, keys, and labels that must not collide."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from scipy.optimize import isotonic_regression

from elmscreen.arrays import Array
from elmscreen.reporting.figures.scales import Scale
from elmscreen.reporting.printing.sheet import (
    INK,
    NORMAL,
    PITCH,
    SOFT,
    Frame,
    shortened,
    text_width,
    widest,
    wrapped,
)

type Swatch = Callable[[float, float], object]
"""Draws a sample, 12 points wide, about this point."""

_BAR_STEPS = 120


def colours(scale: Scale, shades: Array) -> Array:
    """RGBA."""
    rgba: Array = LinearSegmentedColormap.from_list("", scale.stops, 1024)(shades)
    return rgba


def ink_on(fill: Array) -> str:
    return "white" if fill[:3] @ [0.299, 0.587, 0.114] < 0.5 else INK


def colour_bar(frame: Frame, scale: Scale) -> None:
    sheet, names = frame.sheet, [name for _, name in scale.sides]
    width = min(frame.width - 20, max(130, len(names) * (widest(names) + 14)))
    left, room = frame.middle - width / 2, width / max(1, len(names)) - 5
    frame.take(5)
    sides = [wrapped(name, room) for name in names]
    top = frame.take(7 * max(map(len, sides), default=0) + 2)
    for (at, _), lines in zip(scale.sides, sides, strict=True):
        for n, line in enumerate(lines):
            sheet.text(left + at * width, top + 7 * n + 3.5, line, "center")
    top, steps = frame.take(6), np.arange(_BAR_STEPS) / _BAR_STEPS
    fills = colours(scale, steps + 0.5 / _BAR_STEPS)
    # Each step reaches under the next, so that no viewer shows seams.
    sheet.boxes(left + steps * width, top, np.minimum(0.02, 1 - steps) * width, 6, fills)
    sheet.boxes(left, top, width, 6, "none", outline=INK)
    for at, text in scale.ticks:
        sheet.text(left + at * width, top + 12, text, "center")
    sheet.lines([[(left + at * width, top + y) for y in (6, 8)] for at, _ in scale.ticks], INK)
    frame.take(10)
    frame.write(scale.title, NORMAL, "center")


def patch(frame: Frame, fill: Array | str) -> Swatch | None:
    return lambda x, y: frame.sheet.boxes(x - 2, y - 3, 8, 6, [fill], outline=SOFT)


def key(frame: Frame, entries: Sequence[tuple[Swatch | None, str]]) -> None:
    """In as many lines as it takes."""
    x, y = frame.right + 1, 0.0
    for swatch, name in entries:
        room = 15 * bool(swatch)
        text = shortened(name, frame.width - room)
        if x + room + text_width(text) > frame.right:
            x, y = frame.left, frame.take(9) + 4.5
        if swatch:
            swatch(x + 6, y)
        frame.sheet.text(x + room, y, text)
        x += room + text_width(text) + 9


def spread(wanted: Array, low: float, high: float, gap: float = PITCH) -> Array:
    """The places nearest to the ascending ``wanted`` that are ``gap`` apart and within bounds."""
    steps = gap * np.arange(len(wanted))
    if not len(wanted):
        return steps
    places: Array = np.clip(isotonic_regression(wanted - steps).x, low, high - steps[-1]) + steps
    return places


def named_among(
    places: Array, merits: Array, low: float, high: float, gap: float, reach: float
) -> Array:
    """Which ``places`` get a label, by merit, so that `spread` moves none beyond ``reach``."""
    named = np.empty(0, int)
    for row in np.argsort(-merits, kind="stable")[: np.count_nonzero(merits)]:
        more = np.sort(np.append(named, row))
        if (more.size - 1) * gap > high - low:
            break
        if np.abs(spread(places[more], low, high, gap) - places[more]).max() <= reach:
            named = more
    return named
