"""The features that drove each subject's prediction, beside the training groups' ranges."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from elmscreen.arrays import Array, Arrays, chunks
from elmscreen.data.tables import Table
from elmscreen.prediction.predictors import Predictor
from elmscreen.prediction.profile import SCORE_GROUPS, Profile

N_SHOWN = 10
_CELLS_AT_ONCE = 2**19


def _direction(outputs: Array, n_classes: int) -> Array:
    """The mix of outputs that is the predicted class's lead over the next, or the value."""
    if not n_classes:
        return np.ones_like(outputs)
    if n_classes == 2:
        return np.where(outputs > 0, 2.0, -2.0)
    order = np.argsort(-outputs, axis=1, kind="stable")
    return np.asarray(np.eye(n_classes)[order[:, 0]] - np.eye(n_classes)[order[:, 1]])


def explain(
    predictor: Predictor, X: Array, views: list[Array], profile: Profile | None, n_classes: int
) -> dict[str, Array]:
    """Arrays whose first two axes are the rows and their `N_SHOWN` weightiest features.

    ``views`` are made from ``X``. ``n_classes`` is 0 for a score. Where the model has fewer
    features, the rest have no contribution.
    """
    direction = _direction(predictor.outputs(views), n_classes)
    columns, parts, totals = np.zeros((len(X), N_SHOWN), int), np.zeros((len(X), N_SHOWN)), []
    n = min(N_SHOWN, views[0].shape[1])
    for rows in chunks(len(X), views[0].shape[1], _CELLS_AT_ONCE):
        every = predictor.contributions([view[rows] for view in views], direction[rows])
        best = np.argpartition(-np.abs(every), n - 1, axis=1)[:, :n]
        order = np.argsort(-np.abs(np.take_along_axis(every, best, 1)), axis=1, kind="stable")
        columns[rows, :n] = np.take_along_axis(best, order, 1)
        parts[rows, :n] = np.take_along_axis(every, columns[rows, :n], 1)
        totals.append(every.sum(axis=1))

    scaler, features = predictor.preprocessors[0], predictor.selected[columns]
    unit = 1 / np.where(scaler.gain[columns] > 0, scaler.gain[columns], np.inf)
    zero = scaler.mean[columns] - unit * scaler.offset[columns]
    values = zero + unit * np.take_along_axis(views[0], columns, 1)
    values[np.isnan(np.take_along_axis(X, features, 1))] = np.nan
    arrays = {"feature": features, "contribution": parts, "value": values}
    if profile is not None:
        arrays["mean"] = zero[..., None] + unit[..., None] * profile.means[0].T[columns]
        arrays["sd"] = unit[..., None] * profile.spreads[0].T[columns]
    return arrays | {"total": np.repeat(np.concatenate(totals)[:, None], N_SHOWN, axis=1)}


def _cells(values: Array) -> list[Any]:
    return [None if math.isnan(value) else float(f"{value:.4g}") for value in values.tolist()]


def explanation_table(
    arrays: Arrays, subjects: Sequence[str], features: Sequence[str], classes: Sequence[str]
) -> Table:
    """Each subject's features, the weightiest first. Values are in the features' own units."""
    shown = np.nonzero(arrays["contribution"])
    table: Table = {
        "subject": [subjects[row] for row in shown[0].tolist()],
        "feature": [features[number] for number in arrays["feature"][shown]],
    }
    table |= {name: _cells(arrays[name][shown]) for name in ("contribution", "total", "value")}
    if "mean" in arrays:
        for group, name in enumerate(classes or SCORE_GROUPS):
            table |= {f"{k}_{name}": _cells(arrays[k][shown][:, group]) for k in ("mean", "sd")}
    return table
