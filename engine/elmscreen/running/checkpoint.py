"""Finished units on disk, so that a run that was killed goes on from them."""

import hashlib
import shutil
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import quote
from zipfile import BadZipFile

from elmscreen import __version__
from elmscreen.arrays import Arrays, json_array, pack, unpack
from elmscreen.compute.units import OnProgress, Results, Stage
from elmscreen.data.cohort import Cohort
from elmscreen.running import provenance
from elmscreen.running.execution import Plan, WeightsSoFar
from elmscreen.running.result import Result
from elmscreen.running.spec import RunSpec
from elmscreen.running.variations.readings import READINGS

UNITS_FOLDER = ".elmscreen-units"


def _fingerprint(cohort: Cohort, spec: RunSpec) -> str:
    """Of all that a unit can depend on: the cohort, the settings, and the programs' versions."""
    digest = hashlib.sha256(replace(cohort, X=cohort.X[:0], problems=[]).to_bytes())
    digest.update(json_array([__version__, asdict(spec), provenance.describe(cohort)]).data)
    return digest.hexdigest()[:32]


class CheckpointedPlan:
    """The plan of ``spec``, which keeps each finished unit under ``folder`` and looks there first.

    Runs with other data or settings keep theirs apart, so a start by mistake costs no work.
    """

    def __init__(
        self, cohort: Cohort, spec: RunSpec, folder: Path, plan: Plan | None = None
    ) -> None:
        """``plan`` is one that adds variations to that of ``spec``."""
        self._plan = plan or spec.plan(cohort)
        self._folder = folder / UNITS_FOLDER / _fingerprint(cohort, spec)
        self._folder.mkdir(parents=True, exist_ok=True)

    def next_stage(self, results: Results) -> Stage:
        return self._plan.next_stage(results)

    def weights_so_far(self, key: str, results: Results) -> WeightsSoFar | None:
        return self._plan.weights_so_far(key, results)

    def reduce(self, results: Results) -> Result:
        return self._plan.reduce(results)

    def compute(self, key: str, results: Results, on_progress: OnProgress) -> Arrays:
        if key.startswith(READINGS):  # The files may have changed, in what only a variation reads.
            return self._plan.compute(key, results, on_progress)
        path = self._folder / f"{quote(key, safe='')}.npz"
        # A power cut can leave a file empty or cut short.
        with suppress(FileNotFoundError, EOFError, ValueError, BadZipFile):
            return unpack(path.read_bytes())
        arrays = self._plan.compute(key, results, on_progress)
        with NamedTemporaryFile(dir=self._folder, suffix=".part", delete=False) as file:
            file.write(pack(arrays, compress=False))
        Path(file.name).replace(path)
        return arrays


def drop_units(folder: Path) -> None:
    """Call it once the result is saved."""
    shutil.rmtree(folder / UNITS_FOLDER, ignore_errors=True)
