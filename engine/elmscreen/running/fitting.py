"""What is fitted on a screening's features: the models of each fold, and the one that is saved."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from elmscreen.arrays import Array, Payload, pack
from elmscreen.compute.units import Results
from elmscreen.evaluation import baselines
from elmscreen.evaluation.features import effect_sizes
from elmscreen.evaluation.samples import Sample
from elmscreen.methods.units import MethodUnits
from elmscreen.prediction.model import Model


@dataclass(frozen=True)
class FoldScores(Payload):
    """The unit ``fold/S``: (test rows, classes) of the headline and of each baseline."""

    headline: Array
    others: dict[str, Array]


@dataclass(frozen=True)
class FinalModel(Payload):
    """The unit ``model``, which is fitted on everyone."""

    npz: Array
    effects: dict[str, Array]
    ridge_chosen_by: str | None
    curved: list[str]
    """The covariates that needed curved terms."""


def fit_fold(units: MethodUnits[Any, Any], results: Results, s: int) -> FoldScores:
    study, elm, split = units.study, units.final_elm, units.samples.splits[s]
    X, selection = units.samples.features(results, s), units.selection(results, s)
    sample = Sample.of(study, X, split, s, units.settings.scaling)
    train, test = selection.inputs(sample.train), selection.inputs(sample.test)
    standardised = sample.train, sample.test
    if units.settings.scaling != "standard":
        standardised = study.prepare(X, split, "standard")
    others = {
        "elm_all_features": elm.scores(sample, selection, np.ones(X.shape[1], bool)),
        **baselines.linear_baselines(study, split, *standardised),
        **baselines.with_covariates(study, split, train, test, elm.settings, elm.rng(s)),
    }
    return FoldScores(elm.scores(sample, selection), others)


def fit_final_model(units: MethodUnits[Any, Any], results: Results) -> FinalModel:
    study, selection = units.study, units.selection(results, 0)
    X, whitening = units.samples.features(results, 0), units.samples.whitening(results, 0)
    preprocessor = study.preprocessor(X, study.everyone.train, units.settings.scaling)
    X, kept = preprocessor.transform(X, study.nuisance), np.flatnonzero(selection.selected)
    network = units.final_elm.fit(selection.inputs(X), study.training(study.everyone), 0)
    model = Model.of(
        study,
        kept,
        np.empty((0, 0)) if whitening is None else whitening,
        preprocessor.keep(kept, selection.gains_of(kept)),
        network,
        study.site_offsets(study.everyone),
    )
    return FinalModel(
        np.frombuffer(pack(model.to_arrays()), np.uint8),
        effect_sizes(X, study),
        network.ridge_chosen_by,
        [study.columns[column].covariate for column in np.unique(preprocessor.curves.terms[:, 0])],
    )
