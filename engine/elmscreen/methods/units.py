"""A method's share in one run: its screenings, its further units, its tables and its sentences."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

from elmscreen.arrays import Array, Payload
from elmscreen.compute.units import OnProgress, Results, Stage, Unit
from elmscreen.data.tables import Table
from elmscreen.evaluation.final_elm import FinalElm
from elmscreen.evaluation.samples import Sample, Samples
from elmscreen.evaluation.study import Split, Study
from elmscreen.evaluation.summary import MethodSummary
from elmscreen.learners.selection import Selection
from elmscreen.methods.costs import Costs
from elmscreen.methods.settings import MethodSettings
from elmscreen.prose import Prose


@dataclass(frozen=True)
class MethodResults:
    summary: MethodSummary = field(default_factory=MethodSummary)
    tables: dict[str, Table] = field(default_factory=dict)
    """Its own, or further columns of the shared ones."""
    rivals: dict[str, Array] = field(default_factory=dict)
    """Other classifiers' held-out scores on the screened features."""


class MethodUnits[S: MethodSettings, C: Costs[Any]](ABC):
    """Only `screen` and `describe` are needed: each split is then one unit, ``screen/S``."""

    reported_units: ClassVar[str] = "screen/0"
    """Starts the keys of the units that the reported weights come from."""

    def __init__(self, study: Study, settings: S, preset: str, costs: C) -> None:
        self.study = study
        self.settings = settings
        self.preset = preset
        self.costs = costs
        self.seed = study.seed
        self.samples = Samples(study, self.reported_split(study), settings.scaling)
        self.final_elm = FinalElm(settings.elm, study.seed)

    @abstractmethod
    def screen(self, sample: Sample, on_progress: OnProgress) -> Selection:
        """A whole screening in one go."""

    @abstractmethod
    def describe(self, results: Results, prose: Prose) -> None:
        """Say what the reported screening did."""

    def reported_split(self, study: Study) -> Split:
        return study.everyone

    def screening_stage(self, results: Results) -> Stage:
        """The next units of the screenings of all splits; none once `selection` can answer."""
        return Stage([Unit(f"screen/{s}", self.costs.screening) for s in self.samples.numbers])

    def selection(self, results: Results, s: int) -> Selection:
        return Selection.from_arrays(results[f"screen/{s}"])

    def units_beside_folds(self) -> list[Unit]:
        return []

    def late_units(self, results: Results) -> list[Unit]:
        """Units that the first result does not wait for. Before then, only their cost is used."""
        return []

    def compute(self, key: str, results: Results, on_progress: OnProgress) -> Payload:
        s = int(key.removeprefix("screen/"))
        return self.screen(self.samples.get(results, s), on_progress)

    def reduce(self, results: Results) -> MethodResults:
        return MethodResults()
