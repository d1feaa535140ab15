"""The learning curve: the blend, fitted on parts of each fold's training people.

The unit ``curve/S`` belongs to fold S of the first repeat. It needs no screening, which is what
makes it cheap, and the same for every method.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from elmscreen.arrays import Array, Payload
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.compute.units import OnProgress, Results, Unit
from elmscreen.data.tables import Table
from elmscreen.evaluation.held_out import in_first_repeat
from elmscreen.evaluation.learning_curve import learning_table, trend
from elmscreen.evaluation.scored import Scored
from elmscreen.evaluation.study import Split, Study
from elmscreen.evaluation.summary import LearningCurve
from elmscreen.methods.units import MethodUnits
from elmscreen.running.blending import Blender

_DIVISORS = (8, 4, 2)
_FEWEST_PEOPLE, _FEWEST_IN_A_CLASS = 12, 4


@dataclass(frozen=True)
class CurveScores(Payload):
    scores: Array
    """(test rows, sizes, classes)"""
    n_people: list[int]


def _folds(study: Study) -> list[Split]:
    return study.folds[: study.design.n_folds]


def _divisors(units: MethodUnits[Any, Any]) -> list[int]:
    """Of the training people, as far as every fold has enough; none if not even for a half."""
    study = units.study
    people = [study.subjects[split.train] for split in _folds(study)]
    counts = np.array([np.bincount(p.y[p.first_rows], minlength=p.n_classes) for p in people])
    most = min(counts.min() / _FEWEST_IN_A_CLASS, counts.sum(axis=1).min() / _FEWEST_PEOPLE)
    divisors = [divisor for divisor in _DIVISORS if divisor <= most]
    # On everyone, the blend is the headline, unless the screened ELM is.
    return [*divisors, 1] if divisors and units.settings.model != "blend" else divisors


def curve_units(units: MethodUnits[Any, Any]) -> list[Unit]:
    if not (divisors := _divisors(units)):
        return []
    cost = units.costs.curve(divisors)
    return [Unit(f"curve/{s + 1}", cost) for s in range(units.study.design.n_folds)]


def fit_curve(
    units: MethodUnits[Any, Any],
    blender: Blender,
    results: Results,
    s: int,
    on_progress: OnProgress,
) -> CurveScores:
    study, split, divisors = units.study, units.samples.splits[s], _divisors(units)
    X, trainable = units.samples.features(results, s), study.subjects[split.train]
    scores, sizes = [], []
    for index, divisor in enumerate(divisors):
        rng = stream(study.seed, Purpose.SAMPLE_SIZE, s, 0, divisor)
        rows = trainable.part(round(trainable.n_people / divisor), rng)
        heartbeat = partial(on_progress, index / len(divisors))
        scores.append(
            blender.fit(study, X, Split(split.train[rows], split.test), s, heartbeat).scores
        )
        sizes.append(trainable[rows].n_people)
    return CurveScores(np.stack(scores, axis=1), sizes)


def learning_curve(
    units: MethodUnits[Any, Any], results: Results, headline: Array
) -> tuple[LearningCurve | None, Table]:
    """Nothing without the units. ``headline`` holds the run's held-out scores."""
    study, keys = units.study, [unit.key for unit in curve_units(units)]
    if not keys or not all(key in results for key in keys):
        return None, {}
    parts = [CurveScores.from_arrays(results[key]) for key in keys]
    by_size = in_first_repeat(study, [part.scores for part in parts])
    fits = [Scored.of(study, scores[None]) for scores in by_size.swapaxes(0, 1)]
    sizes = np.mean([part.n_people for part in parts], axis=0).tolist()
    if units.settings.model == "blend":
        fits.append(Scored.of(study, headline[:1]))
        sizes.append(np.mean([study.subjects[split.train].n_people for split in _folds(study)]))
    sizes = [round(size) for size in sizes]
    return trend(sizes, *fits[-2:]), learning_table(sizes, fits)
