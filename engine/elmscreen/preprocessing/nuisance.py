"""Sites and covariates, as the numbers whose effects are removed from the features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from elmscreen.arrays import Array

UNSEEN = -1


class Column(NamedTuple):
    covariate: str
    level: str | None
    """The text that the column indicates; None for a number."""


def columns_of(covariates: Mapping[str, Sequence[Any]]) -> list[Column]:
    columns = []
    for name, values in covariates.items():
        levels = sorted({value for value in values if isinstance(value, str)})
        columns += [Column(name, level) for level in levels] or [Column(name, None)]
    return columns


def shared_columns(covariates: Mapping[str, Sequence[Any]], person: Array) -> list[Column]:
    """Without the levels of one person, whose slopes would be that person's own values."""
    return [
        column
        for column in columns_of(covariates)
        if column.level is None
        or np.ptp(person[[value == column.level for value in covariates[column.covariate]]])
    ]


def design_of(covariates: Mapping[str, Sequence[Any]], columns: Sequence[Column], n: int) -> Array:
    """(subjects, columns), with NaN where a value is missing or of a level that has no column."""
    design, known = np.empty((n, len(columns))), set(columns)
    for index, (name, level) in enumerate(columns):
        if level is None:
            design[:, index] = [np.nan if v is None else v for v in covariates[name]]
        else:
            design[:, index] = [
                v == level if (name, v) in known else np.nan for v in covariates[name]
            ]
    return design


@dataclass(frozen=True)
class Nuisance:
    site: Array
    """Each row's site number, below ``n_sites``, or `UNSEEN`."""
    n_sites: int
    design: Array
    """(rows, columns) of the covariates."""

    @classmethod
    def none(cls, n_rows: int) -> Self:
        return cls(np.full(n_rows, UNSEEN), 0, np.empty((n_rows, 0)))

    @property
    def site_indicators(self) -> Array:
        """(rows, sites)"""
        indicators: Array = self.site[:, None] == np.arange(self.n_sites)
        return indicators.astype(float)

    def __getitem__(self, rows: Array | slice) -> Self:
        return replace(self, site=self.site[rows], design=self.design[rows])
