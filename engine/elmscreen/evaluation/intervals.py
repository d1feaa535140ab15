"""The interval of a cross-validated figure, for what the model of the whole cohort truly scores.

An interval over people alone is too narrow, since each person is tested in one fold and trains the
others (Bates, Hastie and Tibshirani 2024). The constants come from simulated cohorts with five
folds; benchmarks/intervals.py checks them on others.
"""

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.metrics import Z_95, interval

# On noise, two people who happen to be alike each help the other to be called rightly. That can
# double the variance.
WIDENING = 1.35
R2_ALLOWANCE = 2
"""Over the number of people."""


def cross_validated_interval(correctness: Array, subjects: Subjects) -> list[float]:
    """The 95% interval of `metrics.skill`, from (repeats, subjects) of `Subjects.correctness`.

    The final model has more people to learn from than a fold's, so the upper end allows for about
    one more of them being right. The lower end allows for half a person, which matters in a class
    of a few. R^2 has an allowance at both ends: near 0 the sampling of people hardly moves it, and
    the differences between fitted models are all that is left.
    """
    low, high = interval(correctness, subjects, WIDENING * Z_95)
    if subjects.value is not None:
        allowance = R2_ALLOWANCE / subjects.n_people
        return [low - allowance, min(1.0, high + allowance)]
    sizes = [np.unique(subjects.person[subjects.y == label]).size for label in set(subjects.y)]
    one_person = sum(1 / size for size in sizes) / len(sizes) ** 2
    return [max(0.0, low - one_person / 2), min(1.0, high + one_person)]
