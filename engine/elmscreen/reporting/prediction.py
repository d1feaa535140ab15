"""`predict` as users call it: its result can be printed and saved."""

import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, ParamSpec

from elmscreen.problems import InputError, Problem
from elmscreen.running import validation
from elmscreen.running.result import Result

if TYPE_CHECKING:
    from elmscreen.reporting.printing.drawing import Drawing

P = ParamSpec("P")


class Prediction(Result):
    def save(
        self, folder: str | os.PathLike[str], *, title: str | None = None, subjects: bool = False
    ) -> None:
        """Write what ``elmscreen predict --report`` does. It never replaces a run's result.

        Parameters
        ----------
        folder : str or path
        title : str, optional
            Of the report; by default the folder's name.
        subjects : bool, default=False
            List and explain each subject's prediction in the report.
        """
        from elmscreen.reporting.folder import write_folder

        if ((path := Path(folder)) / "model.npz").exists():
            cause = "It holds a run's result, which a prediction's would replace."
            raise InputError(Problem(cause, "Choose another folder.", str(path)))
        write_folder(self, path, title or path.resolve().name, subjects=subjects)

    def figure(self, name: str, *, columns: int | None = None) -> Drawing:
        """For print, as a run's: "replication", "calibration", "subgroups" or "sites"."""
        from elmscreen.reporting.publication import Publication

        return Publication(self, columns=columns).drawing(name)

    def __repr__(self) -> str:
        verdict = self.summary["verdict"]
        return "\n".join([verdict["headline"], *verdict["details"]])


def _as_prediction[**P](apply: Callable[P, Result]) -> Callable[P, Prediction]:
    @wraps(apply)
    def applied(*arguments: P.args, **options: P.kwargs) -> Prediction:
        return Prediction(**vars(apply(*arguments, **options)))

    return applied


predict = _as_prediction(validation.predict)
