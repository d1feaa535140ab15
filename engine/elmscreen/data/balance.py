"""What describes a cohort's people, and the standardised differences between its groups."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.cohort import Cohort
from elmscreen.data.obstacles import stray_values

IMBALANCE = 0.1
"""The standardised difference from which groups count as uneven."""
LARGEST_DIFFERENCE = 99.0
"""Stands for the infinite one of groups that differ and have no spread."""


@dataclass(frozen=True)
class Characteristic:
    """One value for each person: numbers with NaN, or texts with an empty one, where missing."""

    name: str
    values: Array

    @property
    def is_number(self) -> bool:
        return self.values.dtype.kind == "f"

    @property
    def known(self) -> Array:
        return np.asarray(~np.isnan(self.values) if self.is_number else self.values != "")

    @property
    def levels(self) -> list[str]:
        return [] if self.is_number else np.unique(self.values[self.known]).tolist()

    def columns(self, levels: Sequence[str]) -> Array:
        """(people, columns): the number itself, or an indicator of each of these levels."""
        if self.is_number:
            return self.values[:, None]
        return np.where(self.known[:, None], self.values[:, None] == np.array(levels, str), np.nan)


def cell_text(value: object) -> str:
    return "" if value is None else str(value).removesuffix(".0" * isinstance(value, float))


def people_of(cohort: Cohort) -> list[list[int]]:
    """The rows of each labelled person. One whose scans are in two groups counts in both."""
    scans = defaultdict(list)
    for row, label in enumerate(cohort.labels or []):
        if label:
            person = (cohort.people or cohort.subjects)[row]
            scans[person, "" if cohort.continuous else label].append(row)
    return list(scans.values())


def characteristic(
    name: str, values: Sequence[Any], people: Sequence[Sequence[int]], *, categorical: bool = False
) -> Characteristic:
    """A person has the mean of their scans' numbers, or the first of their categories.

    Numbers that take only two whole values are codes, such as 1 and 2 for sex.
    """
    distinct = set(values) - {None}
    known = ([values[row] for row in rows if values[row] is not None] for rows in people)
    if (
        categorical
        or any(isinstance(value, str) for value in distinct)
        or (len(distinct) <= 2 and all(value % 1 == 0 for value in distinct))
    ):
        texts = [cell_text(cells[0]) if cells else "" for cells in known]
        return Characteristic(name, np.array(texts, str))
    return Characteristic(name, np.array([fmean(cells) if cells else np.nan for cells in known]))


def traits_of(cohort: Cohort, people: Sequence[Sequence[int]]) -> list[Characteristic]:
    """Age, sex, head size and motion, as far as the table has them."""
    traits = []
    for trait, values in cohort.demographics.items():
        strays = stray_values(values)
        values = [None if value in strays else value for value in values]
        traits.append(characteristic(cohort.trait_columns.get(trait, trait), values, people))
    return traits


def moments(columns: Array, is_share: Array | bool) -> tuple[Array, Array]:
    """Each column's mean and variance among its known values. A share p has p (1 - p)."""
    n = np.isfinite(columns).sum(axis=0)
    mean = np.nansum(columns, axis=0) / np.where(n, n, np.nan)
    squares = np.nansum(np.square(columns - mean), axis=0)
    return mean, squares / np.maximum(n - 1 + is_share, 1)


def standardised_differences(groups: Sequence[Array], is_share: Array | bool) -> Array:
    """For each column of the groups' (people, columns): the first group's mean less the second's,
    over the root of their mean variance. Of more groups, the two that differ most are taken.
    """
    differences = []
    for (a, a_variance), (b, b_variance) in combinations([moments(g, is_share) for g in groups], 2):
        spread = np.sqrt((a_variance + b_variance) / 2)
        rounding = 1e-12 * (np.abs(a) + np.abs(b))
        gap = np.where(np.abs(a - b) <= rounding, 0, a - b) / np.maximum(spread, 1e-200)
        differences.append(np.clip(gap, -LARGEST_DIFFERENCE, LARGEST_DIFFERENCE))
    return np.asarray(differences[0] if len(groups) == 2 else np.fmax.reduce(np.abs(differences)))
