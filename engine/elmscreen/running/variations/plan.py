"""The plan of a grid: the variations' cohorts are read, the main analysis runs, then the others.

Besides the main analysis's, the keys are ``readings/GRID/P`` and ``variation/WORK/KEY``. Reading
comes first, so that a variation that cannot be run is known before any time is spent.
"""

from dataclasses import replace
from threading import Lock

from elmscreen.arrays import Arrays
from elmscreen.compute.units import OnProgress, Results, Stage, Unit
from elmscreen.data.cohort import Cohort, Reader
from elmscreen.running.blending import Blender
from elmscreen.running.execution import WeightsSoFar
from elmscreen.running.result import Result
from elmscreen.running.variations.analysis import VariedAnalysis, fitting_units, tangent_units
from elmscreen.running.variations.grid import Grid
from elmscreen.running.variations.readings import READINGS, Readings
from elmscreen.running.variations.sharing import SCREENING, VARIATION, Work
from elmscreen.running.variations.tables import with_variations


class GridPlan:
    def __init__(self, cohort: Cohort, grid: Grid, read: Reader | None) -> None:
        self._grid = grid
        self._main = grid.main.plan(cohort)
        self._readings = Readings(grid, cohort, read)
        self._works: list[Work] = []
        self._cohorts: dict[str, Cohort] = {}
        self._blenders: dict[str, Blender] = {}
        self._lock = Lock()

    def _work(self, results: Results) -> list[Work]:
        """Of each analysis, the main one first."""
        if not self._works:
            works = []
            for variation in self._grid.variations:
                description, identity = self._readings.about(results, variation)
                spec = variation.spec(description)
                n_labelled = sum(description["classes"].values()) or description["n_subjects"]
                costs = spec.costs(description | {"n_subjects": n_labelled})
                works.append(Work(spec, identity, costs, bool(description["covariates"])))
            self._works = works
        return self._works

    def _units(self, results: Results) -> list[dict[str, tuple[int, Unit]]]:
        """Of two stages, by shared key: a variation that needs a unit, and the unit."""
        works = self._work(results)
        stages: list[dict[str, tuple[int, Unit]]] = [{}, {}]
        by_cohort = sorted(
            enumerate(works), key=lambda item: (item[1].identity.values, item[1].identity.whole)
        )
        for number, work in by_cohort:
            lists = tangent_units(work), fitting_units(work, self._grid.screens)
            for stage, units in zip(stages, lists, strict=True):
                for unit in units:
                    if (key := work.shared_key(unit.key, works[0])) != unit.key:
                        stage.setdefault(key, (number, unit))
        return stages

    def next_stage(self, results: Results) -> Stage:
        if keys := self._readings.keys_left(results):
            later = self._main.units.costs.total + self._grid.seconds
            units = [Unit(key, self._grid.reading_seconds) for key in keys]
            return Stage(units, later, "Reading the variations' cohorts")
        first, second = (
            [replace(unit, key=key) for key, (_, unit) in stage.items() if key not in results]
            for stage in self._units(results)
        )
        costs = [sum(unit.cost for unit in units) for units in (first, second)]
        if (stage := self._main.next_stage(results)).units:
            return replace(stage, later_cost=stage.later_cost + sum(costs))
        if first:
            return Stage(first, costs[1], "Fitting the variations' tangent space", preview=True)
        return Stage(second, 0, "Running the variations", preview=True)

    def _analysis(self, results: Results, number: int) -> tuple[VariedAnalysis, Blender]:
        """The latest cohort is kept in both its forms, since its units come one after another."""
        main, work = self._work(results)[0], self._work(results)[number]
        whole, values = work.identity.whole, work.identity.values
        with self._lock:
            if whole not in self._cohorts:
                self._cohorts = {
                    whole: self._readings.cohort(results, self._grid.variations[number]).labelled()
                }
            cohort = self._cohorts[whole]
            if values not in self._blenders:
                is_main = values == main.identity.values
                self._blenders = {values: self._main.blender if is_main else Blender(cohort)}
            blender = self._blenders[values]
        folds_of = self._main.units.study if work.has_folds_of(main) else None
        return VariedAnalysis(cohort, work, folds_of), blender

    def _seen_by(self, results: Results, number: int, units: list[Unit]) -> Results:
        """The results of these units of a variation, under its own keys."""
        main, work = self._work(results)[0], self._work(results)[number]
        keys = {unit.key: work.shared_key(unit.key, main) for unit in units}
        return {
            key: {"selected": self._main.units.selection(results, 0).selected}
            if shared == SCREENING
            else results[shared]
            for key, shared in keys.items()
        }

    def compute(self, key: str, results: Results, on_progress: OnProgress) -> Arrays:
        if key.startswith(READINGS):
            return self._readings.compute(key, on_progress).to_arrays()
        if not key.startswith(VARIATION):
            return self._main.compute(key, results, on_progress)
        tangents, fits = self._units(results)
        number, unit = (tangents | fits)[key]
        needed = [] if key in tangents else tangent_units(self._work(results)[number])
        analysis, blender = self._analysis(results, number)
        return analysis.compute(
            unit.key, self._seen_by(results, number, needed), blender, on_progress
        )

    def weights_so_far(self, key: str, results: Results) -> WeightsSoFar | None:
        return self._main.weights_so_far(key, results)

    def reduce(self, results: Results) -> Result:
        result = self._main.reduce(results)
        result.summary["provenance"]["vary"] = self._grid.axes
        if self.next_stage(results).units:
            result.summary["complete"] = False
            return result
        outcomes = (
            self._analysis(results, number)[0].outcome(
                self._seen_by(results, number, fitting_units(work, self._grid.screens))
            )
            for number, work in enumerate(self._work(results))
        )
        return with_variations(result, self._grid, outcomes)
