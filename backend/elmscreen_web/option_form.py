"""The cohort options as the fields of the review page's form."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any, get_args, get_origin

from elmscreen.data.atlases import ATLASES
from elmscreen.problems import Problem
from elmscreen.reading.features.morphometry import ASEG, STATS_COLUMNS
from elmscreen.reading.labels.groups import group_names
from elmscreen.reading.labels.phenotypes import TABLE_ORDER
from elmscreen.reading.options import CohortOptions
from elmscreen_store.models import Cohort, CohortStatus, Origin

_TITLES = {
    "labels": "Label table",
    "id_column": "Subject id column",
    "positive": "Patient group (positive class)",
    "groups": "Groups to compare",
    "where": "Inclusion rules",
    "match": "Columns to match on",
    "kind": "Kind of data",
    "variant": "Pipeline output",
    "repeats": "Several scans of one person",
    "namesakes": "Files that share a subject id (namesakes)",
    "session_order": "Sessions in order of time",
    "fisher_z": "Turn correlations into Fisher's z",
    "variable": "Variable or weighting",
    "measures": "FreeSurfer measures",
    "decimal": "Decimal mark",
    "missing_values": "Codes for missing values",
    "drop_columns": "Columns that are not features",
    "exclude": "Subjects to leave out",
    "skip_unlabelled": "Go on without subjects who have no label row",
    "skip_unreadable": "Go on without unreadable files and incomplete subjects",
}
_HINTS = {
    "groups": "Clear a name to leave that label out. Give labels the same name to merge them.",
    "covariates": "Their effect is removed from the features, inside each fold.",
    "where": "One on each line, such as AGE < 18.",
    "match": "One on each line. AGE:2 matches to within 2 years.",
    "measures": "None ticked: the five of the ADHD paper from subject folders, or all tables.",
    "missing_values": "Separated by commas.",
    "drop_columns": "Separated by commas.",
    "session_order": "Separated by commas.",
    "atlas": "A built-in atlas, or one of the cohort's files.",
    "exclude": "Ids, separated by commas.",
    "subject_order": "For data without ids: a file of ids, or labels for the label table's order.",
}
_OF_DESIGN = ("where", "match")
"""These have a form of their own, once the cohort has been read."""
_APPLY_TO = {Origin.EXAMPLE: (), Origin.JOIN: ("positive", "skip_unreadable", *_OF_DESIGN)}
_MOST_CHOICES = 500
_MOST_FILES = 100
_SERIES = 4
_SIDE_FILE = re.compile("atlas|region|roi|node|parcel|dseg|lut|label|order|particip", re.IGNORECASE)


@dataclass(frozen=True)
class Field:
    name: str
    title: str
    hint: str
    control: str
    """``flag``, ``one``, ``many``, ``groups``, ``list``, ``lines`` or ``text``"""
    choices: dict[str, str]
    """Each value, and how it is shown."""
    value: Any
    detected: str | None
    questions: list[Problem]


def _group_names(groups: list[str], labels: list[str]) -> dict[str, str]:
    """Each label's group, or an empty text if it is left out."""
    names = group_names(groups, labels)
    return {label: names.get(label, "") for label in labels}


def _side_files(names: list[str]) -> list[str]:
    """The files that are not one of a numbered series, as subjects' files are."""
    shapes = [re.sub(r"\d+", "", name) for name in names]
    counts = Counter(shapes)
    rare = [name for name, shape in zip(names, shapes, strict=True) if counts[shape] < _SERIES]
    rare.sort(key=lambda name: (not _SIDE_FILE.search(name.rpartition("/")[2]), name.count("/")))
    return [name for name in rare if not name.endswith(".zip")][:_MOST_FILES]


def option_fields(cohort: Cohort, problems: list[Problem], file_names: list[str]) -> list[Field]:
    description = cohort.description or {}
    columns = description.get("table_columns", [])
    file_names = _side_files(file_names)
    # Notes offer what the reading came across, such as files inside archives.
    noted = {p.option: list(p.choices) for p in problems if p.severity == "note" and p.choices}
    known: dict[str, list[str]] = {
        "labels": file_names,
        "subject_order": [TABLE_ORDER, *file_names],
        "atlas": [*noted.get("atlas", []), *file_names, *ATLASES],
        "variant": noted.get("variant", []),
        "label_column": [*columns, "none"],
        "id_column": columns,
        "site_column": ["none", *columns],
        "person_column": ["none", *columns],
        "covariates": columns,
        "positive": list(description.get("classes", ())),
        "measures": [*STATS_COLUMNS, ASEG],
    }
    detected = description.get("columns", {}) | {"positive": description.get("positive")}
    fields = []
    for name, spec in CohortOptions.model_fields.items():
        if name not in _APPLY_TO.get(Origin(cohort.origin), (name,)):
            continue
        questions = [p for p in problems if p.option == name and p.severity == "error"]
        value = cohort.options.get(name, spec.default)
        if name in _OF_DESIGN and (cohort.status == CohortStatus.READY or not value):
            continue
        literal = [choice for option in get_args(spec.annotation) for choice in get_args(option)]
        choices = [c for p in questions for c in p.choices] or literal or known.get(name, [])
        given = value if isinstance(value, list) else [value] * isinstance(value, str)
        if spec.annotation is bool:
            control = "flag"
        elif name in _OF_DESIGN:
            control = "lines"
        elif name == "groups" and (labels := list(description.get("all_labels", ())) or choices):
            control, value = "groups", _group_names(value, labels)
        elif get_origin(spec.annotation) is list:
            control = "many" if choices else "list"
        else:
            control = "one" if choices and name not in ("labels", "subject_order") else "text"
        title = _TITLES.get(name, name.replace("_", " ").capitalize())
        explained = name in _TITLES or name.endswith("_column")
        about = str(spec.description)
        hint = _HINTS.get(name, "" if explained else f"{about[0].upper()}{about[1:]}.")
        titles = ATLASES if name == "atlas" else {}
        shown = {
            choice: titles.get(choice, choice) for choice in [*choices[:_MOST_CHOICES], *given]
        }
        fields.append(
            Field(name, title, hint, control, shown, value, detected.get(name), questions)
        )
    return fields
