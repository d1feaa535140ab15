"""The files for a manuscript. What draws and typesets them loads only when one is asked for."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, TypedDict

from elmscreen.problems import InputError, Problem
from elmscreen.reporting.figures.catalogue import FIGURES, FORMATS, charts_of, figures_of
from elmscreen.reporting.figures.scene import Scene, View
from elmscreen.running.result import PREDICTION, Result

if TYPE_CHECKING:
    from elmscreen.reporting.printing.drawing import Drawing

MANUSCRIPT = "manuscript.docx"
_KINDS = (*FORMATS, "txt")
PRINTED_FILES = frozenset(
    [MANUSCRIPT, *(f"figures/{n}.{kind}" for n in FIGURES for kind in _KINDS)]
)


class Contents(TypedDict):
    """Each with its words."""

    figures: dict[str, str]
    views: dict[str, str]


class Publication:
    """``show`` names a view of the features. ``columns`` is 1, 2, or None for what suits each."""

    def __init__(self, result: Result, show: str | None = None, columns: int | None = None) -> None:
        if columns not in (None, 1, 2):
            raise InputError(Problem(f"A figure cannot be {columns} columns wide.", "Give 1 or 2."))
        self._result, self.columns = result, columns
        self._shown: tuple[Scene, View] | None = None
        self.figures = {name: FIGURES[name] for name in charts_of(result)}
        if result.summary["method"] != PREDICTION:
            scene = Scene(result)
            self._shown, self.figures = (scene, scene.view(show)), figures_of(scene)
        self.drawing = cache(self._drawing)

    def _drawing(self, name: str) -> Drawing:
        if name not in self.figures:
            fix = f"Choose from: {', '.join(self.figures)}."
            raise InputError(Problem(f"This result has no figure {name[:40]!r}.", fix))
        from elmscreen.reporting.printing.drawing import Drawing

        return Drawing(self._result, name, self.columns, self._shown)

    def contents(self) -> Contents:
        views = self._shown[0].views if self._shown else {}
        return {"figures": self.figures, "views": {n: view.words for n, view in views.items()}}

    def file_names(self) -> list[str]:
        """A prediction has charts, but no manuscript."""
        figures = [f"figures/{name}.{kind}" for name in self.figures for kind in _KINDS]
        return figures + [MANUSCRIPT] * bool(self._shown)

    def file(self, name: str, title: str) -> bytes:
        """``title`` names the cohort."""
        if name == MANUSCRIPT and self._shown:
            from elmscreen.reporting.manuscript.document import manuscript

            return manuscript(title, *self._shown, self.drawing)
        figure, kind = name.removeprefix("figures/").split(".")
        return self.drawing(figure).content(kind)

    def files(self, title: str) -> Iterator[tuple[str, bytes]]:
        return ((name, self.file(name, title)) for name in self.file_names())
