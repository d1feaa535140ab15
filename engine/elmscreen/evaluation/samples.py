"""The splits of a study, each with its subjects' features as its training rows dictate."""

import threading
from dataclasses import dataclass
from typing import Self

from elmscreen.arrays import Array, Payload
from elmscreen.compute.units import Results
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.study import Split, Study
from elmscreen.preprocessing import tangent
from elmscreen.preprocessing.preprocessor import Preprocessor
from elmscreen.preprocessing.scaling import Scaling


@dataclass(frozen=True)
class Sample:
    """One split's subjects, preprocessed. ``subjects`` are those of ``train``."""

    number: int
    train: Array
    subjects: Subjects
    test: Array
    test_offsets: Array
    preprocessor: Preprocessor

    @classmethod
    def of(cls, study: Study, X: Array, split: Split, number: int, scaling: Scaling) -> Self:
        fitted = study.preprocessor(X, split.train, scaling)
        train, test = (fitted.transform(X, study.nuisance[r], r) for r in (split.train, split.test))
        return cls(number, train, study.training(split), test, study.test_offsets(split), fitted)


@dataclass(frozen=True)
class TangentSpace(Payload):
    """The unit ``tangent/S``."""

    whitening: Array

    @classmethod
    def fit(cls, study: Study, split: Split) -> Self:
        cohort = study.cohort
        return cls(tangent.fit_whitening(cohort.X[split.train], cohort.tangent_regions))


class Samples:
    """Split 0 gives the reported features; splits 1 and up are the outer folds."""

    def __init__(self, study: Study, reported: Split, scaling: Scaling) -> None:
        self._study, self._scaling = study, scaling
        self.splits = [reported, *study.folds]
        self.numbers = range(len(self.splits))
        self.fold_numbers = self.numbers[1:]
        self._of_thread = threading.local()

    def whitening(self, results: Results, s: int) -> Array | None:
        if not self._study.cohort.tangent_regions:
            return None
        return TangentSpace.from_arrays(results[f"tangent/{s}"]).whitening

    def features(self, results: Results, s: int) -> Array:
        """Everyone's features as split ``s`` sees them, before preprocessing."""
        X, whitening = self._study.cohort.X, self.whitening(results, s)
        return X if whitening is None else tangent.embed(X, whitening)

    def of_everyone(self, results: Results) -> Sample:
        if not self.splits[0].test.size:
            return self.get(results, 0)
        return Sample.of(
            self._study, self.features(results, 0), self._study.everyone, 0, self._scaling
        )

    def get(self, results: Results, s: int) -> Sample:
        """Each thread keeps its last one, since a split's units come one after another."""
        sample: Sample | None = getattr(self._of_thread, "sample", None)
        if sample is None or sample.number != s:
            sample = self._of_thread.sample = None
            X = self.features(results, s)
            sample = Sample.of(self._study, X, self.splits[s], s, self._scaling)
        self._of_thread.sample = sample
        return sample
