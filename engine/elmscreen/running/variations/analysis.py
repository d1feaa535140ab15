"""One variation's analysis: its held-out figure and its tested findings, and no more.

Each comes out as in a run of its own, but that it takes the main analysis's folds where it can.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from elmscreen.arrays import Array, Arrays, Payload
from elmscreen.compute.units import OnProgress, Results, Unit
from elmscreen.data.cohort import Cohort
from elmscreen.data.tables import Table
from elmscreen.evaluation import held_out
from elmscreen.evaluation.findings import finding_tables, findings_of, region_tests
from elmscreen.evaluation.samples import Sample, TangentSpace
from elmscreen.evaluation.study import Study
from elmscreen.evaluation.summary import Figures
from elmscreen.inference.results import Findings
from elmscreen.methods.registry import METHODS
from elmscreen.running.blending import Blender
from elmscreen.running.variations.sharing import FINDINGS, SCREENING, Work


@dataclass(frozen=True)
class _Scores(Payload):
    headline: Array
    """(test rows, classes), under the name that a main analysis's ``fold/S`` has it."""


@dataclass(frozen=True)
class _Screened(Payload):
    selected: Array


@dataclass(frozen=True)
class Outcome:
    n_subjects: int
    figures: Figures
    tables: dict[str, Table]
    """``predictions``, and as much of the tables of findings as tells whether one holds."""
    n_selected: int | None


def split_of(key: str) -> int:
    return int(key.partition("/")[2] or 0)


def tangent_units(work: Work) -> list[Unit]:
    costs = work.costs
    return [
        Unit(f"tangent/{s}", costs.tangent) for s in range(costs.design.n_splits) if costs.tangent
    ]


def fitting_units(work: Work, screens: bool) -> list[Unit]:
    costs = work.costs
    fold = partial(Unit, cost=costs.permuted - costs.tangent, device=costs.device_of("fold"))
    return [
        *(fold(f"fold/{s}") for s in range(1, costs.design.n_splits)),
        Unit(FINDINGS, costs.findings, costs.device_of("findings")),
        *[Unit(SCREENING, costs.screening, costs.device_of("half"))] * screens,
    ]


class VariedAnalysis:
    """Its keys are those of the two functions above. ``folds_of`` has the same people."""

    def __init__(self, cohort: Cohort, work: Work, folds_of: Study | None) -> None:
        spec = work.spec
        self._study = study = Study(cohort, spec.design, spec.seed)
        if folds_of is not None:
            study.fold_of, study.folds = folds_of.fold_of, folds_of.folds
        self._units = METHODS[spec.method].units(
            study, spec.method_settings, spec.preset, work.costs
        )

    def tangent_space(self, s: int) -> Arrays:
        return TangentSpace.fit(self._study, self._units.samples.splits[s]).to_arrays()

    def features(self, results: Results, s: int) -> Array:
        return self._units.samples.features(results, s)

    def fit(self, key: str, X: Array, blender: Blender, on_progress: OnProgress) -> Arrays:
        """One of `fitting_units`. ``X`` holds the `features` of its split."""
        study, units, s = self._study, self._units, split_of(key)
        split = units.samples.splits[s]
        if key == FINDINGS:
            return findings_of(study, X, on_progress).to_arrays()
        if key != SCREENING and not units.costs.permutes_screening:
            blend = blender.fit(study, X, split, s, partial(on_progress, 0.5))
            return _Scores(blend.scores).to_arrays()
        sample = Sample.of(study, X, split, s, units.settings.scaling)
        selection = units.screen(sample, on_progress)
        if key == SCREENING:
            return _Screened(selection.selected).to_arrays()
        return _Scores(units.final_elm.scores(sample, selection)).to_arrays()

    def outcome(self, results: Results) -> Outcome:
        study, cohort = self._study, self._study.cohort
        numbers = self._units.samples.fold_numbers
        scores = study.gather([results[f"fold/{s}"]["headline"] for s in numbers])
        findings = Findings.from_arrays(results[FINDINGS])
        regions = region_tests(findings)
        tables = finding_tables(study, findings) | {
            "predictions": held_out.prediction_table(study, scores, None),
            "features": {
                "feature": cohort.features,
                "statistic": findings.features.statistic.round(4).tolist(),
                "p_fwer": findings.features.p_fwer.tolist(),
                "component": (findings.components.of_feature + 1).tolist(),
            },
            "regions": {
                "region": [cohort.regions[number].name for number in regions],
                "statistic": [statistic for statistic, _ in regions.values()],
                "p_fwer": [p for _, p in regions.values()],
            },
        }
        n_selected = None
        if SCREENING in results:
            n_selected = int(np.sum(results[SCREENING]["selected"] & findings.confirmed()))
        return Outcome(len(cohort.subjects), held_out.figures_of(study, scores), tables, n_selected)
