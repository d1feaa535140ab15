"""The part of a result that every method has: the headline, baselines, predictions and sites."""

from typing import Any

import numpy as np

from elmscreen import __version__
from elmscreen.arrays import Array
from elmscreen.evaluation.metrics import balanced_accuracy, gain, held_out_figures
from elmscreen.evaluation.study import Study
from elmscreen.evaluation.verdict import verdict
from elmscreen.result import Table, table_of

_DESCRIBED = ("kind", "synthetic", "n_subjects", "n_people", "n_features", "classes", "positive")


def held_out_summary(study: Study, scores: Array, baselines: dict[str, Array]) -> dict[str, Any]:
    """All scores are (repeats, subjects, classes)."""
    description = study.cohort.describe()
    correct = scores.argmax(axis=-1) == study.subjects.y
    summary = {
        "version": __version__,
        **{name: description[name] for name in (*_DESCRIBED, "n_missing", "sites", "covariates")},
        "chance": 1 / len(study.classes),
        "held_out": held_out_figures(scores, study),
        "baselines": {
            name: held_out_figures(other, study)
            | {"gain": gain(correct, other.argmax(axis=-1) == study.subjects.y, study.subjects)}
            for name, other in baselines.items()
        },
        "n_unlabelled": study.n_unlabelled,
    }
    return summary | {"verdict": verdict(summary)}


def held_out_tables(study: Study, scores: Array) -> dict[str, Table]:
    cohort, subjects, decided = study.cohort, study.subjects, scores.argmax(axis=-1)
    tables = {
        "predictions": table_of(
            {
                "subject": cohort.subjects[row],
                "label": study.classes[subjects.y[row]],
                "repeat": repeat + 1,
                "fold": int(fold) + 1,
                "prediction": study.classes[decided[repeat, row]],
                **{
                    f"score_{name}": float(score)
                    for name, score in zip(study.classes, scores[repeat, row], strict=True)
                },
            }
            for (repeat, row), fold in np.ndenumerate(study.fold_of)
        )
    }
    if cohort.sites:
        correct = decided == subjects.y
        tables["sites"] = table_of(
            _site_row(name, correct[:, subjects.site == site], study, subjects.site == site)
            for site, name in enumerate(sorted(set(cohort.sites)))
        )
    return tables


def _site_row(name: str, correct: Array, study: Study, rows: Array) -> dict[str, Any]:
    subjects = study.subjects[rows]
    counts = np.bincount(subjects.y, minlength=subjects.n_classes)
    return {
        "site": name,
        **{f"n_{label}": int(n) for label, n in zip(study.classes, counts, strict=True)},
        "accuracy": float(correct.mean()),
        "balanced_accuracy": balanced_accuracy(correct, subjects) if counts.all() else None,
    }
