"""The plan of a screening run: which units come when, and who computes each.

Besides the method's own, the keys are ``tangent/S``, ``blend/S``, ``findings``, ``half/H``,
``fold/S``, ``curve/S``, ``model`` and ``permuted/A/B``.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from elmscreen.arrays import Arrays, Payload
from elmscreen.compute.units import OnProgress, Results, Stage, Unit
from elmscreen.data.cohort import Cohort
from elmscreen.evaluation.findings import findings_of
from elmscreen.evaluation.samples import TangentSpace
from elmscreen.methods.units import MethodUnits
from elmscreen.running.blending import Blender
from elmscreen.running.execution import WeightsSoFar
from elmscreen.running.first_answer import first_answer
from elmscreen.running.fitting import blend_keys, fit_final_model, fit_fold, fit_fold_blend
from elmscreen.running.halves import half_keys, screen_half
from elmscreen.running.learning import curve_units, fit_curve
from elmscreen.running.permutations import Permutations
from elmscreen.running.reduction import reduce_units
from elmscreen.running.result import Result

_SHOWN_SO_FAR = 15


def _by_split(*units: Unit) -> list[Unit]:
    """Those that share a sample come together. One with no number is of split 0."""
    return sorted(units, key=lambda unit: int([*unit.key.split("/"), "0"][1]))


class ScreeningPlan:
    def __init__(self, cohort: Cohort, method: str, units: MethodUnits[Any, Any]) -> None:
        self.units = units
        self._cohort = cohort
        self._method = method
        self.blender = Blender(units.study.cohort)
        self._permutations = Permutations(units, self.blender)

    def next_stage(self, results: Results) -> Stage:
        method, costs, samples = self.units, self.units.costs, self.units.samples
        screenings = method.screening_stage(results)
        blend = costs.headline + costs.logarithms / len(samples.fold_numbers)
        stages = {
            "Fitting the tangent space": [
                Unit(f"tangent/{s}", costs.tangent) for s in samples.numbers if costs.tangent
            ],
            "Screening": [
                Unit("findings", costs.findings),
                *_by_split(*(Unit(key, blend) for key in blend_keys(method)), *screenings.units),
            ],
            "Testing on held-out subjects": [
                *(Unit(key, costs.half) for key in half_keys(method.study)),
                *_by_split(
                    *method.units_beside_folds(),
                    Unit("model", costs.model),
                    *(Unit(f"fold/{s}", costs.fold) for s in samples.fold_numbers),
                    *curve_units(method),
                ),
            ],
            "Comparing and permuting": [
                *method.late_units(results),
                *self._permutations.units_left(results),
            ],
        }
        left = [[unit for unit in units if unit.key not in results] for units in stages.values()]
        for index, (title, units) in enumerate(zip(stages, left, strict=True)):
            if units:
                later = sum(unit.cost for rest in left[index + 1 :] for unit in rest)
                placed = [replace(unit, device=costs.device_of(unit.key)) for unit in units]
                preview = units is left[-1]
                answer = [] if preview else first_answer(method, results)
                return Stage(placed, later + screenings.later_cost, title, preview, answer)
        return Stage([])

    def compute(self, key: str, results: Results, on_progress: OnProgress) -> Arrays:
        if key.startswith(("findings", "half", "curve", "permuted")):
            self.units.samples.release()
        if key == "findings":
            X = self.units.samples.features(results, 0)
            return findings_of(self.units.study, X, on_progress).to_arrays()
        return self._payload(key, results, on_progress).to_arrays()

    def _payload(self, key: str, results: Results, on_progress: OnProgress) -> Payload:
        units = self.units
        match key.split("/"):
            case ["tangent", s]:
                return TangentSpace.fit(units.study, units.samples.splits[int(s)])
            case ["blend", s]:
                return fit_fold_blend(units, self.blender, results, int(s), on_progress)
            case ["fold", s]:
                return fit_fold(units, results, int(s))
            case ["curve", s]:
                return fit_curve(units, self.blender, results, int(s), on_progress)
            case ["half", half]:
                return screen_half(units, results, int(half), on_progress)
            case ["model"]:
                return fit_final_model(units, self.blender, results, on_progress)
            case ["permuted", first, end]:
                return self._permutations.compute(range(int(first), int(end)), on_progress)
        return units.compute(key, results, on_progress)

    def weights_so_far(self, key: str, results: Results) -> WeightsSoFar | None:
        if not key.startswith(self.units.reported_units):
            return None
        selection = self.units.selection(results, 0)
        best = np.argsort(selection.ranks)[:_SHOWN_SO_FAR]
        return {
            "n_rounds": len(selection.masks),
            "features": [self._cohort.features[index] for index in best],
            "weights": selection.weights[best].tolist(),
        }

    def reduce(self, results: Results) -> Result:
        null, complete = self._permutations.null(results), not self.next_stage(results).units
        return reduce_units(self._cohort, self._method, self.units, results, null, complete)
