"""The plan of a grid: the variations' cohorts are read, the main analysis runs, then the others.

Besides the main analysis's, the keys are ``readings/GRID/P`` and ``variation/WORK/KEY``. Reading
comes first, so that a variation that cannot be run is known before any time is spent.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from threading import Lock

from elmscreen.arrays import Array, Arrays
from elmscreen.compute.units import OnProgress, Results, Stage, Unit
from elmscreen.data.cohort import Cohort, Reader
from elmscreen.running.blending import Blender
from elmscreen.running.execution import WeightsSoFar
from elmscreen.running.result import Result
from elmscreen.running.variations.analysis import (
    VariedAnalysis,
    fitting_units,
    split_of,
    tangent_units,
)
from elmscreen.running.variations.grid import Grid
from elmscreen.running.variations.readings import READINGS, Readings
from elmscreen.running.variations.sharing import SCREENING, VARIATION, Work
from elmscreen.running.variations.tables import with_variations


class _Latest[T]:
    """Keeps the last value that was asked for, and no other: each is as large as a cohort."""

    def __init__(self) -> None:
        self._kept: dict[str, T] = {}
        self._lock = Lock()

    def get(self, key: str, make: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._kept:
                self._kept.clear()
                self._kept[key] = make()
            return self._kept[key]


class GridPlan:
    def __init__(self, cohort: Cohort, grid: Grid, read: Reader | None) -> None:
        self._grid = grid
        self._main = grid.main.plan(cohort)
        self._readings = Readings(grid, cohort, read)
        self._works: list[Work] = []
        self._cohorts = _Latest[Cohort]()
        self._blenders = _Latest[Blender]()
        self._features = _Latest[Array]()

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
        """Of two stages, by shared key: a variation that needs a unit, and the unit.

        Units that work on the same features come one after another.
        """
        works = self._work(results)

        def place(item: tuple[int, Unit]) -> tuple[str, int, str]:
            work, s = works[item[0]], split_of(item[1].key)
            return work.identity.values, s if work.costs.tangent else 0, work.identity.whole

        stages = []
        for units_of in (tangent_units, partial(fitting_units, screens=self._grid.screens)):
            needed = [(n, unit) for n, work in enumerate(works) for unit in units_of(work)]
            keyed = (
                (works[n].shared_key(u.key, works[0]), (n, u)) for n, u in sorted(needed, key=place)
            )
            stages.append({key: item for key, item in keyed if key.startswith(VARIATION)})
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

    def _cohort(self, results: Results, number: int) -> Cohort:
        variation = self._grid.variations[number]
        whole = self._work(results)[number].identity.whole
        return self._cohorts.get(
            whole, lambda: self._readings.cohort(results, variation).labelled()
        )

    def _analysis(self, results: Results, number: int) -> VariedAnalysis:
        main, work = self._work(results)[0], self._work(results)[number]
        folds_of = self._main.units.study if work.has_folds_of(main) else None
        return VariedAnalysis(self._cohort(results, number), work, folds_of)

    def _blender(self, results: Results, number: int) -> Blender:
        main, values = (self._work(results)[n].identity.values for n in (0, number))
        if values == main:
            return self._main.blender
        return self._blenders.get(values, lambda: Blender(self._cohort(results, number)))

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
        analysis, s = self._analysis(results, number), split_of(unit.key)
        if key in tangents:
            return analysis.tangent_space(s)
        main, work = self._work(results)[0], self._work(results)[number]
        space = self._seen_by(results, number, tangent_units(work))
        X = self._features.get(
            work.shared_key(f"tangent/{s}", main), lambda: analysis.features(space, s)
        )
        return analysis.fit(unit.key, X, self._blender(results, number), on_progress)

    def weights_so_far(self, key: str, results: Results) -> WeightsSoFar | None:
        return self._main.weights_so_far(key, results)

    def reduce(self, results: Results) -> Result:
        result = self._main.reduce(results)
        result.summary["provenance"]["vary"] = self._grid.axes
        if self.next_stage(results).units:
            result.summary["complete"] = False
            return result
        outcomes = (
            self._analysis(results, number).outcome(
                self._seen_by(results, number, fitting_units(work, self._grid.screens))
            )
            for number, work in enumerate(self._work(results))
        )
        return with_variations(result, self._grid, outcomes)
