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
from elmscreen.evaluation.summary import Adapted, Summary
from elmscreen.evaluation.verdict import headline
from elmscreen.prediction.model import Model
from elmscreen.prediction.replication import replicate
from elmscreen.preprocessing.nuisance import Nuisance
from elmscreen.problems import counted, listing

_OTHER_MIX = 0.2
"""In the share of a class."""


@dataclass(frozen=True)
class Predicted:
    cohort: Cohort
    targets: Array
    X: Array
    """The model's features."""
    nuisance: Nuisance
    scores: Array

    def subjects(self, rows: Array, classes: list[str]) -> Subjects:
        cohort, targets = self.cohort.without_features().take(rows.tolist()), self.targets[rows]
        subjects = Subjects.of(targets, cohort.people, cohort.sites, continuous=not classes)
        return (
            replace(subjects, y=targets.astype(int), n_classes=len(classes))
            if classes
            else subjects
        )


def _sites_of_another_mix(model: Model, sites: Array, y: Array, adapted: list[str]) -> list[str]:
    if model.record is None:
        return []
    counts = np.array([model.record.training["classes"][name] for name in model.classes])
    surplus = np.eye(counts.size)[y] - counts / counts.sum()
    labelled = (site for site in adapted if site in sites)
    return [site for site in labelled if surplus[sites == site].mean(axis=0).max() > _OTHER_MIX]


def _about_adaptation(model: Model, cohort: Cohort, y: Array, adapted: Adapted) -> Iterator[str]:
    def named(sites: list[str]) -> str:
        return listing(site or "this cohort" for site in sites)

    if not (sites := adapted["sites"]):
        return
    if adapted["how"] == "controls":
        controls = counted(adapted["n_controls"], "named control")
        yield f"The model was adapted to {named(sites)} from {controls}, who are not validated."
        return
    yield f"The model was adapted to {named(sites)} without labels, for each person by the others."
    if not model.classes:
        yield "That takes each site's mean score to be the one of training."
    elif unlike := _sites_of_another_mix(model, np.array(cohort.sites or [""] * y.size), y, sites):
        yield (
            f"The mix of groups is far from that of training in {named(unlike)}. Adapting without "
            "labels then removes part of what sets them apart. Adapt from controls."
        )


def validate(model: Model, new: Predicted, rows: Array, summary: Summary) -> dict[str, Table]:
    """Complete a prediction's ``summary``. No step may have been fitted on these labelled rows."""
    classes, scores = model.classes, new.scores[rows]
    subjects, cohort = (
        new.subjects(rows, classes),
        new.cohort.without_features().take(rows.tolist()),
    )
    positive = None if model.positive is None else classes.index(model.positive)
    probabilities = model.predictor.probabilities(scores)
    scored = Scored.by_one_model(scores, probabilities, subjects, classes, positive)
    entries, tables = for_whom(scored, cohort)
    summary.update(cast(Summary, entries))
    if classes:
        summary["chance"] = 1 / np.unique(subjects.y).size
        tables["confusion"] = confusion_table(scored.scores, subjects, classes)
    if cohort.sites:
        tables["sites"] = site_table(scored.scores, subjects, cohort.sites, classes)
    summary["held_out"] = figures = scored.figures()
    summary["verdict"] = headline(figures, summary, counted(rows.size, "new subject"))
    adapted = _about_adaptation(model, cohort, subjects.y, summary["adaptation"])
    summary["verdict"]["details"] += adapted
    return tables


def check_key_features(
    model: Model, new: Predicted, rows: Array, summary: Summary
) -> dict[str, Table]:
    """On the values as read, so the ``rows`` may hold named controls too."""
    if model.key is None:
        return {}
    subjects, covariates = new.subjects(rows, model.classes), model.covariate_terms(new.nuisance)
    X, features = new.X[np.ix_(rows, model.key.places)], model.needs.features
    replication, table = replicate(
        model.key, features, model.classes, X, subjects, covariates[rows]
    )
    summary["replication"] = replication
    if not table:
        return {}
    summary["verdict"]["details"] += replication["words"]
    return {"replication": table}
