"""An external validation: accuracy, calibration and replication in subjects who are new."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.cohort import Cohort
from elmscreen.data.subjects import Subjects
from elmscreen.data.tables import Table
from elmscreen.evaluation.for_whom import for_whom
from elmscreen.evaluation.held_out import confusion_table, site_table
from elmscreen.evaluation.scored import Scored
from elmscreen.evaluation.summary import Summary
from elmscreen.evaluation.verdict import headline
from elmscreen.prediction.model import Model
from elmscreen.prediction.replication import replicate
from elmscreen.preprocessing.nuisance import Nuisance
from elmscreen.problems import counted, listing

_OTHER_MIX = 0.2
"""In the share of a class."""


@dataclass(frozen=True)
class NewCohort:
    """Only those who have a label, and whom no step was fitted on."""

    cohort: Cohort
    targets: Array
    X: Array
    """The model's features."""
    nuisance: Nuisance
    scores: Array


def _scored(model: Model, new: NewCohort) -> Scored:
    cohort = new.cohort
    subjects = Subjects.of(new.targets, cohort.people, cohort.sites, continuous=not model.classes)
    if model.classes:
        subjects = replace(subjects, y=new.targets.astype(int), n_classes=len(model.classes))
    positive = None if model.positive is None else model.classes.index(model.positive)
    probabilities = model.predictor.probabilities(new.scores)
    return Scored.by_one_model(new.scores, probabilities, subjects, model.classes, positive)


def _about_adaptation(model: Model, new: NewCohort, summary: Summary) -> Iterator[str]:
    adapted = summary["adaptation"]
    if adapted["sites"]:
        by = "each person by the others there, without their labels"
        if adapted["how"] == "controls":
            by = f"by {counted(adapted['n_controls'], 'named control')}, who are not in this figure"
        where = listing(site or "this cohort" for site in adapted["sites"])
        yield f"The features were adapted to {where}: {by}."
    if adapted["how"] != "unlabelled" or not adapted["sites"]:
        return
    if not model.classes:
        yield "Adapting without labels takes each site's mean score to be that of training."
    elif model.record is not None:
        counts = np.array([model.record.training["classes"][name] for name in model.classes])
        sites = np.array(new.cohort.sites or [""] * len(new.targets))
        usual, unlike = counts / counts.sum(), []
        for site in set(adapted["sites"]) & set(sites.tolist()):
            shares = np.eye(usual.size)[new.targets[sites == site].astype(int)].mean(axis=0)
            unlike += [site or "this cohort"] * bool(np.abs(shares - usual).max() > _OTHER_MIX)
        if unlike := sorted(unlike):
            yield (
                f"The mix of groups is far from that of training in {listing(unlike)}. Adapting "
                "without labels then removes part of what sets them apart. Adapt from controls."
            )


def validate(model: Model, new: NewCohort, summary: Summary) -> dict[str, Table]:
    """Complete the ``summary`` of a prediction, and give the further tables."""
    scored, classes = _scored(model, new), model.classes
    subjects = scored.subjects
    if classes:
        summary["chance"] = 1 / np.unique(subjects.y).size
    summary["held_out"] = figures = scored.figures()
    summary["verdict"] = headline(figures, summary, counted(len(subjects), "new subject"))
    details = summary["verdict"]["details"]
    details += _about_adaptation(model, new, summary)
    entries, tables = for_whom(scored, new.cohort)
    summary.update(cast(Summary, entries))
    if classes:
        tables["confusion"] = confusion_table(scored.scores, subjects, classes)
    if new.cohort.sites:
        tables["sites"] = site_table(scored.scores, subjects, new.cohort.sites, classes)
    summary["replication"] = None
    if model.key is not None:
        covariates = model.covariate_terms(new.nuisance)
        replication, table = replicate(
            model.key, model.needs.features, classes, new.X, subjects, covariates
        )
        summary["replication"] = replication
        if table:
            details += replication["words"]
            tables["replication"] = table
    return tables
