"""Repeating every step behind the held-out figure on permuted labels.

The unit ``permuted/A/B`` does jobs A to B - 1, counting through the folds of each permutation.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from elmscreen.arrays import Array, Payload
from elmscreen.compute.units import OnProgress, Results, Unit, batches, part_of
from elmscreen.evaluation.samples import Sample, TangentSpace
from elmscreen.methods.units import MethodUnits
from elmscreen.preprocessing import tangent
from elmscreen.running.blending import Blender


@dataclass(frozen=True)
class Batch(Payload):
    parts: Array
    """Each job's part of its permutation's held-out figure."""


class Permutations:
    def __init__(self, units: MethodUnits[Any, Any], blender: Blender) -> None:
        self._blender = blender
        self._units = units
        self._design = units.study.design

    def _done(self, results: Results) -> Iterator[tuple[str, range]]:
        for key in results:
            if key.startswith("permuted/"):
                yield key, range(*map(int, key.split("/")[1:]))

    def units_left(self, results: Results) -> list[Unit]:
        done = {job for _, jobs in self._done(results) for job in jobs}
        wanted = [job for job in range(self._design.n_permuted) if job not in done]
        cost = self._units.costs.permuted
        return [Unit(f"permuted/{a}/{b}", (b - a) * cost) for a, b in batches(wanted, cost)]

    def compute(self, jobs: range, on_progress: OnProgress) -> Batch:
        parts = (self._part(job, part_of(on_progress, n, len(jobs))) for n, job in enumerate(jobs))
        return Batch(np.fromiter(parts, float))

    def _part(self, job: int, on_progress: OnProgress) -> float:
        units, (number, fold) = self._units, divmod(job, self._design.n_outer_folds)
        study, s = units.study.permuted(number), fold + 1
        split, X = study.folds[fold], study.cohort.X
        if study.cohort.tangent_regions:
            X = tangent.embed(X, TangentSpace.fit(study, split).whitening)
        if units.costs.permutes_screening:
            sample = Sample.of(study, X, split, s, units.settings.scaling)
            scores = units.final_elm.scores(sample, units.screen(sample, on_progress))
        else:
            scores = self._blender.fit(study, X, split, s, partial(on_progress, 0)).scores
        correctness = study.subjects.correctness(scores, split.test)
        return float(correctness @ study.subjects.share[split.test])

    def null(self, results: Results) -> Array:
        """Each permutation's held-out figure; none until all are done."""
        if self.units_left(results):
            return np.empty(0)
        parts = np.empty(self._design.n_permuted)
        for key, jobs in self._done(results):
            parts[jobs] = Batch.from_arrays(results[key]).parts
        sums: Array = parts.reshape(-1, self._design.n_outer_folds).sum(axis=1)
        return sums / self._design.n_repeats
