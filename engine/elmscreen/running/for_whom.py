"""What a run adds beside its headline, for whoever would apply its model to people."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np

from elmscreen.arrays import Array, pack, unpack
from elmscreen.compute.units import Results
from elmscreen.data.tables import Table
from elmscreen.evaluation.for_whom import for_whom
from elmscreen.evaluation.held_out import in_first_repeat
from elmscreen.evaluation.samples import Sample
from elmscreen.evaluation.scored import Scored
from elmscreen.evaluation.study import Study
from elmscreen.evaluation.summary import Summary, Training
from elmscreen.inference.results import ALPHA
from elmscreen.methods.units import MethodUnits
from elmscreen.prediction.explanation import explanation_table
from elmscreen.prediction.model import Model
from elmscreen.prediction.record import KeyFeatures, Record, separations
from elmscreen.running.fitting import FoldScores
from elmscreen.running.learning import learning_curve


def beside_headline(
    units: MethodUnits[Any, Any], results: Results, folds: list[FoldScores], scored: Scored
) -> tuple[Summary, dict[str, Table]]:
    """Further entries of the summary, and further tables."""
    study, cohort = units.study, units.study.cohort
    summary, tables = for_whom(scored, cohort)
    summary["learning_curve"], curve = learning_curve(units, results, scored.scores)
    explained = {
        name: in_first_repeat(
            study, [fold.explanation[name] for fold in folds[: study.design.n_folds]]
        )
        for name in folds[0].explanation
    }
    explanation = explanation_table(explained, cohort.subjects, cohort.features, study.classes)
    tables |= ({"learning_curve": curve} if curve else {}) | {"explanation": explanation}
    return cast(Summary, summary), tables


def _contrasts(study: Study, X: Array) -> Array:
    """(features, 2): the positive class and the other; with more, the highest and the lowest."""
    if len(study.classes) <= 2:
        positive = 1 if study.positive is None else study.positive
        return np.tile([positive, 1 - positive], (X.shape[1], 1))
    X, y = Sample.of(study, X, study.everyone, 0, "none").train, study.subjects.y
    means = np.array([X[y == label].mean(axis=0) for label in range(len(study.classes))])
    return np.column_stack([means.argmax(axis=0), means.argmin(axis=0)])


def _key_features(
    units: MethodUnits[Any, Any], results: Results, model: Model, table: Mapping[str, list[Any]]
) -> KeyFeatures:
    study, key = units.study, np.flatnonzero(table["selected"])
    if not key.size:
        return KeyFeatures(key, key > 0, np.empty((0, 2), int), np.empty(0), np.empty(0))
    key = key[np.argsort(np.array(table["rank"])[key])]
    X = units.samples.features(results, 0)[:, key]
    place = {name: index for index, name in enumerate(model.needs.features)}
    return KeyFeatures.of(
        np.array([place[table["feature"][row]] for row in key]),
        np.array(table["p_fwer"])[key] <= ALPHA,
        _contrasts(study, X),
        X,
        study.subjects,
        model.covariate_terms(study.nuisance),
    )


def saved_model(
    units: MethodUnits[Any, Any],
    results: Results,
    npz: Array,
    summary: Summary,
    features: Table,
    scored: Scored,
) -> bytes:
    """The model's file, with what only the whole run knows: held-out scores and key features."""
    model, figures = Model.from_arrays(unpack(npz.tobytes())), summary["held_out"] or {}
    told = dict(summary) | {"held_out": figures[summary["metric"]], "interval": figures["interval"]}
    record = Record(
        cast(Training, {name: told[name] for name in Training.__annotations__}),
        separations(scored.scores, scored.subjects),
        bool(model.sites) and units.study.design.site_correction == "combat",
    )
    key = _key_features(units, results, model, features)
    return pack(replace(model, record=record, key=key).to_arrays())
