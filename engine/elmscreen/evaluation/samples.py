"""The splits of a study, each with its subjects' features as its training rows dictate."""

import threading
from dataclasses import dataclass
from typing import Self
from weakref import WeakValueDictionary

from elmscreen.arrays import Array, Payload
from elmscreen.compute.units import Results
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.study import Split, Study
from elmscreen.preprocessing import tangent
from elmscreen.preprocessing.preprocessor import Preprocessor
from elmscreen.preprocessing.scaling import Scaling

_KEPT_PREPROCESSORS = 11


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
        return cls.under(study.preprocessor(X, split.train, scaling), study, X, split, number)

    @classmethod
    def under(cls, fitted: Preprocessor, study: Study, X: Array, split: Split, number: int) -> Self:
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
        self._locks = [threading.Lock() for _ in self.splits]
        self._in_use: WeakValueDictionary[int, Sample] = WeakValueDictionary()
        self._fitted: dict[int, Preprocessor] = {}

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
        """Each thread keeps its last one, which others share: a split's units come together."""
        with self._locks[s]:
            if (sample := self._in_use.get(s)) is None:
                self.release()
                sample = self._in_use[s] = self._made(self.features(results, s), s)
        self._of_thread.sample = sample
        return sample

    def release(self) -> None:
        """Before work that needs this thread's memory, and no sample."""
        self._of_thread.sample = None

    def _made(self, X: Array, s: int) -> Sample:
        split = self.splits[s]
        fitted = self._fitted.get(s) or self._study.preprocessor(X, split.train, self._scaling)
        if s < _KEPT_PREPROCESSORS:
            self._fitted[s] = fitted
        return Sample.under(fitted, self._study, X, split, s)
