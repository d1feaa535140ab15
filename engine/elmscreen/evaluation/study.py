"""A cohort made ready for a run: its outer folds, and each fold's preprocessed features."""

from dataclasses import dataclass

import numpy as np

from elmscreen.arrays import Array
from elmscreen.cohort import Cohort
from elmscreen.nuisance import nuisance_columns, nuisance_design
from elmscreen.preprocessing import Preprocessor
from elmscreen.reproducibility import Purpose, stream
from elmscreen.subjects import Subjects


@dataclass(frozen=True)
class Split:
    """Row numbers. Nothing is fitted on the ``test`` rows."""

    train: Array
    test: Array

    @classmethod
    def holding_out(cls, test: Array) -> "Split":
        return cls(np.flatnonzero(~test), np.flatnonzero(test))


class Study:
    def __init__(self, cohort: Cohort, n_folds: int, n_repeats: int, seed: int) -> None:
        self.n_unlabelled = (cohort.labels or []).count("")
        self.cohort = cohort = cohort.labelled()
        self.classes = sorted(set(cohort.labels or []))
        self.subjects = Subjects.of(cohort.labels, cohort.people, cohort.sites)
        self.nuisance_columns = nuisance_columns(cohort)
        self.nuisance = nuisance_design(cohort, self.nuisance_columns)
        self.fold_of = np.array(
            [self.subjects.folds(n_folds, stream(seed, Purpose.FOLDS, r)) for r in range(n_repeats)]
        )
        """(repeats, subjects)"""
        self.folds = [
            Split.holding_out(fold_of == fold)
            for fold_of in self.fold_of
            for fold in range(n_folds)
        ]
        """Repeat after repeat."""

    def prepare(self, X: Array, split: Split, *, standardise: bool) -> tuple[Array, Array]:
        """The training and the test rows of ``X``, preprocessed as the training rows dictate."""
        train, nuisance = X[split.train], self.nuisance[split.train]
        fitted = Preprocessor.fit(train, nuisance, standardise=standardise)
        test = fitted.transform(X[split.test], self.nuisance[split.test])
        return fitted.transform(train, nuisance), test

    def gather(self, per_fold: list[Array]) -> Array:
        """Each fold's (test rows, ...) values as one (repeats, subjects, ...) array."""
        whole = np.empty((*self.fold_of.shape, *per_fold[0].shape[1:]), per_fold[0].dtype)
        n_folds = len(self.folds) // len(whole)
        for index, (split, values) in enumerate(zip(self.folds, per_fold, strict=True)):
            whole[index // n_folds, split.test] = values
        return whole
