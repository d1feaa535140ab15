"""A cohort made ready for a run: its outer folds, and each fold's preprocessed features."""

import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.data.cohort import Cohort
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.design import Design
from elmscreen.preprocessing.nuisance import UNSEEN, Nuisance, design_of, shared_columns
from elmscreen.preprocessing.preprocessor import Preprocessor
from elmscreen.preprocessing.scaling import Scaling


@dataclass(frozen=True)
class Split:
    """Row numbers. Nothing is fitted on the ``test`` rows, nor on others of their blocks."""

    train: Array
    test: Array

    @classmethod
    def holding_out(cls, test: Array, subjects: Subjects) -> Self:
        same_block = np.isin(subjects.block, subjects.block[test])
        return cls(np.flatnonzero(~same_block), np.flatnonzero(test))


class Study:
    def __init__(self, cohort: Cohort, design: Design, seed: int) -> None:
        self.n_unlabelled = (cohort.labels or []).count("")
        self.cohort = cohort = cohort.labelled()
        self.design, self.seed = design, seed
        self.classes = [] if cohort.continuous else sorted(set(cohort.labels or []))
        self.positive = None if cohort.positive is None else self.classes.index(cohort.positive)
        self.sites = sorted(set(cohort.sites or [])) if design.site_correction != "none" else []
        """Those that are corrected for."""
        subjects = Subjects.of(
            cohort.y,
            cohort.people,
            cohort.sites,
            continuous=cohort.continuous,
            matched=cohort.matched_sets,
        )
        self.columns = shared_columns(cohort.covariates, subjects.person)
        self.nuisance = Nuisance(
            subjects.site if self.sites else np.full(len(subjects), UNSEEN),
            len(self.sites),
            design_of(cohort.covariates, self.columns, len(subjects)),
        )
        self.everyone = Split(np.arange(len(subjects)), np.arange(0))
        self._fold(subjects)

    def _fold(self, subjects: Subjects) -> None:
        self.subjects = subjects
        streams = (stream(self.seed, Purpose.FOLDS, r) for r in range(self.design.n_repeats))
        by_site = self.design.split == "sites"
        self.fold_of = np.array(
            [subjects.site if by_site else subjects.folds(self.design.n_folds, r) for r in streams]
        )
        """(repeats, subjects)"""
        self.folds = [
            Split.holding_out(fold_of == fold, subjects)
            for fold_of in self.fold_of
            for fold in range(self.design.n_folds)
        ]
        """Repeat after repeat."""

    def permuted(self, number: int) -> Self:
        """With the targets shuffled, and the folds stratified anew as they would have been."""
        other, rng = copy.copy(self), stream(self.seed, Purpose.PERMUTATION, number)
        other._fold(self.subjects.relabelled(self.subjects.permutations(rng)[0]))
        return other

    def training(self, split: Split) -> Subjects:
        """Site means leave a score as they leave the features: `site_offsets` puts them back."""
        subjects = self.subjects[split.train]
        return subjects.centred_within_sites() if self.sites else subjects.pooled()

    def site_offsets(self, split: Split) -> Array:
        """For each of `sites` and for an unseen one, from the training rows."""
        subjects = self.subjects[split.train]
        return (subjects if self.sites else subjects.pooled()).site_offsets(len(self.sites))

    def test_offsets(self, split: Split) -> Array:
        """(test rows, 1), to add to the outputs of a model that was fitted on `training`."""
        offsets: Array = self.site_offsets(split)[self.nuisance.site[split.test], None]
        return offsets

    def preprocessor(self, X: Array, rows: Array, scaling: Scaling) -> Preprocessor:
        """Fitted on ``rows`` of ``X``."""
        reference: Array | slice = slice(None)
        if (group := self.design.reference_group) is not None:
            reference = self.subjects.y[rows] == self.classes.index(group)
        return Preprocessor.fit(
            X,
            self.nuisance[rows],
            rows=rows,
            scaling=scaling,
            harmonise=self.design.site_correction == "combat",
            reference=reference,
            target=self.subjects[rows].target,
        )

    def removed_design(self, preprocessor: Preprocessor, split: Split) -> Array | None:
        """The covariates' terms that no longer go with the training rows' features."""
        if self.design.reference_group is not None:
            return None
        return preprocessor.curves.expand(self.nuisance.design[split.train])

    def with_matched_numbers(self, design: Array) -> Array:
        """``design``, and the numbers that were matched on.

        Matches are near, not equal. A test within sets is keen enough to find what is left.
        """
        numbers = (np.array(self.cohort.phenotypes[name], float) for name in self.cohort.calipers)
        return np.column_stack([design, *numbers])

    def gather(self, per_fold: list[Array]) -> Array:
        """Each fold's (test rows, ...) values as one (repeats, subjects, ...) array."""
        whole = np.empty((*self.fold_of.shape, *per_fold[0].shape[1:]), per_fold[0].dtype)
        for index, (split, values) in enumerate(zip(self.folds, per_fold, strict=True)):
            whole[index // self.design.n_folds, split.test] = values
        return whole

    def gather_each(self, per_fold: list[dict[str, Array]]) -> dict[str, Array]:
        return {name: self.gather([fold[name] for fold in per_fold]) for name in per_fold[0]}
