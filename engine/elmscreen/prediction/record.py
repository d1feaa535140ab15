"""What a model keeps of the run that made it: figures of groups, and of no single subject."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from elmscreen.arrays import Array, Payload
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.summary import Training
from elmscreen.inference.effects import adjusted_effects


def margins(scores: Array, label: int) -> Array:
    """How far one class's score lies above the mean of all, from (..., classes)."""
    return np.asarray(scores[..., label] - scores.mean(axis=-1))


def separations(scores: Array, subjects: Subjects) -> list[float]:
    """How many of its own standard deviations each class's margin lies above everyone's."""
    if subjects.value is not None:
        return []
    pairs = ((margins(scores, n), subjects.y == n) for n in range(subjects.n_classes))
    return [float((m[:, rows].mean() - m.mean()) / (m[:, rows].std() or 1)) for m, rows in pairs]


def contrasted(subjects: Subjects, contrast: Array) -> tuple[Array, Subjects]:
    """The rows of two classes, and those subjects with the first class as 1. A score has all."""
    if subjects.value is not None:
        return np.arange(len(subjects)), subjects
    rows = np.flatnonzero(np.isin(subjects.y, contrast))
    members = subjects[rows]
    y = (members.y == contrast[0]).astype(np.int64)
    return rows, replace(members, y=y, n_classes=2)


@dataclass(frozen=True)
class KeyFeatures(Payload):
    """One entry for each, the best-ranked first."""

    places: Array
    """Among the model's features."""
    alone: Array
    """False for one that was confirmed only in a pair."""
    contrasts: Array
    """(features, 2): the effect is that of the first class against the second."""
    effects: Array
    """As `adjusted_effects` gives them, with their ``errors``."""
    errors: Array

    @classmethod
    def of(
        cls,
        places: Array,
        alone: Array,
        contrasts: Array,
        X: Array,
        subjects: Subjects,
        covariates: Array,
    ) -> Self:
        """``X`` holds these features alone."""
        effects, errors = np.empty((2, len(places)))
        for contrast in np.unique(contrasts, axis=0):
            columns = (contrasts == contrast).all(axis=1)
            rows, members = contrasted(subjects, contrast)
            effects[columns], errors[columns] = adjusted_effects(
                X[np.ix_(rows, columns)], members, covariates[rows]
            )
        return cls(places, alone, contrasts, effects, errors)


@dataclass(frozen=True)
class Record(Payload):
    training: Training
    separations: list[float]
    """Of the held-out scores."""
    harmonised: bool
    """Whether the training sites were, by ComBat."""
