"""Subjects with the scores of a model that never saw them, from folds or from a new cohort."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.intervals import WIDENING, cross_validated_interval
from elmscreen.evaluation.metrics import Z_95, held_out_figures, interval
from elmscreen.evaluation.study import Study
from elmscreen.evaluation.summary import Figures


@dataclass(frozen=True)
class Scored:
    scores: Array
    """(repeats, subjects, classes), as are the ``probabilities``."""
    probabilities: Array | None
    subjects: Subjects
    fold_of: Array
    """(repeats, subjects); all 0 where one model gave every score."""
    classes: list[str]
    positive: int | None
    cross_validated: bool

    @classmethod
    def of(cls, study: Study, scores: Array, probabilities: Array | None = None) -> Self:
        fold_of = study.fold_of[: len(scores)]
        return cls(
            scores, probabilities, study.subjects, fold_of, study.classes, study.positive, True
        )

    @classmethod
    def by_one_model(
        cls,
        scores: Array,
        probabilities: Array | None,
        subjects: Subjects,
        classes: list[str],
        positive: int | None,
    ) -> Self:
        """``scores`` and ``probabilities`` are (subjects, classes)."""
        chances = None if probabilities is None else probabilities[None]
        fold_of = np.zeros((1, len(subjects)), int)
        return cls(scores[None], chances, subjects, fold_of, classes, positive, False)

    def __getitem__(self, rows: Array) -> Self:
        return replace(
            self,
            scores=self.scores[:, rows],
            probabilities=None if self.probabilities is None else self.probabilities[:, rows],
            subjects=self.subjects[rows],
            fold_of=self.fold_of[:, rows],
        )

    @property
    def z(self) -> float:
        """How many standard errors over people a 95% interval reaches."""
        return Z_95 * (WIDENING if self.cross_validated else 1)

    def figures(self) -> Figures:
        interval_of = cross_validated_interval if self.cross_validated else interval
        return held_out_figures(
            self.scores, self.subjects, self.fold_of, self.classes, self.positive, interval_of
        )
