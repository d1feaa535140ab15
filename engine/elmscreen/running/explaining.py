"""Explaining a fold's held-out predictions, by the model that made them."""

from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.evaluation.samples import Sample
from elmscreen.evaluation.study import Split, Study
from elmscreen.learners.selection import Selection
from elmscreen.methods.units import MethodUnits
from elmscreen.prediction.explanation import explain
from elmscreen.prediction.predictors import ScreenedElm
from elmscreen.prediction.profile import Profile
from elmscreen.running.blending import BlendFit


def explain_blend(study: Study, X: Array, split: Split, fit: BlendFit) -> dict[str, Array]:
    profile = Profile.of(fit.train_views[:1], study.training(split))
    return explain(fit.predictor, X[split.test], fit.test_views, profile, len(study.classes))


def explain_screened(
    units: MethodUnits[Any, Any], X: Array, sample: Sample, selection: Selection
) -> dict[str, Array]:
    study, split = units.study, units.samples.splits[sample.number]
    kept, train = np.flatnonzero(selection.selected), selection.inputs(sample.train)
    predictor = ScreenedElm(
        kept,
        sample.preprocessor.keep(kept, selection.gains_of(kept)),
        units.final_elm.fit(train, sample.subjects, sample.number),
    )
    views, profile = [selection.inputs(sample.test)], Profile.of([train], sample.subjects)
    return explain(predictor, X[split.test], views, profile, len(study.classes))
