"""The option ``groups``: ``LABEL``, or ``NAME=LABEL+LABEL``. A label may itself hold + or =."""

from collections.abc import Sequence
from typing import NamedTuple

from elmscreen.reading.text.numbers import NumberFormat
from elmscreen.reading.vocabulary import same_word


class Group(NamedTuple):
    name: str
    members: list[str]
    unknown: list[str]
    """What it lists that is no label."""


def find_label(wanted: str, labels: Sequence[str]) -> str | None:
    tidied = same_word(NumberFormat().tidy([wanted])[0])
    return next((label for label in labels if label and same_word(label) == tidied), None)


def _members(name: str, text: str, labels: Sequence[str]) -> Group:
    """The longest run of parts that spells a label is taken first."""
    group, parts = Group(name.strip(), [], []), text.split("+")
    most = 1 + max((label.count("+") for label in labels), default=0)
    while parts:
        runs = ((n, find_label("+".join(parts[:n]), labels)) for n in range(most, 0, -1))
        n_parts, label = next((run for run in runs if run[1]), (1, None))
        (group.members if label else group.unknown).append(label or parts[0])
        parts = parts[n_parts:]
    return group


def parse_group(text: str, labels: Sequence[str]) -> Group:
    if label := find_label(text, labels):
        return Group(label, [label], [])
    cuts = [place for place, mark in enumerate(text) if mark == "="][:10]
    readings = [_members(text[:cut], text[cut + 1 :], labels) for cut in cuts]
    return min([*readings, _members(text, text, labels)], key=lambda group: len(group.unknown))


def group_names(groups: Sequence[str], labels: Sequence[str]) -> dict[str, str]:
    """The group of each label that is in one. Names that differ only in case are one group."""
    spelling: dict[str, str] = {}
    return {
        label: spelling.setdefault(same_word(group.name), group.name)
        for group in (parse_group(text, labels) for text in groups or labels)
        for label in group.members
    }
