"""Charts, described once. `plotted` draws them for the screen, and ``printing`` for paper."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from elmscreen.reporting.figures.style import BLUE, GREY, Figure, figure_of, plain

_MOST_MARKED = 30


@dataclass(frozen=True)
class Axis:
    title: str
    kind: Literal["number", "share", "count", "log"] = "number"
    limits: tuple[float, float] | None = None
    ticks: Sequence[float] = ()
    """Of a log axis."""


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float]
    y: Sequence[float | None]
    colour: str = BLUE
    style: Literal["solid", "dotted", "points", "cloud", "bars"] = "solid"
    symbol: Literal["circle", "square", "triangle-up", "diamond-open"] = "circle"
    interval: tuple[Sequence[float], Sequence[float]] | None = None
    """A band around a line, or whiskers on points."""
    notes: Sequence[str] = ()
    """What the screen says of each point."""

    @property
    def is_line(self) -> bool:
        return self.style in ("solid", "dotted")

    @property
    def is_marked(self) -> bool:
        return not self.is_line or len(self.x) <= _MOST_MARKED

    @property
    def bar_width(self) -> float:
        return min((b - a for a, b in zip(self.x, self.x[1:], strict=False)), default=0.01)


@dataclass(frozen=True)
class Rule:
    """A dashed line across the chart. Along ``both`` axes it is the diagonal."""

    label: str
    axis: Literal["x", "y", "both"]
    at: float = 0


@dataclass(frozen=True)
class Chart:
    caption: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    rules: Sequence[Rule] = ()


@dataclass(frozen=True)
class Estimate:
    """A row of a forest plot. One without a value is a heading, or had too few people."""

    label: str
    value: float | None = None
    interval: Sequence[float] | None = None
    text: str = ""
    is_bold: bool = False


@dataclass(frozen=True)
class Forest:
    caption: str
    axis: Axis
    rows: Sequence[Estimate]
    chance: float


def _axis(axis: Axis) -> dict[str, Any]:
    forms: dict[str, dict[str, Any]] = {
        "number": {"hoverformat": ".3~r"},
        "share": {"tickformat": ".0%", "hoverformat": ".1%"},
        "count": {"tickformat": ",~r"},
        "log": {"type": "log", "tickvals": axis.ticks, "ticktext": [f"{t:,g}" for t in axis.ticks]},
    }
    limits = {"range": axis.limits} if axis.limits else {}
    title = {"title": {"text": plain(axis.title)}, "automargin": True, "zeroline": False}
    return title | forms[axis.kind] | limits


def rule_shape(rule: Rule, diagonal: Sequence[float] = (0, 1)) -> dict[str, Any]:
    shape: dict[str, Any] = {"type": "line", "line": {"color": GREY, "dash": "dash", "width": 1.5}}
    if rule.axis == "both":
        return shape | {f"{axis}{end}": diagonal[end] for axis in "xy" for end in (0, 1)}
    at, along = rule.axis, "y" if rule.axis == "x" else "x"
    label = {"text": rule.label, "textposition": "end", "yanchor": "bottom", "xanchor": "right"}
    shape |= {f"{along}ref": "paper", f"{along}0": 0, f"{along}1": 1}
    return shape | {f"{at}0": rule.at, f"{at}1": rule.at, "label": label}


def _whiskers(values: Sequence[Any], low: Sequence[Any], high: Sequence[Any]) -> dict[str, Any]:
    def reach(ends: Sequence[Any]) -> list[float | None]:
        return [None if end is None else abs(end - v) for end, v in zip(ends, values, strict=True)]

    return {"array": reach(high), "arrayminus": reach(low), "width": 0, "thickness": 1.5}


def _traces(series: Series) -> list[dict[str, Any]]:
    trace: dict[str, Any] = {"x": series.x, "y": series.y, "name": plain(series.name)}
    trace |= {"showlegend": bool(series.name), "marker": {"color": series.colour}}
    if series.notes:
        trace |= {"text": series.notes, "hovertemplate": "%{y} %{text}<extra></extra>"}
    if series.style == "bars":
        return [trace | {"type": "bar", "width": series.bar_width}]
    mode = "+".join(["lines"] * series.is_line + ["markers"] * series.is_marked)
    line = {"color": series.colour, "dash": "dot" if series.style == "dotted" else "solid"}
    trace |= {"type": "scatter", "mode": mode, "line": line, "connectgaps": True}
    trace["marker"] |= {"symbol": series.symbol, "opacity": 0.6 if series.style == "cloud" else 1}
    if series.symbol == "diamond-open":
        trace["marker"] |= {"size": 16, "line": {"width": 2}}
    if series.interval is None:
        return [trace]
    if not series.is_line:
        return [trace | {"error_y": _whiskers(series.y, *series.interval)}]
    low, high = series.interval
    band: dict[str, Any] = {
        "type": "scatter",
        "x": [*series.x, *series.x[::-1]],
        "y": [*low, *high[::-1]],
    }
    band |= {"mode": "none", "fill": "toself", "fillcolor": series.colour, "opacity": 0.15}
    return [band | {"showlegend": False, "hoverinfo": "skip"}, trace]


def _forest(forest: Forest) -> Figure:
    rows, places = forest.rows, list(range(len(forest.rows)))
    values = [row.value for row in rows]
    low, high = ([row.interval[end] if row.interval else None for row in rows] for end in (0, 1))
    trace: dict[str, Any] = {"type": "scatter", "mode": "markers", "x": values, "y": places}
    trace |= {"marker": {"color": BLUE, "size": 8}, "error_x": _whiskers(values, low, high)}
    trace |= {"text": [row.text for row in rows], "hovertemplate": "%{text}<extra></extra>"}
    labels = [plain(row.label if len(row.label) < 48 else f"{row.label[:46]}…") for row in rows]
    labels = [f"<b>{t}</b>" if row.is_bold else t for t, row in zip(labels, rows, strict=True)]
    yaxis = {"tickvals": places, "ticktext": labels, "range": [len(rows) - 0.5, -0.5]}
    yaxis |= {"automargin": True, "zeroline": False, "ticklabelstandoff": 8}
    return figure_of(
        [trace],
        xaxis=_axis(forest.axis),
        yaxis=yaxis,
        shapes=[rule_shape(Rule("Chance", "x", forest.chance))],
        meta={"height": 80 + 22 * len(rows)},
    )


def plotted(chart: Chart | Forest) -> Figure:
    if isinstance(chart, Forest):
        return _forest(chart)
    return figure_of(
        [trace for series in chart.series for trace in _traces(series)],
        xaxis=_axis(chart.x),
        yaxis=_axis(chart.y),
        shapes=[rule_shape(rule, chart.x.limits or (0, 1)) for rule in chart.rules],
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
    )
