"""Sites and covariates as the numeric columns whose effects are removed from the features."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from elmscreen.arrays import Array
from elmscreen.cohort import Cohort
from elmscreen.problems import InputError, Problem


class Column(NamedTuple):
    covariate: str | None
    """None for the site."""
    level: str | None
    """The text that the column indicates; None for a number."""


def _sources(cohort: Cohort) -> dict[str | None, Sequence[Any]]:
    sources: dict[str | None, Sequence[Any]] = {None: cohort.sites} if cohort.sites else {}
    sources.update(cohort.covariates.items())
    return sources


def nuisance_columns(cohort: Cohort) -> list[Column]:
    columns = []
    for name, values in _sources(cohort).items():
        levels = sorted({value for value in values if isinstance(value, str)})
        columns += [Column(name, level) for level in levels] or [Column(name, None)]
    return columns


def nuisance_design(cohort: Cohort, columns: Sequence[Column]) -> Array:
    """(subjects, columns), with NaN where a value is missing."""
    sources = _sources(cohort)
    design = np.empty((len(cohort.subjects), len(columns)))
    for index, (name, level) in enumerate(columns):
        if name not in sources:
            what = "a site column" if name is None else f"the covariate {name}"
            raise InputError(Problem(f"The model needs {what}.", "Read the cohort with it."))
        design[:, index] = [
            np.nan if value is None else value if level is None else value == level
            for value in sources[name]
        ]
    return design
