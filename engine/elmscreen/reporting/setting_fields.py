"""A method's settings as the fields of the run form."""

import json
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, get_args, get_type_hints

from elmscreen.methods.registry import METHODS
from elmscreen.reading.vocabulary import folded
from elmscreen.running import words
from elmscreen.running.variations.grid import column_of


@dataclass(frozen=True)
class SettingField:
    name: str
    title: str
    about: str
    preset: Any
    """The preset's value."""
    choices: dict[str, str]
    """As a form sends each, and its words. A number has none."""
    range: tuple[float, float] | None
    is_whole: bool


def _choices(name: str, kind: Any) -> dict[str, str]:
    if kind is bool:
        return {json.dumps(value): words.value_words(name, value) for value in (False, True)}
    values = [value for value in get_args(kind) if isinstance(value, str)]
    if name == "device":
        values = list(words.SETTINGS[name].values)
    return {value: words.value_words(name, value) for value in values}


@cache
def setting_fields(method: str, preset: str = "default") -> dict[str, SettingField]:
    return {
        item.name: SettingField(
            item.name,
            words.title(item.name),
            words.about(item.name),
            getattr(settings, item.name),
            _choices(item.name, kind),
            item.metadata.get("range"),
            int in (kind, *get_args(kind)),
        )
        for settings in (METHODS[method].design, METHODS[method].presets[preset])
        for item in fields(settings)
        for kind in [get_type_hints(type(settings))[item.name]]
    }


def rules_on(rules: list[str], column: str) -> str:
    """Those of a cohort's inclusion rules that a cut-off on ``column`` replaces, as one value."""
    return "+".join(rule for rule in rules if column_of(rule) == folded(column))
