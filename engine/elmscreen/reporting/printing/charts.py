"""Charts, forest plots and bars."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from elmscreen.arrays import Array
from elmscreen.reporting.figures.charts import Axis, Chart, Forest, Series
from elmscreen.reporting.figures.scales import direction_colours
from elmscreen.reporting.figures.scene import MOST_BARS, Scene, View
from elmscreen.reporting.figures.style import BLUE, GREY
from elmscreen.reporting.printing.keys import Swatch, key, patch
from elmscreen.reporting.printing.sheet import (
    INK,
    NORMAL,
    SOFT,
    Frame,
    shortened,
    widest,
    wrapped,
)
from elmscreen.rounding import minus

_MARKERS = {"circle": "o", "square": "s", "triangle-up": "^", "diamond-open": "D"}
_DASHES: dict[str, Any] = {"color": SOFT, "linewidth": 0.6, "linestyle": (0, (4, 2.5))}
_ROW = 10.0


def _limits(axis: Axis, values: Any) -> tuple[float, float]:
    if axis.limits:
        return axis.limits
    known = np.array(values, float)
    known = np.log(known[known > 0]) if axis.kind == "log" else known[np.isfinite(known)]
    low, high = (known.min(), known.max()) if known.size else (0, 1)
    room = 0.05 * (high - low) or 0.1
    ends = [low - room, high + room]
    low, high = np.exp(ends) if axis.kind == "log" else ends
    return low, high


def _ticks(axis: Axis, limits: tuple[float, float], length: float) -> dict[float, str]:
    low, high = limits
    if axis.kind == "log":
        places = [tick for tick in axis.ticks if low <= tick <= high]
        places = places if len(places) > 1 else [float(f"{(low * high) ** 0.5:.1g}")]
    else:
        n = int(np.clip(length / 28, 2, 6))
        locator = MaxNLocator(n, steps=[1, 2, 5, 10], integer=axis.kind == "count")
        places = [round(v, 10) + 0.0 for v in locator.tick_values(low, high) if low <= v <= high]
    if axis.kind == "share":
        return {v: f"{100 * v:g}" for v in places if 0 <= v <= 1}
    return {v: minus(f"{v:,.10f}".rstrip("0").rstrip(".")) for v in places}


def _title(axis: Axis) -> str:
    return axis.title + ", %" * (axis.kind == "share")


def _set_axis(axes: Axes, name: str, axis: Axis, limits: tuple[float, float], size: float) -> None:
    ticks = _ticks(axis, limits, size)
    axes.set(**{f"{name}scale": "log" if axis.kind == "log" else "linear"})
    getattr(axes, f"set_{name}ticks")(list(ticks), list(ticks.values()))
    axes.minorticks_off()
    axes.set(**{f"{name}lim": limits})


def _write_x_title(frame: Frame, left: float, width: float, axis: Axis) -> None:
    frame.take(13)
    room = 2 * min(left + width / 2 - frame.left, frame.right - left - width / 2)
    under = Frame(frame.sheet, left + (width - room) / 2, frame.top, room)
    under.write(_title(axis), NORMAL, "center")
    frame.go_below([under], 2)


def _style(series: Series) -> dict[str, Any]:
    style: dict[str, Any] = {"color": series.colour, "linewidth": 1, "markersize": 2.8}
    style["linestyle"] = {"solid": "-", "dotted": ":"}.get(series.style, "none")
    style["marker"] = _MARKERS[series.symbol] if series.is_marked else "none"
    if series.symbol == "diamond-open":
        style |= {"markersize": 6, "markerfacecolor": "none", "color": INK}
    if series.style == "cloud":
        style |= {"alpha": 0.5, "markeredgewidth": 0}
    return style | ({"marker": "s", "markersize": 5} if series.style == "bars" else {})


def _draw_series(axes: Axes, series: Series) -> None:
    x, y = np.array(series.x, float), np.array(series.y, float)
    known = ~np.isnan(y)
    if series.style == "bars":
        axes.bar(x, y, 0.92 * series.bar_width, color=series.colour)
        return
    if series.interval is not None:
        low, high = np.array(series.interval, float)
        if series.is_line:
            axes.fill_between(x, low, high, color=series.colour, alpha=0.15, linewidth=0)
        else:
            axes.vlines(x, low, high, series.colour, linewidth=0.7)
    axes.plot(x[known], y[known], **_style(series))


def _swatch(frame: Frame, style: dict[str, Any], x: float, y: float) -> None:
    frame.sheet.canvas.plot([x - 6, x, x + 6], [y] * 3, markevery=[1], **style)


def draw_chart(frame: Frame, chart: Chart, largest: float) -> str:
    """A square chart's side is at most ``largest`` points."""

    def values(name: str) -> list[Any]:
        lists = [getattr(series, name) for series in chart.series]
        lists += [end for s in chart.series if name == "y" for end in s.interval or ()]
        return [v for one in lists for v in one] + [r.at for r in chart.rules if r.axis == name]

    x, y = _limits(chart.x, values("x")), _limits(chart.y, values("y"))
    if chart.series[0].style == "bars":
        y = (0, 1.05 * max(values("y")))
    is_square = any(rule.axis == "both" for rule in chart.rules)
    y_title = wrapped(_title(chart.y), 0.55 * frame.width, NORMAL)
    margin = 9 * len(y_title) + widest(list(_ticks(chart.y, y, 200).values())) + 9
    width = min(frame.width - margin - 8, largest if is_square else 1000)
    height = width if is_square else min(0.68 * width, 230)
    left, top = frame.left + (frame.width - width + margin - 8) / 2, frame.take(height + 4) + 4
    axes = frame.sheet.axes(left, top, width, height)
    for series in chart.series:
        _draw_series(axes, series)
    for rule in chart.rules:
        at = (rule.at, rule.at)
        axes.plot(at if rule.axis == "x" else x, at if rule.axis == "y" else y, **_DASHES)
    _set_axis(axes, "x", chart.x, x, width)
    _set_axis(axes, "y", chart.y, y, 200)
    for n, line in enumerate(y_title):
        place = left - margin + 9 * n + 4, top + height / 2
        frame.sheet.text(*place, line, "center", NORMAL, rotation=90)
    _write_x_title(frame, left, width, chart.x)
    entries: list[tuple[Swatch | None, str]] = [
        (partial(_swatch, frame, _style(series)), series.name) for series in chart.series
    ]
    key(
        frame,
        entries
        + [(partial(_swatch, frame, _DASHES), rule.label) for rule in chart.rules if rule.label],
    )
    return chart.caption


def _rows(
    frame: Frame, labels: list[str], texts: list[str], header: str, bold: list[bool]
) -> tuple[Axes, Array, float, float]:
    """Labels at the left, texts at the right, and axes between: with each row's place on them."""
    sheet, beside = frame.sheet, widest([*texts, header]) + 6
    room = min(widest(labels) * 1.1, frame.width - beside - max(62, 0.3 * frame.width))
    sheet.text(frame.right, frame.take(_ROW) + 4, header, "right", color=SOFT)
    top, middles = frame.top, []
    for label, text, is_bold in zip(labels, texts, bold, strict=True):
        lines = wrapped(label, room + 0.1, bold=is_bold)
        if len(lines) > 3:
            lines[2:] = [shortened(" ".join(lines[2:]), 0.9 * room)]
        start = frame.take(height := _ROW + 7 * (len(lines) - 1))
        for n, line in enumerate(lines):
            weight = "bold" if is_bold else "normal"
            sheet.text(frame.left, start + _ROW / 2 + 7 * n, line, weight=weight)
        sheet.text(frame.right, start + height / 2, text, "right")
        middles.append(start + height / 2)
    frame.take(2)
    left, width = frame.left + room + 6, frame.width - room - 6 - beside
    axes = sheet.axes(left, top, width, frame.top - top)
    axes.set(ylim=(frame.top, top), yticks=[])
    axes.spines["left"].set_visible(False)
    return axes, np.array(middles), left, width


def draw_forest(frame: Frame, forest: Forest) -> str:
    rows = forest.rows
    labels, texts = [row.label for row in rows], [row.text for row in rows]
    bold = [row.is_bold for row in rows]
    axes, y, left, width = _rows(frame, labels, texts, "Estimate (95% CI)", bold)
    values = np.array([row.value for row in rows], float)
    low, high = np.array([row.interval or (None, None) for row in rows], float).T
    axes.axvline(forest.chance, **_DASHES)
    axes.hlines(y, low, high, BLUE, linewidth=0.8)
    axes.plot(values, y, "o", color=BLUE, markersize=3)
    limits = _limits(forest.axis, [*values, *low, *high, forest.chance])
    _set_axis(axes, "x", forest.axis, limits, width)
    _write_x_title(frame, left, width, forest.axis)
    key(frame, [(partial(_swatch, frame, _DASHES), "Chance")])
    return forest.caption


def _bars(
    frame: Frame, labels: list[str], values: Array, fills: Any, title: str, beside: list[str]
) -> None:
    """``beside`` is a header, and a text for each bar."""
    if not labels:
        frame.write("None", NORMAL, "center")
        return
    axes, y, left, width = _rows(frame, labels, beside[1:], beside[0], [False] * len(labels))
    axes.barh(y, values, 6.5, color=fills)
    axes.axvline(0, color=INK, linewidth=0.5)
    axis = Axis(title)
    _set_axis(axes, "x", axis, _limits(axis, [0, *values]), width)
    _write_x_title(frame, left, width, axis)


def draw_features(frame: Frame, scene: Scene, view: View) -> str:
    rows, palette = view.rows[:MOST_BARS], direction_colours(len(scene.directions))
    labels = [scene.label(row, full=frame.is_wide and not scene.linked) for row in rows]
    values, title = (scene.weights, "Weight") if view.by_weight else (scene.effects, "")
    beside = ["Weight", *map(str, scene.weights[rows])]
    fills = [palette[side] for side in scene.sides[rows]]
    _bars(frame, labels, values[rows], fills, title or scene.effect_name, beside)
    key(
        frame, [(patch(frame, palette[n]), name) for n, name in enumerate(scene.directions) if name]
    )
    first = f"The {rows.size} highest-ranked of the" if rows.size < view.rows.size else "The"
    return (
        f"{first} {view.words}. A weight is the number of the {scene.summary['n_rounds']:,} "
        "screening rounds that kept the feature. Effect sizes come from the people who chose the "
        "features, so the largest are overstated."
    )


def draw_regions(frame: Frame, scene: Scene, view: View) -> str:
    counts = scene.by_region(view.rows)
    weights = np.ones(scene.weights.size) if view.name.startswith("round") else scene.weights
    means = scene.by_region(view.rows, weights) / np.maximum(scene.by_region(scene.order), 1)
    best = [n for n in np.argsort(-means, kind="stable") if counts[n]][:MOST_BARS]
    labels = [scene.regions[n]["label"] for n in best]
    beside = [f"{scene.noun.capitalize()}s", *(f"{counts[n]:,}" for n in best)]
    _bars(frame, labels, means[best], GREY, f"Mean weight of its {scene.noun}s", beside)
    return (
        f"The regions with the highest mean weight, counting only the {view.words}. "
        "At the right is how many of those belong to each region. A weight is the number of "
        "screening rounds that kept one."
    )
