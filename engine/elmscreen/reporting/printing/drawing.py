"""A figure by its name: drawn once, and saved in any format."""

import os
from collections.abc import Callable
from pathlib import Path

from elmscreen.inference.results import ALPHA
from elmscreen.problems import InputError, Problem
from elmscreen.reporting.figures.catalogue import FIGURES, FORMATS, charts_of
from elmscreen.reporting.figures.scene import Scene, View
from elmscreen.reporting.printing import charts, diagrams, glass, matrices, surfaces
from elmscreen.reporting.printing.composition import draw_any, draw_main
from elmscreen.reporting.printing.connectogram import draw_connectogram
from elmscreen.reporting.printing.sheet import MARGIN, SOFT, WIDTHS, Frame, Sheet, house_style
from elmscreen.reporting.wording import printable, sample_size
from elmscreen.running.result import Result

_DRAW: dict[str, Callable[[Frame, Scene, View], str]] = {
    "main": draw_main,
    "connectogram": draw_connectogram,
    "heatmap": matrices.draw_heatmap,
    "brain": glass.draw_brain,
    "components": glass.draw_components,
    "networks": matrices.draw_networks,
    "cortex": surfaces.draw_cortex,
    "subcortex": surfaces.draw_subcortex,
    "features": charts.draw_features,
    "regions": charts.draw_regions,
    "lobes": matrices.draw_lobes,
    "rounds": matrices.draw_rounds,
    "flow": diagrams.draw_flow,
    "procedure": diagrams.draw_procedure,
}
_WIDE = ("main", "connectogram", "heatmap", "brain", "components", "cortex", "rounds", "variations")


def _about_pairs(scene: Scene, view: View) -> str:
    n = sum(scene.features["p_fwer"][row] > ALPHA for row in view.rows) if view.name == "key" else 0
    return f" Those confirmed only in a pair ({n:,}) can have a small effect alone." if n else ""


class Drawing:
    """``name`` is a chart's that the result has or, given a ``scene`` and a ``view``, a picture's.

    Without ``columns``, it is as wide as suits it.
    """

    def __init__(
        self, result: Result, name: str, columns: int | None, shown: tuple[Scene, View] | None
    ) -> None:
        self.title, size = FIGURES[name], sample_size(result.summary)
        self.width = WIDTHS[columns or 1 + (name in _WIDE)]
        with house_style():
            self.sheet = Sheet(self.width)
            frame = Frame(self.sheet, MARGIN, MARGIN, self.width - 2 * MARGIN)
            if shown and name in _DRAW:
                caption = _DRAW[name](frame, *shown)
            else:
                caption = draw_any(frame, charts_of(result, (name,))[name])
            frame.take(3)
            if shown and shown[1].words in caption:
                frame.write(shown[1].words, color=SOFT)
                caption += _about_pairs(*shown)
            if name != "flow":
                frame.write(size, color=SOFT)
        self.height = frame.top + MARGIN
        self.caption = printable(f"{caption} {size}.")
        self._contents = {"txt": f"{self.caption}\n".encode()}

    def content(self, kind: str) -> bytes:
        """``svg``, ``pdf`` or ``png``; or ``txt``, which is the caption."""
        if kind not in self._contents:
            with house_style():
                self._contents[kind] = self.sheet.save(self.height, kind, self.title, self.caption)
        return self._contents[kind]

    def save(self, path: str | os.PathLike[str]) -> None:
        """In the format that its ending names."""
        if (kind := Path(path).suffix[1:].lower()) not in (*FORMATS, "txt"):
            fix = "End its name in .svg, .pdf or .png, or in .txt for the caption."
            raise InputError(Problem("A figure cannot be saved in this format.", fix, str(path)))
        Path(path).write_bytes(self.content(kind))

    def _repr_svg_(self) -> str:
        return self.content("svg").decode()
