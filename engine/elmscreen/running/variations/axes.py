"""What a request asks to vary: its names and values, from text or JSON into one form."""

from collections.abc import Iterable, Mapping
from math import prod
from typing import Any, get_origin

from pydantic import AliasChoices

from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading.options import CohortOptions, parse_options
from elmscreen.reading.rules import parse_rule

type Axes = dict[str, list[Any]]
"""The values of each setting or cohort option that varies."""

MAIN = "main"
"""As a value: whatever the main analysis has."""
MOST_VARIATIONS = 64
MOST_CHARACTERS = 10_000
"""Of one name's values."""

OPTIONS = CohortOptions.model_fields
_SINGULARS = {
    str(spec.validation_alias.choices[-1]): name
    for name, spec in OPTIONS.items()
    if isinstance(spec.validation_alias, AliasChoices)
}
_OTHER_QUESTION = "That asks another question. Make a run for each, and compare them."
_FIXED = {
    **dict.fromkeys(
        ("labels", "label_column", "id_column", "target", "positive", "groups", "subject_order"),
        _OTHER_QUESTION,
    ),
    "n_permutations": "Only the main analysis is permuted. Set it for that.",
    "device": "It changes no result by design. Set it for the whole run.",
}


def refusal(cause: str, fix: str = "") -> InputError:
    return InputError(Problem(cause, fix, option="vary"))


def is_list(name: str) -> bool:
    return name in OPTIONS and get_origin(OPTIONS[name].annotation) is list


def _is_rule(text: str) -> bool:
    try:
        parse_rule(text)
    except InputError:
        return False
    return True


def _is_word(text: str) -> bool:
    return text.strip().casefold() in (MAIN, "none", "null")


def _split(name: str, text: str) -> list[str]:
    """At commas, but for those within a rule such as ``SITE in A, B``."""
    values: list[str] = []
    for piece in text.split(","):
        continues = name == "where" and values and not _is_word(values[-1])
        if continues and not (_is_word(piece) or _is_rule(piece)):
            values[-1] += f",{piece}"
        else:
            values.append(piece)
    return values


def _value(name: str, value: Any) -> Any:
    if hasattr(value, "tolist"):  # From NumPy.
        value = value.tolist()
    if isinstance(value, str):
        if not (value := value.strip()):
            raise refusal(f"One value of {name} is empty.", "Write none for no value.")
        if _is_word(value):
            if value.casefold() == MAIN:
                return MAIN
            value = None
        elif is_list(name):
            pieces = value.split("+")
            value = pieces if name != "where" or all(map(_is_rule, pieces)) else [value]
    if name not in OPTIONS:
        if not isinstance(value, str | int | float | None):
            raise refusal(f"{listing([value])} is no value for {name}.", "Give a number or a word.")
        return value
    if value is None and name.endswith("_column"):
        return "none"
    checked = getattr(parse_options({name: value}), name)
    return [str(parse_rule(rule)) for rule in checked] if name == "where" else checked


def axes_of(asked: Iterable[tuple[str, Any]] | Mapping[str, Any]) -> Axes:
    """Values are a list, or text with commas. A name that comes twice has the values of both."""
    axes: Axes = {}
    for given, values in asked.items() if isinstance(asked, Mapping) else asked:
        name = str(given).strip().replace("-", "_")
        if (name := _SINGULARS.get(name, name)) in _FIXED:
            raise refusal(f"{name} cannot vary.", _FIXED[name])
        if len(str(values)) > MOST_CHARACTERS:
            raise refusal(f"The values of {listing([name])} pass {MOST_CHARACTERS:,} characters.")
        if isinstance(values, str):
            values = _split(name, values)
        if not isinstance(values, Iterable) or isinstance(values, Mapping):
            values = [values]
        axis = axes.setdefault(name, [])
        for value in values:
            if (value := _value(name, value)) not in axis:
                axis.append(value)
            if prod(map(len, axes.values())) > MOST_VARIATIONS:
                cause = f"The grid has more than {MOST_VARIATIONS} variations, which is the limit."
                raise refusal(cause, "Vary fewer things, or give fewer values.")
        if not axis:
            raise refusal(f"{listing([name])} has no values to vary.", "Give one or more.")
    return {name: values for name, values in axes.items() if values != [MAIN]}
