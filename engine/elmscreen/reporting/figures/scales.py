"""Colour scales, for screen and print. They keep their meaning under colour blindness."""

import math
from dataclasses import dataclass

import numpy as np

from elmscreen.arrays import Array
from elmscreen.reporting.figures.style import BLUE, CATEGORIES, ORANGE, WEIGHT_STEPS
from elmscreen.rounding import minus

WEIGHT_COLOURS = ["#bcd8ec", "#7db4da", "#3a8ac2", "#125a9c", "#08285a"]
_NIL = "#e4e4e4"
"""Not white, which is for what is not shown."""
_SIGNED = ["#08386b", "#3c8cc4", _NIL, "#e8843c", "#8f2d04"]
_RAMPS = [("#a6d0f0", "#003f73"), ("#fbc38f", "#9c3a00"), ("#9fe0c8", "#00614a")]
_RAMPS += [("#f0c2dc", "#8c2d63")]
"""From pale to deep, in the hues of the first four `CATEGORIES`."""
_PLAIN = ["#d8d5e8", "#8c84bf", "#3f1a7a"]
THEMED = {c: f"var(--signed-{n})" for n, c in enumerate(_SIGNED, 1)}
"""What the page's style sheet calls a colour, so that a dark screen can have another."""
THEMED |= dict(zip(WEIGHT_COLOURS, WEIGHT_STEPS, strict=True))


@dataclass(frozen=True)
class Scale:
    """Positions along it run from 0 to 1."""

    title: str
    stops: list[tuple[float, str]]
    ticks: list[tuple[float, str]]
    sides: list[tuple[float, str]]
    """What its parts mean, each at its middle."""
    shades: Array
    """The position of each value that it was made for."""


def _evenly(colours: list[str]) -> list[tuple[float, str]]:
    return [(n / (len(colours) - 1), colour) for n, colour in enumerate(colours)]


def _limit(values: Array) -> float:
    """The next round number, whose half is round too."""
    largest = float(np.fmax.reduce(np.abs(values), axis=None, initial=0)) or 1
    unit = 10.0 ** math.floor(math.log10(largest))
    return next(n for n in (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10) if n * unit >= largest) * unit


def signed_scale(title: str, values: Array, higher: str, lower: str) -> Scale:
    limit = _limit(values)
    ticks = [(n / 4, minus(f"{limit * (n / 2 - 1):g}")) for n in range(5)]
    sides = [(0.25, lower), (0.75, higher)]
    return Scale(title, _evenly(_SIGNED), ticks, sides, 0.5 + values / limit / 2)


def plain_scale(title: str, values: Array, colours: list[str] = _PLAIN) -> Scale:
    limit = _limit(values)
    ticks = [(n / 2, f"{limit * n / 2:g}") for n in range(3)]
    return Scale(title, _evenly(colours), ticks, [], values / limit)


def weight_scale(weights: Array, n_rounds: int) -> Scale:
    top = max(1, int(weights.max()))
    ticks = [(n / top, str(n)) for n in sorted({0, top // 2, top})]
    title = f"Weight: rounds that kept the feature, of {n_rounds:,}"
    return Scale(title, _evenly(WEIGHT_COLOURS), ticks, [], weights / top)


def grouped_scale(title: str, values: Array, side: Array, names: list[str]) -> Scale:
    """A stretch for each of the ``names``, in which its hue deepens with the value."""
    limit, n = _limit(values), len(names)
    stops = [((k + 0.999 * end) / n, _RAMPS[k][end]) for k in range(n) for end in (0, 1)]
    stops[-1] = (1, stops[-1][1])
    ticks = [((k + half) / n, f"{limit * half:g}") for k in range(n) for half in (0, 0.5)]
    sides = [((k + 0.5) / n, name) for k, name in enumerate(names)]
    return Scale(title, stops, ticks, sides, (side + np.clip(values / limit, 0.01, 0.99)) / n)


def direction_colours(n_directions: int) -> list[str]:
    """Where a direction has one colour, and no scale."""
    return {1: [_PLAIN[1]], 2: [ORANGE, BLUE]}.get(n_directions, CATEGORIES[:n_directions])
