"""Prediction tasks on real cohorts. The defaults were settled on some; the rest were held back.

The brain and gene cohorts need ELMSCREEN_TEST_DATA. Three plain tables come with scikit-learn.
"""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

from elmscreen import read_cohort
from elmscreen.data.cohort import Cohort
from support.cohorts import table_cohort

ADULT_FROM = 18


def _folder() -> Path:
    return Path(os.environ["ELMSCREEN_TEST_DATA"]) / "cohorts"


@cache
def _source(name: str) -> tuple[Cohort, pd.DataFrame]:
    """A cohort, and what else is known of its subjects, row for row."""
    path = _folder() / name
    if name == "aomic-freesurfer":
        cohort = read_cohort(path, label_column="sex", positive="M")
        table = pd.read_csv(path / "participants.tsv", sep="\t", index_col="participant_id")
        return cohort, table.loc[cohort.subjects]
    labels = _folder() / "abide-phenotypes.csv"
    options = {"abide-timeseries": {"atlas": "aal90"}, "abide-871": {"time_axis": "rows"}}
    cohort = read_cohort(
        path, labels=labels, label_column="DX_GROUP", positive="1", **options.get(name, {})
    )
    table = pd.read_csv(labels, na_values=[-9999], index_col="SUB_ID")
    return cohort, table.loc[[int(subject[-5:]) for subject in cohort.subjects]]


def _task(
    source: str, target: str, *, positive: str | None = None, where: str | None = None
) -> Callable[[], Cohort]:
    """``target`` and ``where`` are expressions on the table of subjects.

    A target with no ``positive`` class is a score, unless it has few values.
    """

    def load() -> Cohort:
        cohort, table = _source(source)
        values = table[target] if target in table else table.eval(target)
        known = values.notna() & (table.eval(where) if where else True)
        labels = np.where(known, values.astype(str), "").tolist()
        continuous = values[known].nunique() > 5
        return replace(cohort, labels=labels, positive=positive, continuous=continuous).labelled()

    return load


def _bundled(name: str) -> Callable[[], Cohort]:
    def load() -> Cohort:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        return table_cohort(X, y, continuous=name == "diabetes")

    return load


@dataclass(frozen=True)
class Task:
    name: str
    load: Callable[[], Cohort]
    held_back: bool
    """No default was chosen by looking at it."""


def real_tasks() -> Iterator[Task]:
    yield Task("Breast cancer", _bundled("breast_cancer"), False)
    yield Task("Wine", _bundled("wine"), True)
    yield Task("Diabetes (score)", _bundled("diabetes"), True)
    if "ELMSCREEN_TEST_DATA" not in os.environ:
        return
    edges, cortex, aomic = "abide-871", "abide-freesurfer", "aomic-freesurfer"
    autism, female = {"target": "DX_GROUP", "positive": "1"}, {"target": "SEX", "positive": "2"}
    adult = {"target": f"AGE_AT_SCAN >= {ADULT_FROM}", "positive": "True"}
    nyu, michigan = "SITE_ID == 'NYU'", "SITE_ID in ('UM_1', 'UM_2')"
    settled_on = {
        "ABIDE-871 diagnosis": _task(edges, **autism),
        "ABIDE-871 diagnosis, NYU": _task(edges, **autism, where=nyu),
        "ABIDE-871 adult, NYU": _task(edges, **adult, where=nyu),
        "ABIDE-871 IQ (score)": _task(edges, "FIQ"),
        "ABIDE-871 motion (score), NYU": _task(edges, "func_mean_fd", where=nyu),
        "ABIDE-100 diagnosis": _task("abide-timeseries", **autism),
        "ABIDE FreeSurfer diagnosis": _task(cortex, **autism),
        "ABIDE FreeSurfer adult": _task(cortex, **adult),
        "ABIDE FreeSurfer sex, NYU": _task(cortex, **female, where=nyu),
        "ABIDE FreeSurfer age (score)": _task(cortex, "AGE_AT_SCAN"),
        "AOMIC sex": _task(aomic, "sex", positive="M"),
        "AOMIC BMI (score)": _task(aomic, "BMI"),
    }
    held_back = {
        "ABIDE-871 sex": _task(edges, **female),
        "ABIDE-871 adult": _task(edges, **adult),
        "ABIDE-871 age (score)": _task(edges, "AGE_AT_SCAN"),
        "ABIDE-871 diagnosis, Michigan": _task(edges, **autism, where=michigan),
        "ABIDE-100 age (score)": _task("abide-timeseries", "AGE_AT_SCAN"),
        "ABIDE FreeSurfer sex": _task(cortex, **female),
        "ABIDE FreeSurfer subtype": _task(cortex, "DSM_IV_TR", where="DSM_IV_TR <= 2"),
        "ABIDE FreeSurfer diagnosis, NYU": _task(cortex, **autism, where=nyu),
        "ABIDE FreeSurfer IQ (score)": _task(cortex, "FIQ"),
        "AOMIC education": _task(aomic, "education_category", positive="academic"),
        "AOMIC age (score)": _task(aomic, "age"),
        "Golub": lambda: read_cohort(_folder() / "golub", positive="AML"),
    }
    yield from (Task(name, load, False) for name, load in settled_on.items())
    yield from (Task(name, load, True) for name, load in held_back.items())
