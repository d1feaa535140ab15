"""Matched sets of one person from each group: within site, exact on categories, near on numbers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.balance import Characteristic, characteristic, moments, people_of, traits_of
from elmscreen.data.cohort import Cohort
from elmscreen.data.flow import MOST_GROUPS, Sieve
from elmscreen.data.obstacles import stray_values
from elmscreen.data.participants import participants_table
from elmscreen.data.tables import rows_of
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading.rules import parse_match
from elmscreen.reading.selection.assignment import optimal_sets, trimmed
from elmscreen.reading.selection.inclusion import column_named

CALIPER = 0.75
"""In pooled standard deviations, for a number that is given no caliper of its own."""
_KEPT_FOR_CHOSEN, _KEPT_FOR_TRAITS = 0.5, 0.9
"""The least share of the sets that trimming leaves, to balance each kind of column."""
_MOST_LEVELS = 10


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


def _sets(
    labels: Array, exact: Sequence[Array], near: Sequence[tuple[Array, float | None]], known: Array
) -> Array:
    """(sets, groups) of people. ``near`` holds each number with its caliper."""
    groups = np.unique(labels)
    numbers = np.array([values for values, _ in near]).reshape(-1, labels.size).T
    variances = [moments(numbers[known & (labels == group)], False)[1] for group in groups]
    spreads = np.sqrt(np.mean(variances, axis=0))
    spreads = np.where(spreads > 0, spreads, 1)
    widths = (width for _, width in near)
    calipers = [w / spread if w else CALIPER for w, spread in zip(widths, spreads, strict=True)]
    strata = defaultdict(list)
    for person in np.flatnonzero(known):
        strata[tuple(values[person] for values in exact)].append(person)
    sets, numbers = [np.empty((0, groups.size), np.int64)], numbers / spreads
    for stratum in map(np.array, strata.values()):
        members = [stratum[labels[stratum] == group] for group in groups]
        if all(map(len, members)):
            sets.append(optimal_sets(members, numbers, np.array(calipers)))
    return np.vstack(sets)


def _balanced(
    sets: Array, chosen: Sequence[Characteristic], traits: Sequence[Characteristic]
) -> Array:
    """Within the calipers one group can still lie higher throughout, so some sets are dropped.

    Age, sex, head size and motion are evened out too, if that costs few more sets.
    """

    def keep(items: Sequence[Characteristic], fewest: float) -> Array | None:
        columns = [(item.columns(item.levels), item.is_number) for item in items]
        values = np.hstack([np.empty((len(chosen[0].values), 0)), *(c for c, _ in columns)])
        is_share = np.array([not is_number for c, is_number in columns for _ in c.T], bool)
        return trimmed(values[sets], is_share, int(np.ceil(fewest)))

    numbers, names = [item for item in chosen if item.is_number], {item.name for item in chosen}
    if (kept := keep(numbers, _KEPT_FOR_CHOSEN * len(sets))) is None:
        return sets
    others = [t for t in traits if t.name not in names and len(t.levels) <= _MOST_LEVELS]
    better = keep(numbers + others, _KEPT_FOR_TRAITS * kept.size)
    return np.asarray(sets[kept if better is None else better])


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
    cohort = replace(cohort, matched_on=list(calipers))
    chosen, exact, near = [], [], []
    for name, caliper in calipers.items():
        item = characteristic(name, cohort.phenotypes[name], people, categorical=caliper == 0)
        chosen.append(item)
        if item.is_number or caliper:
            near.append((np.where(item.known, item.values, np.nan).astype(float), caliper))
        else:
            exact.append(item.values)
    first = [rows[0] for rows in people]
    if cohort.sites:
        exact.append(np.array(cohort.sites)[first])
    known = np.all([item.known for item in chosen], axis=0)
    sets = _sets(np.array(cohort.labels)[first], exact, near, known)
    if not sets.size:
        within = " within a site" * bool(cohort.sites)
        cause = f"No people of different groups are alike in {listing(calipers)}{within}."
        raise _refusal(cause, "Match on fewer columns, or give wider calipers, as in AGE:3.")
    balanced = _balanced(sets, chosen, traits_of(cohort, people))

    person_of = np.full(len(cohort.subjects), len(people))
    for person, rows in enumerate(people):
        person_of[rows] = person
    set_of = np.zeros(len(people) + 1, np.int64)
    set_of[balanced] = 1 + np.argsort(np.argsort(balanced.min(axis=1)))[:, None]
    sieve = Sieve(
        replace(
            cohort, matched_sets=set_of[person_of].tolist(), before_matching=_differences(cohort)
        )
    )
    sieve.keep_labelled()
    has_values = np.isin(person_of, np.flatnonzero(known))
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
