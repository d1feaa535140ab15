"""The participants' table of a paper: each group's size, age, sex and so on, and their balance."""

import math
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.balance import (
    IMBALANCE,
    LARGEST_DIFFERENCE,
    Characteristic,
    characteristic,
    moments,
    people_of,
    standardised_differences,
    traits_of,
)
from elmscreen.data.cohort import Cohort
from elmscreen.data.flow import MOST_GROUPS
from elmscreen.data.tables import Table, table_of
from elmscreen.rounding import percent

GROUP = "group_"
"""Starts the name of each group's column."""
_MOST_LEVELS, _MOST_CODES = 50, 10
_FEWEST_EXPECTED = 5


class _Test(NamedTuple):
    test: str | None = None
    statistic: float | None = None
    p_value: float | None = None


def _characteristics(cohort: Cohort, people: list[list[int]]) -> list[Characteristic]:
    """The usual confounds, the columns that were matched on or are covariates, and the site."""
    described = {trait.name: trait for trait in traits_of(cohort, people)}
    chosen = {name: cohort.phenotypes[name] for name in cohort.matched_on} | cohort.covariates
    for name, values in chosen.items():
        is_exact = name in cohort.matched_on and name not in cohort.calipers
        is_code = is_exact and len(set(values)) <= _MOST_CODES
        described.setdefault(name, characteristic(name, values, people, categorical=is_code))
    if len(set(cohort.sites or [])) > 1:
        name = cohort.columns.get("site_column", "site")
        described[name] = characteristic(name, cohort.sites or [], people, categorical=True)
    return [item for item in described.values() if item.known.any()]


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _mean_text(mean: float, variance: float, scale: float) -> str:
    """With as many decimals as give the ``scale`` two digits."""
    if math.isnan(mean):
        return ""
    digits = min(6, max(0, 1 - math.floor(math.log10(scale or 1))))
    return f"{mean:,.{digits}f} ({variance**0.5:,.{digits}f})"


class _Participants:
    def __init__(self, cohort: Cohort) -> None:
        self.people = people_of(cohort)
        labels = np.array([(cohort.labels or [])[rows[0]] for rows in self.people], str)
        self.score = labels.astype(float) if cohort.continuous else None
        self.members = {"all": np.ones(labels.size, bool)}
        if self.score is None and len(groups := sorted(set(labels.tolist()))) <= MOST_GROUPS:
            groups.sort(key=lambda group: group != cohort.positive)
            self.members = {group: labels == group for group in groups}

    def _differences(self, columns: Array, is_share: bool) -> Array:
        if self.score is None:
            groups = [columns[members] for members in self.members.values()]
            if len(groups) < 2:
                return np.full(columns.shape[1], np.nan)
            return standardised_differences(groups, is_share)
        known = ~np.isnan(columns[:, 0])
        r = np.corrcoef(self.score[known], columns[known].T)[0, 1:]
        difference = 2 * r / np.sqrt(1 - np.square(r))
        return np.asarray(np.clip(difference, -LARGEST_DIFFERENCE, LARGEST_DIFFERENCE))

    def _test(self, item: Characteristic) -> _Test:
        samples = [item.values[members & item.known] for members in self.members.values()]
        if min(map(len, samples)) < 2 or (self.score is None and len(samples) < 2):
            return _Test()
        if np.unique(item.values[item.known]).size < 2:
            return _Test()
        from scipy import stats  # Slow to import, and many cohorts have nothing to test.

        if self.score is not None and item.is_number:
            name, result = "Pearson's r", stats.pearsonr(samples[0], self.score[item.known])
        elif self.score is not None:
            scores = [self.score[item.values == level] for level in item.levels]
            name, result = "ANOVA", stats.f_oneway(*scores)
        elif item.is_number and len(samples) == 2:
            name, result = "Welch's t", stats.ttest_ind(*samples, equal_var=False)
        elif item.is_number:
            name, result = "Welch's ANOVA", stats.f_oneway(*samples, equal_var=False)
        else:
            levels, tallies = item.levels, [Counter(sample.tolist()) for sample in samples]
            counts = np.array([[tally[level] for level in levels] for tally in tallies])
            name, result = "Chi-squared", stats.chi2_contingency(counts, correction=False)
            if counts.shape == (2, 2) and result.expected_freq.min() < _FEWEST_EXPECTED:
                name, result = "Fisher's exact", stats.fisher_exact(counts)
        return _Test(name, _finite(result.statistic), _finite(result.pvalue))

    def row(self, name: str, level: str, cells: list[str], **values: Any) -> dict[str, Any]:
        groups = {GROUP + group: cell for group, cell in zip(self.members, cells, strict=True)}
        empty = {"n_missing": None, **_Test()._asdict(), "smd": None}
        return {"characteristic": name, "level": level, **groups, **empty, **values}

    def rows(self, item: Characteristic) -> Iterator[dict[str, Any]]:
        """One for a number. A category has a heading with its test, and one for each level."""
        common = Counter([] if item.is_number else item.values[item.known].tolist())
        levels = sorted(level for level, _ in common.most_common(_MOST_LEVELS))
        columns = item.columns(levels)
        differences = self._differences(columns, not item.is_number)
        groups = [columns[members & item.known] for members in self.members.values()]
        overall = {"n_missing": int((~item.known).sum()), **self._test(item)._asdict()}
        if item.is_number:
            spreads = [np.concatenate(moments(group, False)).tolist() for group in groups]
            scale = min(variance for _, variance in spreads) ** 0.5
            cells = [_mean_text(mean, variance, scale) for mean, variance in spreads]
            yield self.row(item.name, "", cells, **overall, smd=_finite(differences[0]))
            return
        largest = _finite(np.fmax.reduce(np.abs(differences)))
        yield self.row(item.name, "", [""] * len(groups), **overall, smd=largest)
        for place, level in enumerate(levels):
            counts = [(int(group[:, place].sum()), len(group)) for group in groups]
            cells = [f"{n:,} ({percent(n / size)})" if size else "" for n, size in counts]
            yield self.row(item.name, level, cells, smd=_finite(differences[place]))


def participants_table(cohort: Cohort) -> Table:
    """The groups' sizes and characteristics, as in ``participants.csv``.

    Parameters
    ----------
    cohort : Cohort
        People count once, however many scans they have.

    Returns
    -------
    dict of lists
        Columns with a row for each characteristic and level, or none if there are no labels.
        ``pandas.DataFrame`` takes it as it is.

    Examples
    --------
    >>> from elmscreen import example_cohort
    >>> table = participants_table(example_cohort(n_subjects=40, n_regions=10))
    >>> table["characteristic"], table["group_patient"]
    (['People'], ['20'])
    """
    table = _Participants(cohort)
    if not table.people:
        return {}
    rows = [table.row("People", "", [f"{members.sum():,}" for members in table.members.values()])]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Such cells are empty.
        for item in _characteristics(cohort, table.people):
            rows += table.rows(item)
    for row in rows:
        if cohort.matched_on:
            before = cohort.before_matching.get(row["characteristic"], {})
            row["smd_before"] = before.get(row["level"])
        row["imbalanced"] = None if row["smd"] is None else abs(row["smd"]) >= IMBALANCE
    return table_of(rows)
