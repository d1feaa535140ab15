"""Repeating the whole procedure on permuted labels.

The unit ``permuted/A/B`` does jobs A to B - 1, counting through the splits of each permutation.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from elmscreen.arrays import Array, Arrays, Payload
from elmscreen.compute.units import OnProgress, Results, Unit, batches, part_of
from elmscreen.evaluation import significance
from elmscreen.evaluation.samples import Sample, TangentSpace
from elmscreen.methods.units import MethodUnits
from elmscreen.preprocessing import tangent


@dataclass(frozen=True)
class Batch(Payload):
    parts: dict[str, Array]


@dataclass(frozen=True)
class Null:
    """Each permutation's held-out figure, and the digest of its evidence."""

    figures: Array
    digests: list[Arrays]


class Permutations:
    def __init__(self, units: MethodUnits[Any, Any]) -> None:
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
        """For a fold, its part of the held-out figure; for split 0, a digest of the evidence."""
        units, parts = self._units, dict[str, Array]()
        for index, job in enumerate(jobs):
            number, s = divmod(job, self._design.n_splits)
            study = units.study.permuted(number)
            split, X = study.folds[s - 1] if s else units.reported_split(study), study.cohort.X
            if study.cohort.tangent_regions:
                X = tangent.embed(X, TangentSpace.fit(study, split).whitening)
            sample = Sample.of(study, X, split, s, units.settings.scaling)
            selection = units.screen(sample, part_of(on_progress, index, len(jobs)))
            if s:
                scores = units.final_elm.scores(sample, selection)
                correctness = study.subjects.correctness(scores, split.test)
                arrays = {"part": np.array(correctness @ study.subjects.share[split.test])}
            else:
                arrays = significance.digest(selection.evidence, study.cohort)
            parts |= {f"{name}.{job}": value for name, value in arrays.items()}
        return Batch(parts)

    def null(self, results: Results) -> Null | None:
        """None until all are done."""
        if self.units_left(results) or not self._design.n_permutations:
            return None
        parts: dict[str, Array] = {}
        for key, _ in self._done(results):
            parts |= Batch.from_arrays(results[key]).parts
        jobs = np.arange(self._design.n_permuted).reshape(-1, self._design.n_splits)
        figures = [sum(parts[f"part.{job}"] for job in row[1:]) for row in jobs]
        names = ("strongest", "mean", "regions")
        digests: list[Arrays] = [{n: parts[f"{n}.{row[0]}"] for n in names} for row in jobs]
        return Null(np.array(figures) / self._design.n_repeats, digests)
