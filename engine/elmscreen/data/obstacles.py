"""Designs that cannot answer a run's question, whatever the features hold."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from elmscreen.problems import Problem, listing

_FEWEST_COMPARED = 3
_MOST_STRAYS, _FEWEST_USUAL = 3, 5
_CODE = re.compile(r"-?(99+|888+|777+|9+[78])|-9")
# In widths of the range of all other values.
_CODE_GAP, _ANY_GAP = 1, 10


def stray_values(values: Sequence[Any]) -> list[float]:
    """Numbers so far from all others that they must be codes or slips, such as an age of 9999."""
    distinct = np.unique([value for value in values if isinstance(value, float)])
    if distinct.size <= _FEWEST_USUAL:
        return []
    outermost = distinct[np.argsort(-np.abs(distinct - np.median(distinct)))]
    for n in range(min(_MOST_STRAYS, distinct.size - _FEWEST_USUAL), 0, -1):
        low, high = outermost[n:].min(), outermost[n:].max()
        if all(
            max(value - high, low - value)
            > (high - low) * (_CODE_GAP if _CODE.fullmatch(f"{value:g}") else _ANY_GAP)
            for value in outermost[:n]
        ):
            return sorted(outermost[:n].tolist())
    return []


@dataclass(frozen=True)
class Labelled:
    """The subjects who have a label."""

    labels: Sequence[str]
    people: Sequence[str]
    continuous: bool

    def obstacles(
        self,
        columns: Mapping[str, str],
        sites: Sequence[str] | None,
        covariates: Mapping[str, Sequence[Any]],
    ) -> Iterator[Problem]:
        if len(set(self.labels)) < 2:
            return
        if self.continuous:
            yield from _strays(columns.get("label_column", "The score"), self._scores)
        if sites and (cause := self._never_compared(sites, "site")):
            fix = "Name another site column, or none. Without it, a site can pass for a finding."
            name = columns.get("site_column", "the site column")
            yield Problem(f"By {name}, {cause}", fix, option="site_column")
        for name, values in covariates.items():
            yield from _strays(name, values)
            if cause := self._unknown(values) or self._stands_in(values):
                fix = "Correct the column, or drop the covariate."
                yield Problem(f"For the covariate {name}, {cause}", fix, option="covariates")

    @property
    def _scores(self) -> list[float]:
        return list(map(float, self.labels))

    @property
    def _groups(self) -> Sequence[str]:
        return ["the subjects" if self.continuous else f"group {label}" for label in self.labels]

    def _never_compared(self, levels: Sequence[Any], noun: str) -> str | None:
        """Removing each level's mean leaves only the differences within levels."""
        labels, scans = defaultdict(set), Counter(levels)
        for level, label in zip(levels, self.labels, strict=True):
            labels[level].add(label)
        if 2 * sum(n == 1 for n in scans.values()) > len(levels):
            return f"most subjects are alone in their {noun}, so they cannot be compared."
        members: dict[str, set[str]] = defaultdict(set)
        compared: dict[str, set[str]] = defaultdict(set)
        for level, group, person in zip(levels, self._groups, self.people, strict=True):
            members[group].add(person)
            compared[group] |= {person} if len(labels[level]) > 1 else set()
        apart = [g for g in members if len(compared[g]) < min(_FEWEST_COMPARED, len(members[g]))]
        if not apart:
            return None
        return (
            f"hardly anyone of {listing(sorted(apart))} shares a {noun} with another label, so "
            "the two cannot be told apart."
        )

    def _unknown(self, values: Sequence[Any]) -> str | None:
        sizes = Counter(self._groups)
        missing = Counter(g for g, value in zip(self._groups, values, strict=True) if value is None)
        lacking = [f"{n:,} of {sizes[g]:,} in {g}" for g, n in missing.items() if 2 * n > sizes[g]]
        return f"values are missing for {listing(lacking)}." if lacking else None

    def _stands_in(self, values: Sequence[Any]) -> str | None:
        """Whether removing the covariate would remove the label with it."""
        if any(isinstance(value, str) for value in values):
            return self._never_compared(values, "value")
        numbers = np.array(values, float)
        known = ~np.isnan(numbers)
        if not np.ptp(numbers[known]):
            return None
        if self.continuous:
            scores = np.array(self._scores)[known]
            same = np.ptp(scores) and abs(np.corrcoef(scores, numbers[known])[0, 1]) > 0.99
            return "the values are all but those of the score itself." if same else None
        groups = np.array(self._groups)
        for group in np.unique(groups):
            inside, outside = numbers[known & (groups == group)], numbers[known & (groups != group)]
            if inside.max() < outside.min() or outside.max() < inside.min():
                return f"{group} lies wholly beside the others, so the two cannot be told apart."
        return None


def _strays(name: str, values: Sequence[Any]) -> Iterator[Problem]:
    if strays := stray_values(values):
        cause = (
            f"{name} holds {listing(f'{value:g}' for value in strays)}, far from its other values."
        )
        fix = "Correct those cells, name them as codes for missing values, or exclude the subjects."
        yield Problem(cause, fix, option="missing_values")
