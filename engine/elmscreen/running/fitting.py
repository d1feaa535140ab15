"""The models of each fold, and the one that is saved."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from elmscreen.arrays import Array, Payload, pack
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.compute.units import OnProgress, Results
from elmscreen.evaluation import confounds, reference_models
from elmscreen.evaluation.features import effect_sizes
from elmscreen.evaluation.samples import Sample
from elmscreen.evaluation.study import Split, Study
from elmscreen.methods.units import MethodUnits
from elmscreen.prediction.model import Model
from elmscreen.prediction.predictors import Predictor, ScreenedElm
from elmscreen.running.blending import Blender
from elmscreen.running.explaining import explain_blend, explain_screened


@dataclass(frozen=True)
class FoldScores(Payload):
    """The unit ``fold/S``: (test rows, classes) of the headline and of each baseline."""

    headline: Array
    probabilities: Array | None
    others: dict[str, Array]
    explanation: dict[str, Array]


@dataclass(frozen=True)
class BlendScores(Payload):
    """The unit ``blend/S``, which need not wait for a screening."""

    scores: Array
    probabilities: Array | None
    explanation: dict[str, Array]


@dataclass(frozen=True)
class FinalModel(Payload):
    """The unit ``model``, which is fitted on everyone."""

    npz: Array
    effects: dict[str, Array]
    shares: dict[str, float] | None
    """Of the blend's members."""
    ridge_chosen_by: str | None
    """Of the ELM on the screened features."""
    curved: list[str]
    """The covariates that needed curved terms."""


def _reference_scores(study: Study, standardised: Sample, split: Split) -> dict[str, Array]:
    """What a reader would have tried on all features."""
    train, test, subjects = standardised.train, standardised.test, standardised.subjects
    rng = stream(study.seed, Purpose.BASELINES, standardised.number)
    removed = study.removed_design(standardised.preprocessor, split)
    gram = reference_models.shared_gram(train, test)
    scores = {
        "ridge_all_features": reference_models.tuned_ridge(
            train, test, subjects, rng, removed, gram
        ),
        "svm_all_features": reference_models.linear_svm(train, test, subjects, rng, gram),
    }
    if (ends := study.cohort.feature_regions) is not None and (edges := ends[:, 1] >= 0).any():
        scores["cpm"] = reference_models.cpm(train, test, subjects, edges)
    return {name: values + study.test_offsets(split) for name, values in scores.items()}


def blend_keys(units: MethodUnits[Any, Any]) -> list[str]:
    return [f"blend/{s}" for s in units.samples.fold_numbers if units.settings.model == "blend"]


def fit_fold_blend(
    units: MethodUnits[Any, Any],
    blender: Blender,
    results: Results,
    s: int,
    on_progress: OnProgress,
) -> BlendScores:
    study, X, split = units.study, units.samples.features(results, s), units.samples.splits[s]
    standardised = units.samples.get(results, s) if units.settings.scaling == "standard" else None
    fit = blender.fit(study, X, split, s, partial(on_progress, 0.5), standardised)
    probabilities = fit.predictor.probabilities(fit.scores)
    return BlendScores(fit.scores, probabilities, explain_blend(study, X, split, fit))


def fit_fold(units: MethodUnits[Any, Any], results: Results, s: int) -> FoldScores:
    study, elm, split = units.study, units.final_elm, units.samples.splits[s]
    X, selection = units.samples.features(results, s), units.selection(results, s)
    sample = standardised = units.samples.get(results, s)
    if units.settings.scaling != "standard":
        standardised = Sample.of(study, X, split, s, "standard")
    train, test = selection.inputs(sample.train), selection.inputs(sample.test)
    screened = elm.scores(sample, selection)
    others = {
        "elm_all_features": elm.scores(sample, selection, np.ones(X.shape[1], bool)),
        **_reference_scores(study, standardised, split),
        **confounds.confound_baselines(study, split),
        **confounds.with_confounds(study, split, train, test, elm.settings, elm.rng(s)),
    }
    if units.settings.model == "screened":
        return FoldScores(screened, None, others, explain_screened(units, X, sample, selection))
    blend = BlendScores.from_arrays(results[f"blend/{s}"])
    others = {"elm_screened": screened} | others
    return FoldScores(blend.scores, blend.probabilities, others, blend.explanation)


def fit_final_model(
    units: MethodUnits[Any, Any], blender: Blender, results: Results, on_progress: OnProgress
) -> FinalModel:
    study, selection = units.study, units.selection(results, 0)
    X, whitening = units.samples.features(results, 0), units.samples.whitening(results, 0)
    whitening = np.empty((0, 0)) if whitening is None else whitening
    sample = units.samples.of_everyone(results)
    preprocessor, kept = sample.preprocessor, np.flatnonzero(selection.selected)
    network = units.final_elm.fit(selection.inputs(sample.train), sample.subjects, 0)
    predictor: Predictor
    if units.settings.model == "blend":
        standardised = sample if units.settings.scaling == "standard" else None
        fit = blender.fit(study, X, study.everyone, 0, partial(on_progress, 0.5), standardised)
        predictor, views = fit.predictor, fit.train_views
        inputs, shares = np.arange(X.shape[1]), fit.predictor.blend.shares
    else:
        n_edges = len(whitening) * (len(whitening) - 1) // 2
        inputs, shares = np.union1d(np.arange(n_edges), kept), None
        scaled = preprocessor.keep(kept, selection.gains_of(kept))
        predictor = ScreenedElm(np.searchsorted(inputs, kept), scaled, network)
        views = [selection.inputs(sample.train)]
    model = Model.of(study, inputs, whitening, predictor, views)
    return FinalModel(
        np.frombuffer(pack(model.to_arrays()), np.uint8),
        effect_sizes(sample.train, study),
        shares,
        network.ridge_chosen_by,
        [study.columns[column].covariate for column in np.unique(preprocessor.curves.terms[:, 0])],
    )
