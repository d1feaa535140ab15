"""Matched sets of one person from each group: within site, exact on categories, near on numbers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.balance import Characteristic, characteristic, moments, people_of, traits_of
from elmscreen.data.cohort import Cohort
from elmscreen.data.flow import MOST_GROUPS, Sieve
from elmscreen.data.obstacles import stray_values
from elmscreen.data.participants import participants_table
from elmscreen.data.subjects import codes
from elmscreen.data.tables import rows_of
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading.rules import parse_match
from elmscreen.reading.selection.assignment import optimal_sets, trimmed
from elmscreen.reading.selection.inclusion import column_named

CALIPER = 1
"""The widest, in pooled standard deviations, for a number that is given none of its own."""
_NARROWINGS = (1, 0.75, 0.5, 0.25, 0.1)
_FEWEST_KEPT, _FEWEST_SETS = 0.25, 10
"""A share of the sets that the widest calipers make, and a count. No balance is worth fewer."""
_KEPT_FOR_TRAITS = 0.9
_MOST_LEVELS = 10


class _Matches(NamedTuple):
    calipers: dict[str, float]
    sets: Array
    kept: Array
    """The sets that are left after trimming."""


def _refusal(cause: str, fix: str) -> InputError:
    return InputError(Problem(cause, fix, option="match"))


def _check_groups(cohort: Cohort, people: Sequence[Sequence[int]]) -> None:
    if cohort.continuous:
        raise _refusal("A score has no groups to match.", "Make those columns covariates instead.")
    if not 2 <= len(set(cohort.labels or []) - {""}) <= MOST_GROUPS:
        fix = "Check the label column, the groups and the rules."
        raise _refusal(f"Matching needs 2 to {MOST_GROUPS} groups.", fix)
    counts = Counter((cohort.people or cohort.subjects)[rows[0]] for rows in people)
    if torn := [person for person, n in counts.items() if n > 1]:
        cause = f"These people have scans in several groups, so cannot be matched: {listing(torn)}."
        raise _refusal(cause, "Leave them out, or keep one visit of each by a rule.")


def _calipers(cohort: Cohort, match: Sequence[str]) -> dict[str, float | None]:
    """By the columns' names in the table."""
    calipers = {}
    for term in map(parse_match, match):
        name = column_named(term.column, cohort, "match")
        values = cohort.phenotypes[name]
        texts = sorted({value for value in values if isinstance(value, str)})
        if name == cohort.columns.get("label_column"):
            raise _refusal(f"{name} is the label.", "Match on other columns.")
        if term.caliper and (texts or term.caliper < 0):
            cause = f"{name} cannot be matched to within {term.caliper:g}."
            raise _refusal(cause, "A caliper is a positive distance in a column of numbers.")
        if term.caliper is None and 0 < 2 * len(texts) < len(set(values) - {None}):
            fix = f"Name those as codes for missing values, or match on {name}:exact."
            raise _refusal(f"{name} holds numbers, but also {listing(texts)}.", fix)
        if term.caliper is None and (strays := stray_values(values)):
            cause = f"{name} holds {listing(f'{v:g}' for v in strays)}, far from its other values."
            raise _refusal(cause, "Name those as codes for missing values, or give a caliper.")
        calipers[name] = term.caliper
    return calipers


class _Matcher:
    """Among people rather than scans. Sets are (sets, groups) arrays of people."""

    def __init__(
        self, cohort: Cohort, people: list[list[int]], calipers: dict[str, float | None]
    ) -> None:
        items = [
            characteristic(name, cohort.phenotypes[name], people, categorical=caliper == 0)
            for name, caliper in calipers.items()
        ]
        first = [rows[0] for rows in people]
        self.known = np.all([item.known for item in items], axis=0)
        self._near = [
            replace(item, values=np.where(item.known, item.values, np.nan).astype(float))
            for item in items
            if item.is_number or calipers[item.name]
        ]
        names = [item.name for item in self._near]
        exact = [item.values for item in items if item.name not in names]
        exact += [np.array(cohort.sites)[first]] if cohort.sites else []
        self._traits = [
            trait
            for trait in traits_of(cohort, people)
            if trait.name not in calipers and len(trait.levels) <= _MOST_LEVELS
        ]
        self._labels = codes(np.array(cohort.labels)[first])
        self._groups = range(self._labels.max() + 1)
        self._strata = defaultdict(list)
        for person in np.flatnonzero(self.known):
            self._strata[tuple(values[person] for values in exact)].append(person)
        numbers = self._columns(self._near)[0]
        members = (self.known & (self._labels == group) for group in self._groups)
        spreads = np.sqrt(np.mean([moments(numbers[rows], False)[1] for rows in members], axis=0))
        self._spreads = np.where(spreads > 0, spreads, 1)
        self._numbers = numbers / self._spreads
        self._widest = {
            name: calipers[name] or float(f"{CALIPER * spread:.2g}")
            for name, spread in zip(names, self._spreads, strict=True)
        }

    def _columns(self, items: Sequence[Characteristic]) -> tuple[Array, Array]:
        """(people, columns), and which of those are a category's levels."""
        parts = [item.columns(item.levels) for item in items]
        is_share = [
            not item.is_number for item, part in zip(items, parts, strict=True) for _ in part.T
        ]
        return np.hstack([np.empty((self.known.size, 0)), *parts]), np.array(is_share, bool)

    def _sets(self, calipers: dict[str, float]) -> Array:
        sets = [np.empty((0, len(self._groups)), np.int64)]
        widths = np.array(list(calipers.values())) / self._spreads
        for stratum in map(np.array, self._strata.values()):
            members = [stratum[self._labels[stratum] == group] for group in self._groups]
            if all(map(len, members)):
                sets.append(optimal_sets(members, self._numbers, widths))
        return np.vstack(sets)

    def _trimmed(self, sets: Array, items: Sequence[Characteristic], fewest: float) -> Array | None:
        values, is_share = self._columns(items)
        kept = trimmed(values[sets], is_share, int(np.ceil(fewest)))
        return None if kept is None else np.asarray(sets[kept])

    def best(self) -> _Matches:
        """Wide calipers make many sets, in which one group can lie higher throughout. So narrower
        ones are tried too, and those are taken that leave most sets after trimming for balance.

        Age, sex, head size and motion are then evened out too, if that costs few more sets.
        """
        widest = self._sets(self._widest)
        floor = min(len(widest), _FEWEST_SETS)
        best, fewest = None, max(floor, _FEWEST_KEPT * len(widest))
        for share in _NARROWINGS if self._near else [1]:
            calipers = {
                name: float(f"{share * width:.12g}") for name, width in self._widest.items()
            }
            if len(sets := widest if share == 1 else self._sets(calipers)) < max(fewest, 1):
                break
            if (kept := self._trimmed(sets, self._near, fewest)) is not None:
                best, fewest = _Matches(calipers, sets, kept), len(kept) + 1
        if best is None:
            return _Matches(self._widest, widest, widest)
        fewest = max(floor, _KEPT_FOR_TRAITS * len(best.kept))
        even = self._trimmed(best.sets, self._near + self._traits, fewest)
        return best if even is None else best._replace(kept=even)


def _differences(cohort: Cohort) -> dict[str, dict[str, float | None]]:
    differences: dict[str, dict[str, float | None]] = defaultdict(dict)
    for row in rows_of(participants_table(cohort))[1:]:
        differences[row["characteristic"]][row["level"]] = row["smd"]
    return dict(differences)


def matched(cohort: Cohort, match: Sequence[str]) -> Cohort:
    """Only labels and the table's columns decide who is matched with whom, never the features."""
    people = people_of(cohort)
    _check_groups(cohort, people)
    calipers = _calipers(cohort, match)
    matcher = _Matcher(cohort, people, calipers)
    widths, sets, balanced = matcher.best()
    if not sets.size:
        within = " within a site" * bool(cohort.sites)
        cause = f"No people of different groups are alike in {listing(calipers)}{within}."
        raise _refusal(cause, "Match on fewer columns, or give wider calipers, as in AGE:3.")
    cohort = replace(cohort, matched_on=list(calipers), calipers=widths)

    person_of = np.full(len(cohort.subjects), len(people))
    for person, rows in enumerate(people):
        person_of[rows] = person
    set_of = np.zeros(len(people) + 1, np.int64)
    set_of[balanced] = 1 + np.argsort(np.argsort(balanced.min(axis=1)))[:, None]
    sieve = Sieve(
        replace(
            cohort,
            matched_sets=set_of[person_of].tolist(),
            before_matching=_differences(cohort),
        )
    )
    sieve.keep_labelled()
    has_values = np.isin(person_of, np.flatnonzero(matcher.known))
    sieve.keep(has_values, "No value to match on", "matching", ~has_values)
    sieve.keep(np.isin(person_of, sets), f"No match on {listing(calipers)}", "matching")
    sieve.keep(np.isin(person_of, balanced), "Sets trimmed for balance", "matching")
    return sieve.cohort()


def whole_sets(cohort: Cohort) -> Cohort:
    """Without those whose match has since been left out."""
    if cohort.matched_sets is None or not cohort.labels:
        return cohort
    sizes = Counter(
        number for number, _ in set(zip(cohort.matched_sets, cohort.labels, strict=True))
    )
    sieve, n_groups = Sieve(cohort), len(set(cohort.labels))
    is_whole = [sizes[number] == n_groups for number in cohort.matched_sets]
    sieve.keep(is_whole, "Their match was left out", "matching")
    return sieve.cohort()
