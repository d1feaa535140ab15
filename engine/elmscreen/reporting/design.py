"""A study's design on the cohort's page: the columns to choose by, and whom a choice leaves."""

from collections import Counter
from dataclasses import asdict
from typing import Any, TypedDict

from elmscreen.data.balance import cell_text
from elmscreen.data.cohort import Cohort
from elmscreen.data.flow import flow_table
from elmscreen.data.imbalance import imbalance_advice
from elmscreen.data.participants import participants_table
from elmscreen.data.tables import Table
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.rules import Rule, parse_match, parse_rule
from elmscreen.reading.selection.choice import chosen
from elmscreen.reading.selection.inclusion import resolved
from elmscreen.reading.selection.quality import QUALITY
from elmscreen.reading.vocabulary import find_name

MOST_MATCHED_AT_ONCE = 2000
"""With more subjects, matching takes too long for counts that follow each keystroke."""
_MOST_LEVELS, _MOST_CODES = 200, 10


class Column(TypedDict):
    """`levels` counts the subjects with each value, unless there are many different numbers."""

    name: str
    title: str
    role: str | None
    n_missing: int
    range: list[float] | None
    levels: dict[str, int] | None


class Choices(TypedDict):
    """The columns, and the cohort's present rules and matching in parts."""

    columns: list[Column]
    rules: list[dict[str, Any]]
    match: list[dict[str, Any]]


class Preview(TypedDict):
    """`where` spells the rules as the flow does. `matched` is false if matching was passed over."""

    where: list[str]
    matched: bool
    flow: Table
    participants: Table
    advice: list[dict[str, Any]]


def _column(name: str, values: list[Any], role: str | None) -> Column:
    counts = Counter(value for value in values if value is not None)
    is_number = all(isinstance(value, float) for value in counts)
    listed = not is_number or len(counts) <= _MOST_CODES or role == "site"
    levels = sorted(counts.most_common(_MOST_LEVELS), key=lambda n: (isinstance(n[0], str), n[0]))
    return {
        "name": name,
        "title": f"{name} ({QUALITY[name]})" if name in QUALITY else name,
        "role": "quality" if name in QUALITY else role,
        "n_missing": len(values) - counts.total(),
        "range": [min(counts), max(counts)] if is_number else None,
        "levels": {cell_text(value): n for value, n in levels} if listed else None,
    }


def choices(roster: Cohort, options: CohortOptions) -> Choices:
    roles = {name: trait for trait, name in roster.trait_columns.items()}
    roles |= {name: role.removesuffix("_column") for role, name in roster.columns.items()}
    columns = {
        name: _column(name, values, roles.get(name))
        for name, values in roster.phenotypes.items()
        if any(value is not None for value in values)
    }

    def spelled(part: dict[str, Any]) -> dict[str, Any]:
        return part | {"column": find_name(part["column"], columns) or part["column"]}

    return {
        "columns": list(columns.values()),
        "rules": [spelled(asdict(parse_rule(text))) for text in options.where],
        "match": [spelled(asdict(parse_match(text))) for text in options.match],
    }


def who_is_in(cohort: Cohort) -> dict[str, Any]:
    participants = participants_table(cohort)
    advice = [asdict(problem) for problem in imbalance_advice(cohort, participants)]
    return {"flow": flow_table(cohort), "participants": participants, "advice": advice}


def preview(roster: Cohort, options: CohortOptions) -> Preview:
    """What reading the files with these rules and this matching would leave."""
    cohort = chosen(roster, options.where, [])
    if is_matched := bool(options.match) and len(cohort.subjects) <= MOST_MATCHED_AT_ONCE:
        cohort = chosen(cohort, [], options.match)
    tables = who_is_in(cohort)
    return {
        "where": [str(resolved(text, roster)) for text in options.where],
        "matched": is_matched,
        "flow": tables["flow"],
        "participants": tables["participants"],
        "advice": tables["advice"],
    }


def kept_aside(cohort: Cohort) -> dict[str, list[str]] | None:
    """The sites that the last rule on sites leaves out, and the rules of a cohort of just those."""
    where, site = list(cohort.options.get("where", [])), cohort.columns.get("site_column", "")
    for place, rule in reversed(list(enumerate(map(parse_rule, where)))):
        if find_name(rule.column, cohort.phenotypes) == site:
            where[place] = str(Rule.among(site, rule.values))
            return {"sites": list(rule.values), "where": where} if rule.excludes_values else None
    return None
