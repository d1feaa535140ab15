"""Fitting the blend of kernel ELMs on a split's training rows."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.data.cohort import Cohort
from elmscreen.evaluation.samples import Sample
from elmscreen.evaluation.study import Split, Study
from elmscreen.learners.blend.fitting import fit_blend
from elmscreen.prediction.predictors import BlendedElms
from elmscreen.preprocessing.geometry import LogEuclidean

_ROWS_AT_ONCE = 16


@dataclass(frozen=True)
class BlendFit:
    predictor: BlendedElms
    scores: Array
    """(test rows, classes)"""
    train_views: list[Array]
    test_views: list[Array]


class _Mapping:
    """Everyone's log-Euclidean form. Threads that need it at once share out the subjects."""

    def __init__(self, geometry: LogEuclidean, X: Array) -> None:
        self._geometry, self._X = geometry, X
        self._mapped = np.empty(X.shape, np.float32)
        self._locks = [Lock() for _ in range(0, len(X), _ROWS_AT_ONCE)]
        self._done: set[int] = set()

    def get(self, heartbeat: Callable[[], None]) -> Array:
        for blocking in (False, True):
            for part, lock in enumerate(self._locks):
                if part not in self._done and lock.acquire(blocking):
                    try:
                        heartbeat()
                        self._fill(part)
                    finally:
                        lock.release()
        return self._mapped

    def _fill(self, part: int) -> None:
        if part not in self._done:
            rows = slice(part * _ROWS_AT_ONCE, (part + 1) * _ROWS_AT_ONCE)
            self._mapped[rows] = self._geometry.transform(self._X[rows])
            self._done.add(part)


class Blender:
    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        self._mappings: dict[tuple[bytes, bool], _Mapping] = {}

    def _forms(
        self, X: Array, split: Split, heartbeat: Callable[[], None]
    ) -> tuple[LogEuclidean | None, list[Array]]:
        """A row's log-Euclidean form depends on that subject alone, so all splits share it."""
        ends = None if self._cohort.tangent_regions else self._cohort.feature_regions
        if (geometry := LogEuclidean.detect(X, ends, split.train)) is None:
            return None, [X]
        key = geometry.edges.tobytes(), geometry.fisher_z
        return geometry, [X, self._mappings.setdefault(key, _Mapping(geometry, X)).get(heartbeat)]

    def fit(
        self,
        study: Study,
        X: Array,
        split: Split,
        s: int,
        heartbeat: Callable[[], None],
        standardised: Sample | None = None,
    ) -> BlendFit:
        """``X`` is everyone's features as the split sees them. ``study`` may be permuted.

        A caller that has the split's ``standardised`` sample spares making it again.
        """
        geometry, forms = self._forms(X, split, heartbeat)
        samples = [standardised or Sample.of(study, X, split, s, "standard")]
        samples += [Sample.of(study, form, split, s, "standard") for form in forms[1:]]
        subjects, preprocessors = samples[0].subjects, [sample.preprocessor for sample in samples]
        removed = study.removed_design(preprocessors[0], split)
        rng = stream(study.seed, Purpose.BLEND, s)
        views = [sample.train for sample in samples]
        blend = fit_blend(views, subjects, rng, removed, heartbeat)
        counts = np.bincount(subjects.y[subjects.first_rows], minlength=subjects.n_classes)
        predictor = BlendedElms(geometry, preprocessors, blend, counts / counts.sum())
        tested = [sample.test for sample in samples]
        scores = blend.scores(tested) if split.test.size else np.empty((0, 1))
        return BlendFit(predictor, scores + study.test_offsets(split), views, tested)
