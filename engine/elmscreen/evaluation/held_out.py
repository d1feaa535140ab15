"""The part of a result that comes from held-out scores: the headline, baselines and sites."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from elmscreen import __version__
from elmscreen.arrays import Array
from elmscreen.data.cohort import Cohort
from elmscreen.data.subjects import Subjects
from elmscreen.data.tables import Table, table_of
from elmscreen.evaluation.confounds import ALL_CONFOUNDS, ALONE, SITE, WITH_CONFOUNDS
from elmscreen.evaluation.intervals import cross_validated_interval
from elmscreen.evaluation.metrics import (
    FALSE_POSITIVE_RATES,
    IntervalOf,
    gain,
    held_out_figures,
    interval,
    roc_curve,
    skill,
)
from elmscreen.evaluation.study import Study
from elmscreen.evaluation.summary import (
    Baseline,
    Compared,
    Confound,
    Described,
    Figures,
    Gain,
    Summary,
)


def summary_of(cohort: Cohort, classes: Sequence[str]) -> Summary:
    """The start of one: who made it, and of what."""
    description = cohort.describe() | {
        "metric": "balanced_accuracy" if classes else "r2",
        "chance": 1 / len(classes) if classes else 0.0,
        "target": cohort.columns.get("label_column"),
    }
    described = {name: description[name] for name in Described.__annotations__}
    return cast(Summary, {"version": __version__, **described})


def figures_of(
    study: Study, scores: Array, interval_of: IntervalOf = cross_validated_interval
) -> Figures:
    """``scores`` is (repeats, subjects, classes)."""
    return held_out_figures(
        scores, study.subjects, study.fold_of, study.classes, study.positive, interval_of
    )


def in_first_repeat(study: Study, per_fold: list[Array]) -> Array:
    """The (test rows, ...) values of its folds, as one (subjects, ...) array."""
    folds = study.folds[: study.design.n_folds]
    rows = np.concatenate([split.test for split in folds])
    return np.concatenate(per_fold[: len(folds)])[np.argsort(rows)]


def compared(study: Study, headline: Array, others: dict[str, Array]) -> Compared:
    """The headline's held-out scores against those of the baselines and the confounds."""
    subjects = study.subjects

    def lead(ours: Array, theirs: Array) -> Gain:
        return gain(
            subjects.correctness(ours), subjects.correctness(theirs), subjects, study.fold_of
        )

    baselines: dict[str, Baseline] = {}
    confounds: list[Confound] = []
    for key, scores in others.items():
        name = key.removeprefix(ALONE)
        # A confound must not escape notice behind the wider interval.
        is_confound = name != key or key in (SITE, ALL_CONFOUNDS)
        figures = figures_of(study, scores, interval if is_confound else cross_validated_interval)
        if name == key:
            baselines[name] = {**figures, "gain": lead(headline, scores)}
        else:
            confounds.append({"name": name, "removed": name in study.cohort.covariates, **figures})
    both = others.get(WITH_CONFOUNDS)
    return {
        "baselines": baselines,
        "confounds": confounds,
        "added_to_covariates": None if both is None else lead(both, others[ALL_CONFOUNDS]),
    }


def predicted(scores: Array, classes: Sequence[str], probabilities: Array | None = None) -> Table:
    """The columns for ``scores`` (rows, classes)."""
    if not classes:
        return {"prediction": scores[:, 0].tolist()}
    table: Table = {"prediction": [classes[label] for label in scores.argmax(axis=1)]}
    for kind, values in (("score", scores), ("probability", probabilities)):
        if values is not None:
            table |= {f"{kind}_{name}": values[:, n].tolist() for n, name in enumerate(classes)}
    return table


def prediction_table(study: Study, scores: Array, probabilities: Array | None) -> Table:
    n_repeats, n_subjects = study.fold_of.shape
    has_repeats = study.subjects.n_people < n_subjects
    return {
        "subject": study.cohort.subjects * n_repeats,
        **({"person": (study.cohort.people or []) * n_repeats} if has_repeats else {}),
        "label": (study.cohort.labels or []) * n_repeats,
        "repeat": np.repeat(np.arange(1, n_repeats + 1), n_subjects).tolist(),
        "fold": (study.fold_of.ravel() + 1).tolist(),
        **predicted(
            np.concatenate(scores),
            study.classes,
            None if probabilities is None else np.concatenate(probabilities),
        ),
    }


def confusion_table(scores: Array, subjects: Subjects, classes: Sequence[str]) -> Table:
    """Counts of predictions, over all repeats."""
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (scores.argmax(axis=-1), subjects.y), 1)
    return {"label": list(classes)} | {
        f"predicted_{name}": column.tolist() for name, column in zip(classes, counts, strict=True)
    }


def site_table(
    scores: Array, subjects: Subjects, sites: Sequence[str], classes: Sequence[str]
) -> Table:
    """Each site's figures, among its own subjects."""
    rows = []
    for site, name in enumerate(sorted(set(sites))):
        members, here = subjects[subjects.site == site], scores[:, subjects.site == site]
        correctness = members.correctness(here)
        row: dict[str, Any] = {"site": name}
        if members.value is None:
            counts = np.bincount(members.y, minlength=members.n_classes)
            row |= {f"n_{label}": int(n) for label, n in zip(classes, counts, strict=True)}
            row["accuracy"] = float(correctness.mean())
            row["balanced_accuracy"] = skill(correctness, members) if counts.all() else None
        else:
            row |= {"n": len(members), "mae": skill(np.abs(here[..., 0] - members.value), members)}
            row["r2"] = skill(correctness, members) if np.ptp(members.value) else None
        rows.append(row)
    return table_of(rows)


def score_tables(
    study: Study, scores: Array, probabilities: Array | None, rivals: dict[str, Array]
) -> dict[str, Table]:
    """The tables of the headline's held-out ``scores``. The ROC curves are the rivals' too."""
    subjects = study.subjects
    tables = {"predictions": prediction_table(study, scores, probabilities)}
    if sites := study.cohort.sites:
        tables["sites"] = site_table(scores, subjects, sites, study.classes)
    if study.classes:
        tables["confusion"] = confusion_table(scores, subjects, study.classes)
        tables["roc"] = {"false_positive_rate": FALSE_POSITIVE_RATES.round(2).tolist()} | {
            name: roc_curve(theirs, subjects, study.fold_of, study.positive)
            for name, theirs in ({"elm": scores} | rivals).items()
        }
    return tables
