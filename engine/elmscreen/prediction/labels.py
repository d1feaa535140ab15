"""A new cohort's labels in the model's terms. Where that is open, they are not compared."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from fastnumbers import try_float

from elmscreen.arrays import Array
from elmscreen.data.cohort import Cohort
from elmscreen.prediction.model import Model
from elmscreen.problems import Problem, listing
from elmscreen.reading.vocabulary import folded, plays, same_word

_ANSWERS = ("yes", "no", "y", "n", "true", "false")


@dataclass(frozen=True)
class Targets:
    values: Array
    """Each subject's class number or score; NaN where there is none that the model knows."""
    question: Problem | None = None


def _is_code(label: str) -> bool:
    """Whether it says nothing of who is meant, so that another study may use it otherwise."""
    return try_float(label, on_fail=None) is not None or same_word(label) in _ANSWERS


def _other_target(model: Model, cohort: Cohort) -> Problem | None:
    trained, given = model.reading.get("label_column"), cohort.columns.get("label_column")
    if not (trained and given) or folded(trained) == folded(given):
        return None
    if any(plays(trained, role) and plays(given, role) for role in ("label", "age", "sex")):
        return None
    cause = f"The model predicts {trained}, but the labels are from {given}."
    fix = "For a validation, name the right label column, or say that it is the same target."
    return Problem(cause, fix, severity="warning", option="label_column")


def _class_numbers(model: Model, cohort: Cohort, labels: list[str]) -> dict[str, int] | Problem:
    by_name = {same_word(label): number for number, label in enumerate(model.classes)}
    if len(model.classes) != 2 or len(labels) != 2 or model.positive is None:
        return {label: by_name[same_word(label)] for label in labels if same_word(label) in by_name}
    positive = model.classes.index(model.positive)
    same_codes = set(map(same_word, labels)) == by_name.keys()
    # A positive class that was only inferred does not overrule the one that the run was given.
    if cohort.positive is None or (
        same_codes
        and by_name[same_word(cohort.positive)] != positive
        and "positive" not in cohort.options
    ):
        cause = (
            f"It is open which of the labels {' and '.join(labels)} means what "
            f"{model.positive} did in training."
        )
        fix = "For a validation, name the positive class."
        return Problem(cause, fix, severity="warning", option="positive", choices=tuple(labels))
    return {label: positive if label == cohort.positive else 1 - positive for label in labels}


def targets_of(model: Model, cohort: Cohort, *, same_target: bool) -> Targets:
    """Words match by name, and codes by which of them is the positive class."""
    cells = cohort.labels or [""] * len(cohort.subjects)
    labels, unknown = sorted(set(cells) - {""}), np.full(len(cells), np.nan)
    words = {same_word(label): n for n, label in enumerate(model.classes) if not _is_code(label)}
    numbers: Mapping[str, float] = {
        label: words[same_word(label)] for label in labels if same_word(label) in words
    }
    if len(numbers) < min(2, len(labels)):
        if not same_target and (question := _other_target(model, cohort)):
            return Targets(unknown, question)
        if not model.classes:
            numbers = {label: try_float(label, on_fail=np.nan) for label in labels}
        elif isinstance(matched := _class_numbers(model, cohort, labels), Problem):
            return Targets(unknown, matched)
        elif numbers.items() <= matched.items():
            numbers = matched
    values = np.array([numbers.get(cell, np.nan) for cell in cells], float)
    if strange := [label for label in labels if np.isnan(numbers.get(label, np.nan))]:
        known = listing(model.classes) or "numbers"
        cause = f"The labels {listing(strange)} are not the model's ({known})."
        fix = "They are not validated; choose or merge groups to match."
        return Targets(values, Problem(cause, fix, severity="warning"))
    return Targets(values)
