"""A sheet of paper, laid out from the top down in points, so that type has the size it is given."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox

from elmscreen.reporting.wording import printable

MM = 72 / 25.4
WIDTHS = {1: 89 * MM, 2: 183 * MM}
"""By the number of a journal's columns."""
SMALL, NORMAL = 6.0, 7.0
PITCH = 6.3
"""The least distance between two labels of the small size."""
INK, SOFT, FAINT = "#111111", "#555555", "#c8c8c8"
DPI = 300
MARGIN = 3.0
_LONGEST = 1400.0
_FONTS = ("Arial", "Liberation Sans", "Helvetica")
_FOR_OTHER_SCRIPTS = ("Noto Sans CJK JP", "Arial Unicode MS", "WenQuanYi Zen Hei")


@cache
def _families() -> list[str]:
    """Journals ask for Arial or its like. Matplotlib brings DejaVu, so that one is always there."""
    installed = set(fontManager.get_font_names())
    others = [name for name in _FOR_OTHER_SCRIPTS if name in installed]
    return [*[name for name in _FONTS if name in installed][:1], "DejaVu Sans", *others]


@contextmanager
def house_style() -> Iterator[None]:
    """All drawing and saving goes inside. The caller's own settings neither matter nor change."""
    settings = {
        "font.family": _families(),
        "font.size": SMALL,
        "text.parse_math": False,
        "text.hinting": "none",
        "svg.fonttype": "none",
        "svg.hashsalt": "elmscreen",
        "pdf.fonttype": 42,
        "axes.linewidth": 0.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        **{f"{axis}tick.major.{what}": n for axis in "xy" for what, n in _TICKS.items()},
    }
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


_TICKS = {"width": 0.5, "size": 2.5, "pad": 2}


@lru_cache(20_000)
def text_width(text: str, size: float = SMALL, bold: bool = False) -> float:
    font = FontProperties(family=_families(), size=size, weight="bold" if bold else "normal")
    return float(text_to_path.get_text_width_height_descent(printable(text), font, False)[0])


def widest(texts: Sequence[str], size: float = SMALL) -> float:
    return max((text_width(text, size) for text in texts), default=0)


def shortened(text: str, width: float, size: float = SMALL) -> str:
    """In the middle, since names differ most at their ends."""
    short, keep = text, min(len(text), int(width))
    while keep > 2 and text_width(short, size) > width:
        keep -= 1 + keep // 16
        short = f"{text[: keep - keep // 2]}…{text[-(keep // 2) :]}"
    return short


def wrapped(text: str, width: float, size: float = SMALL, bold: bool = False) -> list[str]:
    lines: list[str] = []
    for word in printable(text).split(" "):
        if lines and text_width(f"{lines[-1]} {word}", size, bold) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(shortened(word, width, size))
    return lines


class Sheet:
    def __init__(self, width: float) -> None:
        self.width = width
        self.figure = Figure((width / 72, _LONGEST / 72))
        self.canvas = self.axes(0, 0, width, _LONGEST)
        self.canvas.set(xlim=(0, width), ylim=(_LONGEST, 0))
        self.canvas.set_axis_off()

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        across, down = self.width, _LONGEST
        box = left / across, 1 - (top + height) / down, width / across, height / down
        return self.figure.add_axes(box, facecolor="none")

    def text(
        self, x: float, y: float, text: str, ha: str = "left", size: float = SMALL, **style: Any
    ) -> None:
        """``y`` is the middle of the line."""
        style = {"color": INK, "va": "center_baseline", "rotation_mode": "anchor"} | style
        self.canvas.text(x, y, printable(text), ha=ha, size=size, zorder=5, **style)

    def lines(self, lines: Any, colours: Any = FAINT, width: Any = 0.4, **style: Any) -> None:
        drawn = LineCollection(lines, colors=colours, linewidths=width, **{"zorder": 2} | style)
        self.canvas.add_collection(drawn, autolim=False)

    def polygons(self, corners: Any, fills: Any, outline: Any = "none", **style: Any) -> None:
        style = {"linewidths": 0.4, "zorder": 1} | style
        drawn = PolyCollection(corners, facecolors=fills, edgecolors=outline, **style)
        self.canvas.add_collection(drawn, autolim=False)

    def boxes(self, x: Any, y: Any, width: Any, height: Any, fills: Any, **style: Any) -> None:
        x, y, width, height = np.broadcast_arrays(np.atleast_1d(x), y, width, height)
        corners = [[x, y], [x + width, y], [x + width, y + height], [x, y + height]]
        self.polygons(np.transpose(corners, (2, 0, 1)), fills, **style)

    def dots(self, points: Any, diameter: Any, fills: Any, outline: Any = "none") -> None:
        x, y = np.reshape(points, (-1, 2)).T
        style = {"facecolors": fills, "edgecolors": outline, "linewidths": 0.4, "zorder": 3}
        self.canvas.scatter(x, y, np.square(diameter), **style)

    def save(self, height: float, kind: str, title: str, caption: str) -> bytes:
        """The top ``height`` points. No date goes in, so the same figure has the same bytes."""
        about: dict[str, dict[str, str | None]] = {
            "svg": {"Description": caption, "Date": None},
            "pdf": {"Subject": caption, "CreationDate": None},
            "png": {"Description": caption},
        }
        box = Bbox([[0, (_LONGEST - height) / 72], [self.width / 72, _LONGEST / 72]])
        metadata = about[kind] | {"Title": title}
        file = io.BytesIO()
        self.figure.savefig(file, format=kind, dpi=DPI, bbox_inches=box, metadata=metadata)
        return file.getvalue()


@dataclass
class Frame:
    """A column of a sheet. Whatever is drawn in it moves its ``top`` down."""

    sheet: Sheet
    left: float
    top: float
    width: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def middle(self) -> float:
        return self.left + self.width / 2

    @property
    def is_wide(self) -> bool:
        return self.width > 400

    def take(self, height: float) -> float:
        """The top of the next ``height`` points."""
        self.top += height
        return self.top - height

    def write(self, text: str, size: float = SMALL, ha: str = "left", **style: Any) -> None:
        x = self.left if ha == "left" else self.middle
        for line in wrapped(text, self.width, size, "weight" in style):
            self.sheet.text(x, self.take(1.25 * size) + 0.6 * size, line, ha, size, **style)

    def columns(self, shares: Sequence[float], gap: float = 12) -> list[Frame]:
        """Side by side. Give them to `go_below` when they are filled."""
        widths = np.array(shares) / sum(shares) * (self.width - gap * (len(shares) - 1))
        lefts = self.left + np.cumsum(widths + gap) - widths - gap
        return [Frame(self.sheet, x, self.top, w) for x, w in zip(lefts, widths, strict=True)]

    def go_below(self, frames: Sequence[Frame], gap: float = 0) -> None:
        self.top = max(frame.top for frame in frames) + gap
