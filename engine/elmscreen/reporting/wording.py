"""The phrases that captions, the manuscript and the workbook share."""

import re

from elmscreen.evaluation.summary import Figures, Summary
from elmscreen.evaluation.verdict import BASELINE_TITLES
from elmscreen.rounding import figure, p_text

METRICS = {"balanced_accuracy": "Balanced accuracy", "r2": "R²"}
_MOST_GROUPS_NAMED = 4
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """XML has no place for control characters, and a label none for a line break."""
    return _UNPRINTABLE.sub(" ", text)


def group_name(label: str) -> str:
    """A code needs the word before it."""
    return f"group {label}" if len(label) < 3 or label.replace(".", "").isdigit() else label


def target_name(summary: Summary) -> str:
    return summary["target"] or "the score"


def metric_name(summary: Summary) -> str:
    return "R²" if summary["metric"] == "r2" else "balanced accuracy"


def model_name(summary: Summary) -> str:
    """Of the model behind the headline."""
    return "Blend of kernel ELMs" if summary.get("blend") else BASELINE_TITLES["elm_screened"]


def sample_size(summary: Summary) -> str:
    """Such as ``n = 40 (control: 20, patient: 20)``."""
    words, classes = f"n = {summary['n_subjects']:,}", summary["classes"]
    if summary["n_people"] < summary["n_subjects"]:
        words += f" scans of {summary['n_people']:,} people"
    if len(classes) > _MOST_GROUPS_NAMED:
        words += f" in {len(classes)} groups"
    elif classes:
        words += f" ({', '.join(f'{group_name(label)}: {n:,}' for label, n in classes.items())})"
    return words + ", simulated data" * summary["synthetic"]


def validation_name(summary: Summary) -> str:
    settings = summary["settings"]
    kind = "leave-one-site-out" if settings["split"] == "sites" else f"{settings['n_folds']}-fold"
    return f"{kind} cross-validation"


def with_interval(figures: Figures, summary: Summary) -> str:
    metric = summary["metric"]
    value, low, high = (figure(v, metric, 1) for v in (figures[metric], *figures["interval"]))
    return f"{value} (95% CI {low} to {high})"


def p_equals(p: float) -> str:
    text = p_text(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"
