"""The spelling of inclusion rules and of matching columns. They are parsed, never evaluated."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from fastnumbers import try_float

from elmscreen.problems import InputError, Problem, listing

ORDERINGS = ("<", "<=", ">", ">=")
_SPELLINGS = {"==": "=", "<>": "!=", "\u2260": "!=", "\u2264": "<=", "\u2265": ">="}
_RULE = re.compile(
    r'(?P<column>"(?:[^"]|"")+"|[^"].*?) ?'
    r"(?:(?P<sign><=|>=|==|!=|<>|[<>=\u2260\u2264\u2265])(?P<value>.+)"
    r"|(?<= )(?P<missing>is (?:not )?missing))",
    re.IGNORECASE,
)
_LIST = re.compile(r'("(?:[^"]|"")+"|[^"<>=]+?) ((?:not )?in) (.+)', re.IGNORECASE)
_PLAIN = re.compile(r"(?!.*\b(?:in|not|is)\b)[\w.+-]+(?: [\w.+-]+)*", re.IGNORECASE)
_EXAMPLES = "Write it as AGE < 18, SITE != NYU, SITE in NYU, UCLA or IQ is not missing."


def _quoted(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else '"' + text.replace('"', '""') + '"'


def _unquoted(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        return text[1:-1].replace('""', '"')
    return text


def as_number(text: str) -> float | None:
    value: float | None = try_float(text.replace("\N{MINUS SIGN}", "-"), on_fail=None)
    return value if value is not None and math.isfinite(value) else None


@dataclass(frozen=True)
class Rule:
    column: str
    operator: str
    """One of `ORDERINGS`, ``=``, ``!=``, ``in``, ``not in``, ``is missing``, ``is not missing``."""
    values: tuple[str, ...] = ()

    @classmethod
    def among(cls, column: str, values: Sequence[str], *, wanted: bool = True) -> Rule:
        one, several = ("=", "in") if wanted else ("!=", "not in")
        return cls(column, one if len(values) == 1 else several, tuple(values))

    @property
    def excludes_values(self) -> bool:
        return self.operator in ("!=", "not in")

    def __str__(self) -> str:
        values = ", ".join(map(_quoted, self.values))
        return f"{_quoted(self.column)} {self.operator} {values}".strip()


def rule_error(text: object, cause: str, fix: str, choices: Iterable[str] = ()) -> InputError:
    cause = f"In the rule {listing([text])}, {cause}"
    return InputError(Problem(cause, fix, option="where", choices=tuple(choices)[:100]))


def parse_rule(text: str) -> Rule:
    """``COLUMN OPERATOR VALUE``. A name or a value with a comma or a sign goes in double quotes."""
    text = " ".join(text.split())
    parts, listed = _RULE.fullmatch(text), _LIST.fullmatch(text)
    # A column can be called "age in years".
    if listed and (not parts or listed[3].startswith('"') or ', "' in listed[3]):
        cells = next(csv.reader([listed[3]], skipinitialspace=True))
        values = tuple(cell.strip() for cell in cells if cell.strip())
        if values:
            return Rule(_unquoted(listed[1]), listed[2].casefold(), values)
    if not parts:
        raise rule_error(text, "no column, comparison and value can be made out.", _EXAMPLES)
    column = _unquoted(parts["column"])
    if parts["missing"]:
        return Rule(column, parts["missing"].casefold())
    operator, value = _SPELLINGS.get(parts["sign"], parts["sign"]), _unquoted(parts["value"])
    if operator in ORDERINGS and as_number(value) is None:
        fix = "Write decimals with a point, and give each condition as a rule of its own."
        raise rule_error(text, f"{listing([value])} is not a number.", fix)
    return Rule(column, operator, (value,))


@dataclass(frozen=True)
class MatchTerm:
    column: str
    caliper: float | None = None
    """The largest difference within a set, in the column's units. 0 asks for equal values."""


def parse_match(text: str) -> MatchTerm:
    """``COLUMN``, ``COLUMN:CALIPER`` or ``COLUMN:exact``."""
    column, colon, suffix = text.rpartition(":")
    caliper = 0.0 if suffix.strip().casefold() == "exact" else as_number(suffix)
    if not colon or caliper is None:
        return MatchTerm(_unquoted(text))
    return MatchTerm(_unquoted(column), caliper)


def named_columns(where: Iterable[str], match: Iterable[str]) -> list[str]:
    """As the user spells them. A rule that cannot be parsed is refused when it is applied."""
    names = [parse_match(text).column for text in match]
    for text in where:
        with suppress(InputError):
            names.append(parse_rule(text).column)
    return names
