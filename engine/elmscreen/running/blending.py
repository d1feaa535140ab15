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


@dataclass(frozen=True)
class BlendFit:
    predictor: BlendedElms
    scores: Array
    """(test rows, classes)"""
    train_views: list[Array]
    test_views: list[Array]


class Blender:
    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        self._mapped: dict[tuple[bytes, bool], Array] = {}
        self._lock = Lock()

    def _forms(self, X: Array, split: Split) -> tuple[LogEuclidean | None, list[Array]]:
        """A row's log-Euclidean form depends on that subject alone, so all splits share it."""
        ends = None if self._cohort.tangent_regions else self._cohort.feature_regions
        if ends is None or (geometry := LogEuclidean.detect(X[split.train], ends)) is None:
            return None, [X]
        key = geometry.edges.tobytes(), geometry.fisher_z
        with self._lock:
            if key not in self._mapped:
                self._mapped[key] = geometry.transform(X)
        return geometry, [X, self._mapped[key]]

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
        geometry, forms = self._forms(X, split)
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
