"""The record from which a run can be repeated."""

import json
import platform
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from elmscreen import __version__
from elmscreen.data.atlases import ATLASES
from elmscreen.data.cohort import Cohort
from elmscreen.evaluation.summary import (
    Provenance,
    Summary,
)
from elmscreen.problems import InputError, Problem
from elmscreen.reading.options import FILE_OPTIONS
from elmscreen.reading.vocabulary import folded

_PACKAGES = ("numpy", "scipy", "numba", "scikit-learn", "nilearn")


def describe(cohort: Cohort) -> Provenance:
    return {
        "data_sha256": cohort.digest(),
        "cohort_options": cohort.options,
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in _PACKAGES},
        "machine": f"{platform.system()} {platform.machine()}",
    }


def record(summary: Summary) -> dict[str, Any]:
    return {
        "version": summary["version"],
        "method": summary["method"],
        "preset": summary["preset"],
        "seed": summary["seed"],
        "settings": summary["settings"],
        "device": summary["settings"]["device"],
        **summary["provenance"],
    }


@dataclass(frozen=True)
class Record:
    """What repeating a run takes from its ``provenance.json``."""

    method: str
    preset: str
    seed: int
    settings: dict[str, Any]
    data_sha256: str
    cohort_options: dict[str, Any]
    version: str = __version__
    vary: dict[str, list[Any]] = field(default_factory=dict)

    @staticmethod
    def load(path: Path) -> Record:
        try:
            return TypeAdapter(Record).validate_python(json.loads(path.read_bytes()))
        except ValueError, RecursionError:
            raise InputError(Problem("This is no run's provenance.json.", file=str(path))) from None

    def options(self) -> dict[str, Any]:
        """Without those that name a file: only its name was recorded, not where it is."""
        return {
            name: value
            for name, value in self.cohort_options.items()
            if name not in FILE_OPTIONS or folded(str(value)) in (*ATLASES, "labels")
        }

    def warnings(self) -> list[Problem]:
        if self.version == __version__:
            return []
        cause = f"The run was made by ELMscreen {self.version}, and this is {__version__}."
        fix = "The result can differ as with another seed; use that version to get the same."
        return [Problem(cause, fix, severity="warning")]

    def check(self, cohort: Cohort) -> None:
        if cohort.digest() != self.data_sha256:
            files = [
                f"{name} {value}"
                for name, value in self.cohort_options.items()
                if name not in self.options()
            ]
            fix = f"Give the same files{': it had ' + ', '.join(files) if files else ''}."
            raise InputError(
                Problem("These are not the data of the run that is to be repeated.", fix)
            )
