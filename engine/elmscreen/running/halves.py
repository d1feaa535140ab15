"""Screening two separate halves of the people, to see how far another sample would agree."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from elmscreen.arrays import Array, Payload
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.compute.units import OnProgress, Results
from elmscreen.evaluation.samples import Sample
from elmscreen.evaluation.study import Split, Study
from elmscreen.methods.units import MethodUnits

_FEWEST_IN_A_CLASS = 8


@dataclass(frozen=True)
class HalfRanks(Payload):
    ranks: Array


def half_keys(study: Study) -> list[str]:
    """None where a half would hold too few to screen."""
    subjects = study.subjects
    fewest = np.bincount(subjects.y[subjects.first_rows], minlength=subjects.n_classes).min()
    return ["half/0", "half/1"] if fewest >= _FEWEST_IN_A_CLASS else []


def screen_half(
    units: MethodUnits[Any, Any], results: Results, half: int, on_progress: OnProgress
) -> HalfRanks:
    study, number = units.study, len(units.samples.splits) + half
    rows = np.flatnonzero(study.subjects.folds(2, stream(study.seed, Purpose.HALVES)) == half)
    X, split = units.samples.features(results, 0), Split(rows, rows[:0])
    sample = Sample.of(study, X, split, number, units.settings.scaling)
    return HalfRanks(units.screen(sample, on_progress).ranks)
