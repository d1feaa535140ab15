"""Inclusion rules, applied to a cohort's columns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.balance import cell_text
from elmscreen.data.cohort import Cohort
from elmscreen.data.flow import Sieve
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading.rules import ORDERINGS, Rule, as_number, parse_rule, rule_error
from elmscreen.reading.selection.quality import QUALITY, with_quality
from elmscreen.reading.vocabulary import find_name, same_word

_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


def column_named(wanted: str, cohort: Cohort, option: str) -> str:
    names = list(cohort.phenotypes)
    if (name := find_name(wanted, names)) is None:
        by_case = {name.casefold(): name for name in names}
        near = [by_case[key] for key in get_close_matches(wanted.casefold(), by_case)]
        near = near or [name for key, name in by_case.items() if wanted.casefold() in key]
        fix = f"The nearest are {listing(near)}." if near else f"There are {listing(names, 20)}."
        raise InputError(Problem(f"There is no column {listing([wanted])}.", fix, option=option))
    return name


def _key(value: object) -> str:
    """The same for 1, 1.0 and 01, and whatever the case."""
    number = as_number(text := cell_text(value))
    return same_word(text if number is None else cell_text(number))


def meets(rule: Rule, values: Sequence[Any]) -> Array:
    """An empty cell fails every rule but ``is missing``."""
    known = np.array([value is not None for value in values], bool)
    if not rule.values:
        return ~known if rule.operator == "is missing" else known
    if rule.operator in ORDERINGS:
        if texts := sorted({value for value in values if isinstance(value, str)}):
            fix = "Compare it with = or in, or name those as codes for missing values."
            raise rule_error(rule, f"the column holds text: {listing(texts)}.", fix)
        limit = np.array(as_number(rule.values[0]))
        return np.asarray(_COMPARISONS[rule.operator](np.array(values, float), limit))
    keys = {value: _key(value) for value in set(values) - {None}}
    present, listed = set(keys.values()), set(map(_key, rule.values))
    # A misspelt value would leave in, unnoticed, the subjects that were to be left out.
    unknown = [value for value in rule.values if _key(value) not in present]
    if unknown and rule.column not in QUALITY:
        levels = listing(sorted(map(cell_text, keys)), 30) or "none"
        raise rule_error(rule, f"nobody has {listing(unknown)}.", f"The values are {levels}.")
    is_listed = np.array([keys.get(value) in listed for value in values], bool)
    return np.asarray(known & (is_listed != rule.excludes_values))


def resolved(text: str, cohort: Cohort) -> Rule:
    """With its column as the table spells it."""
    rule = parse_rule(text)
    return replace(rule, column=column_named(rule.column, cohort, "where"))


def included(cohort: Cohort, where: Sequence[str]) -> Cohort:
    """Those who meet all the rules. Each is a step of the flow, in the order given."""
    sieve, problems = Sieve(cohort), []
    for text in where:
        try:
            rule = resolved(text, cohort)
            values, had_some = cohort.phenotypes[rule.column], sieve.kept.any()
            sieve.keep(meets(rule, values), str(rule), "rule", [v is None for v in values])
            if had_some and not sieve.kept.any():
                raise rule_error(rule, "nobody is left.", "Loosen it, or one of those before it.")
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*problems)
    return sieve.cohort()


def without_failing_repeats(cohort: Cohort, where: Sequence[str], kept: Array) -> Array:
    """Which scans to average, or to take the first of: those of a person that meet the rules.

    Someone with no such scan keeps the first, so that the flow counts them under its rule.
    """
    cohort, passes = with_quality(cohort), kept.copy()
    for text in where:
        with suppress(InputError):  # Its column may come with another set of features.
            rule = resolved(text, cohort)
            passes &= meets(rule, cohort.phenotypes[rule.column])
    owners = list(zip(cohort.people or [], cohort.labels or [""] * passes.size, strict=True))
    served = {owner for owner, is_met in zip(owners, passes, strict=True) if is_met}
    for row, owner in enumerate(owners):
        if kept[row] and owner not in served:
            passes[row] = True
            served.add(owner)
    return passes
