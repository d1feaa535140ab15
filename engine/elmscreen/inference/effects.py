"""Standardised effects within sites and given covariates, on a scale that cohorts can share."""

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects
from elmscreen.inference.regression import basis_of, dots, ratio, residuals
from elmscreen.inference.strata import nuisance_columns


def adjusted_effects(
    X: Array, subjects: Subjects, covariates: Array, positive: int = 1
) -> tuple[Array, Array]:
    """Each feature's effect and its standard error; NaN where there is nothing to estimate it by.

    For two classes the effect is Cohen's d, of the linear model's coefficient and residuals. For a
    score it is the inverse tanh of the partial correlation. The error allows for unequal spreads
    and for repeated scans. ``covariates`` are as `compute_findings` takes them.
    """
    covariates = covariates[:, np.isfinite(covariates).any(axis=0)].astype(float)
    if not (complete := np.isfinite(covariates).all(axis=1)).any():
        return np.full(X.shape[1], np.nan), np.full(X.shape[1], np.nan)
    values, subjects = X[complete].T.astype(float), subjects[np.flatnonzero(complete)]
    basis = basis_of(nuisance_columns(subjects, covariates[complete]))
    target = 1.0 * (subjects.y == positive) if subjects.value is None else subjects.value
    observed = np.isfinite(values)
    left, label = residuals(values, basis), residuals(np.where(observed, target, np.nan), basis)
    squares, df = dots(label, label), observed.sum(axis=1) - basis.shape[1] - 1
    slope = ratio(dots(left, label), squares)
    errors = left - slope[:, None] * label
    spread = np.sqrt(ratio(dots(errors, errors), df))

    # Each residual as it would be had its row been left out of the fit (HC3).
    leverage = dots(basis, basis) + ratio(np.square(label), squares[:, None])
    by_person = np.zeros((subjects.n_people, len(values)))
    np.add.at(by_person, subjects.person, (label * errors / np.maximum(1 - leverage, 0.1)).T)
    effect = ratio(slope, spread)
    error = ratio(np.linalg.norm(by_person, axis=0), squares * spread)
    freedom = df * subjects.n_people / len(subjects)
    if subjects.value is None:
        error = np.sqrt(np.square(error) + ratio(np.square(effect), 2 * freedom))
    else:
        unit = np.sqrt(ratio(squares, df))
        effect, error = unit * effect, unit * error
        error = np.sqrt((error**2 + ratio(effect**2, freedom)) / (1 + effect**2))
        effect = np.arcsinh(effect)
    unknown = (squares * spread == 0) | (df < 2)
    return np.where(unknown, np.nan, effect), np.where(unknown, np.nan, error)
