"""The cohorts on which accuracy is compared: real ones, and three kinds of planted signal."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from elmscreen import read_cohort
from elmscreen.arrays import Array
from elmscreen.data.cohort import Cohort
from support.cohorts import table_cohort

N_SUBJECTS = 200


def real_cohorts() -> Iterator[tuple[str, Cohort]]:
    """None unless ELMSCREEN_TEST_DATA names the folder of real data."""
    if not (data := os.environ.get("ELMSCREEN_TEST_DATA")):
        return
    folder = Path(data) / "cohorts"
    abide = {"labels": folder / "abide-phenotypes.csv", "label_column": "DX_GROUP", "positive": "1"}
    yield "ABIDE connectivity", read_cohort(folder / "abide-timeseries", atlas="aal90", **abide)
    yield "ABIDE FreeSurfer", read_cohort(folder / "abide-freesurfer", **abide)
    yield "AOMIC sex", read_cohort(folder / "aomic-freesurfer", label_column="sex", positive="M")
    yield "Golub", read_cohort(folder / "golub", positive="AML")


def _background(n_features: int, rng: np.random.Generator) -> Array:
    """Unit variance, a fifth of it shared through five factors."""
    shared = rng.normal(size=(N_SUBJECTS, 5)) @ rng.normal(size=(5, n_features)) / 5
    return shared + 0.8**0.5 * rng.normal(size=(N_SUBJECTS, n_features))


def planted_cohorts(seed: int) -> Iterator[tuple[str, Cohort]]:
    rng = np.random.default_rng(seed)
    y = rng.permutation(N_SUBJECTS) % 2

    X = _background(1000, rng)
    X[:, :20] += 0.5 * np.outer(y, rng.choice([-1, 1], 20))
    yield "Mean shifts", table_cohort(X, y)

    # Three shifted features are swamped by a noise that three unshifted ones measure.
    X, noise = _background(200, rng), 2 * rng.normal(size=(N_SUBJECTS, 3))
    X[:, :3] = noise + y[:, None] + 0.4 * X[:, :3]
    X[:, 3:6] = noise + 0.4 * X[:, 3:6]
    yield "Suppressor", table_cohort(X, y)

    # Two features agree in sign in one class and differ in the other; neither is shifted.
    X, sign = _background(30, rng), rng.choice([-1, 1], N_SUBJECTS)
    X[:, :2] = np.column_stack([sign, sign * (2 * y - 1)]) + 0.5 * X[:, :2]
    yield "Interaction", table_cohort(X, y)
