"""From a blend's held-out outputs to the scale of the target, or to logarithms of probabilities."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects

# Never 0 or less: by chance a weak signal often validates as none, and the order of the subjects
# may still be right.
_LEAST_SLOPE = 0.01
_CROSS_PENALTY = 10.0
_ABSENT = -30.0


def calibrate(outputs: Array, subjects: Subjects, n_effective: float) -> tuple[Array, Array]:
    """``mixing`` and ``intercept``, so that ``outputs @ mixing + intercept`` are predictions.

    ``outputs`` (rows, outputs) are held out, and have a spread of about 1.
    """
    share = subjects.share
    centre, mean_target = share @ outputs, share @ subjects.target
    outputs, target = outputs - centre, subjects.target - mean_target
    spreads = np.sqrt([np.sum(share @ np.square(values)) for values in (outputs, target)])
    correlation = float(np.sum(share @ (outputs * target)) / (spreads.prod() or 1))
    # The blend was chosen for this correlation, so one that noise could give is discounted.
    squared_z = n_effective * max(correlation, 0) ** 2
    trust = squared_z / (1 + squared_z)
    if subjects.value is None:
        mixing, intercept = _logistic(outputs, subjects, n_effective, trust)
    else:
        slope = max(trust * correlation, _LEAST_SLOPE) * spreads[1] / (spreads[0] or 1)
        mixing, intercept = np.array([[slope]]), mean_target + subjects.offset
    return mixing, intercept - centre @ mixing


def _logistic(
    outputs: Array, subjects: Subjects, n_effective: float, trust: float
) -> tuple[Array, Array]:
    """Logistic regression with equally weighted classes, on labels smoothed after Platt (1999).

    With several classes, one's output may count for another, at a penalty: least squares alone
    hides a class that lies between two others.
    """
    n_outputs, present = outputs.shape[1], np.bincount(subjects.y, minlength=subjects.n_classes) > 0
    counts = np.bincount(subjects.y, 1 / np.bincount(subjects.person)[subjects.person])
    doubt = 1 / (counts[counts > 0].min() + present.sum())
    labels = np.eye(present.size)[subjects.y] * (1 - doubt * present.sum()) + doubt * present
    weight = n_effective * subjects.share[:, None]
    to_scores = subjects.scores(np.eye(n_outputs))
    absent = (_ABSENT * ~present) @ to_scores.T
    crosses = 1 - np.eye(n_outputs)

    def split(values: Array) -> tuple[Array, Array]:
        """Into the weights between outputs and classes, and the intercept."""
        return values[1 + n_outputs :].reshape(crosses.shape) * crosses, values[1 : 1 + n_outputs]

    def loss(values: Array) -> tuple[float, Array]:
        cross, intercept = split(values)
        logs = log_softmax(
            (values[0] * outputs + outputs @ cross + intercept + absent) @ to_scores, axis=1
        )
        slopes = (weight * (np.exp(logs) - labels)) @ to_scores.T
        along = outputs.T @ slopes
        gradient = [[along.trace()], slopes.sum(axis=0), along * crosses + _CROSS_PENALTY * cross]
        value = _CROSS_PENALTY * np.square(cross).sum() / 2 - np.sum(weight * labels * logs)
        return value, np.concatenate(gradient, axis=None)

    start = np.r_[1.0, np.zeros(n_outputs + crosses.size)]
    bounds = [(_LEAST_SLOPE, None)] + [(None, None)] * (start.size - 1)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    cross, intercept = split(trust * best)
    return max(trust * best[0], _LEAST_SLOPE) * np.eye(n_outputs) + cross, intercept + absent
