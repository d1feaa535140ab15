"""The part of a result that comes from held-out scores: the headline, baselines and sites."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.cohort import Cohort
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.baselines import ALONE
from elmscreen.evaluation.metrics import gain, held_out_figures, skill
from elmscreen.evaluation.study import Study
from elmscreen.running.result import Table, table_of

_DESCRIBED = (
    *("kind", "synthetic", "n_subjects", "n_people", "n_features", "n_missing"),
    *("classes", "positive", "sites", "covariates"),
)


def described(cohort: Cohort, classes: Sequence[str]) -> dict[str, Any]:
    description = cohort.describe()
    return {name: description[name] for name in _DESCRIBED} | {
        "metric": "balanced_accuracy" if classes else "r2",
        "chance": 1 / len(classes) if classes else 0.0,
        "target": cohort.columns.get("label_column"),
    }


def held_out_summary(study: Study, scores: Array, others: dict[str, Array]) -> dict[str, Any]:
    """All scores are (repeats, subjects, classes)."""
    subjects = study.subjects

    def figures(own: Array) -> dict[str, Any]:
        return held_out_figures(own, subjects, study.fold_of, study.classes, study.positive)

    def lead(ours: Array, theirs: Array) -> dict[str, Any]:
        return gain(
            subjects.correctness(ours), subjects.correctness(theirs), subjects, study.fold_of
        )

    alone = {
        name.removeprefix(ALONE): own for name, own in others.items() if name.startswith(ALONE)
    }
    both = others.get("with_covariates")
    return {
        **described(study.cohort, study.classes),
        "n_unlabelled": study.n_unlabelled,
        "held_out": figures(scores),
        "baselines": {
            name: figures(own) | {"gain": lead(scores, own)}
            for name, own in others.items()
            if not name.startswith(ALONE)
        },
        "confounds": [
            {"name": name, "removed": name in study.cohort.covariates, **figures(own)}
            for name, own in alone.items()
        ],
        "added_to_covariates": None if both is None else lead(both, others["covariates_only"]),
    }


def predicted(scores: Array, classes: Sequence[str]) -> Table:
    """The columns for ``scores`` (rows, classes)."""
    if not classes:
        return {"prediction": scores[:, 0].tolist()}
    columns = {f"score_{name}": own.tolist() for name, own in zip(classes, scores.T, strict=True)}
    return {"prediction": [classes[label] for label in scores.argmax(axis=1)], **columns}


def prediction_table(study: Study, scores: Array) -> Table:
    n_repeats, n_subjects = study.fold_of.shape
    return {
        "subject": study.cohort.subjects * n_repeats,
        "label": (study.cohort.labels or []) * n_repeats,
        "repeat": np.repeat(np.arange(1, n_repeats + 1), n_subjects).tolist(),
        "fold": (study.fold_of.ravel() + 1).tolist(),
        **predicted(np.concatenate(scores), study.classes),
    }


def confusion_table(scores: Array, subjects: Subjects, classes: Sequence[str]) -> Table:
    """Counts of predictions, over all repeats."""
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (scores.argmax(axis=-1), subjects.y), 1)
    return {"label": list(classes)} | {
        f"predicted_{name}": own.tolist() for name, own in zip(classes, counts, strict=True)
    }


def site_table(
    scores: Array, subjects: Subjects, sites: Sequence[str], classes: Sequence[str]
) -> Table:
    """Each site's figures, among its own subjects."""
    rows = []
    for site, name in enumerate(sorted(set(sites))):
        own, here = subjects[subjects.site == site], scores[:, subjects.site == site]
        correctness = own.correctness(here)
        row: dict[str, Any] = {"site": name}
        if own.value is None:
            counts = np.bincount(own.y, minlength=own.n_classes)
            row |= {f"n_{label}": int(n) for label, n in zip(classes, counts, strict=True)}
            row["accuracy"] = float(correctness.mean())
            row["balanced_accuracy"] = skill(correctness, own) if counts.all() else None
        else:
            row |= {"n": len(own), "mae": skill(np.abs(here[..., 0] - own.value), own)}
            row["r2"] = skill(correctness, own) if np.ptp(own.value) else None
        rows.append(row)
    return table_of(rows)
