"""Held-out figures and their intervals. Each person counts once in a class."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.evaluation.study import Study
from elmscreen.subjects import Subjects, codes

_Z_95 = 1.959964


def _per_person(values: Array, subjects: Subjects) -> Iterator[Array]:
    """For each class present, each person's mean of ``values`` (repeats, subjects)."""
    mean = values.mean(axis=0)
    for label in np.unique(subjects.y):
        rows = subjects.y == label
        person = codes(subjects.person[rows])
        yield np.bincount(person, mean[rows]) / np.bincount(person)


def balanced_accuracy(correct: Array, subjects: Subjects) -> float:
    return float(np.mean([people.mean() for people in _per_person(correct, subjects)]))


def interval(correct: Array, subjects: Subjects) -> list[float]:
    """95% interval of balanced accuracy: Wilson's for each class, combined by square-and-add.

    Unlike a bootstrap, it keeps a width when every subject is right (Newcombe 1998).
    """
    recall, n = np.array([(p.mean(), p.size) for p in _per_person(correct, subjects)]).T
    centre = (n * recall + _Z_95**2 / 2) / (n + _Z_95**2)
    half = _Z_95 * np.sqrt(n * recall * (1 - recall) + _Z_95**2 / 4) / (n + _Z_95**2)
    low = recall.sum() - np.linalg.norm(recall - (centre - half))
    high = recall.sum() + np.linalg.norm(centre + half - recall)
    return [max(0.0, float(low / n.size)), min(1.0, float(high / n.size))]


def gain(correct: Array, other: Array, subjects: Subjects) -> dict[str, Any]:
    """The paired difference in balanced accuracy, with a normal 95% interval."""
    classes = list(_per_person(correct.astype(float) - other, subjects))
    mean = float(np.mean([people.mean() for people in classes]))
    error = float(sum(people.var(ddof=1) / people.size for people in classes)) ** 0.5 / len(classes)
    return {"mean": mean, "interval": [mean - _Z_95 * error, mean + _Z_95 * error]}


def _auc(scores: Array, positive: Array) -> float:
    """The Mann-Whitney statistic, ties counting half."""
    others = np.sort(scores[~positive])
    below = sum(np.searchsorted(others, scores[positive], side) for side in ("left", "right"))
    return float(np.mean(below)) / (2 * others.size)


def held_out_figures(scores: Array, study: Study) -> dict[str, Any]:
    """The figures for ``scores`` (repeats, subjects, classes).

    AUC is taken within each fold and averaged, since folds' scores are on different scales. With
    more than two classes AUC is the mean of each against the rest, and so are sensitivity and
    specificity unless a positive class is named.
    """
    subjects, decided = study.subjects, scores.argmax(axis=-1)
    correct = decided == subjects.y
    every = range(len(study.classes))
    recalls = [float(people.mean()) for people in _per_person(correct, subjects)]
    positive = study.cohort.positive
    positives = every if positive is None else [study.classes.index(positive)]
    specificities = [
        balanced_accuracy(decided[:, rest] != label, subjects[rest])
        for label in positives
        for rest in [subjects.y != label]
    ]
    aucs = [
        _auc(repeat[fold_of == fold, label], is_class)
        for repeat, fold_of in zip(scores, study.fold_of, strict=True)
        for fold in np.unique(fold_of)
        for label in every
        if (is_class := subjects.y[fold_of == fold] == label).any() and not is_class.all()
    ]
    return {
        "balanced_accuracy": balanced_accuracy(correct, subjects),
        "interval": interval(correct, subjects),
        "accuracy": float(correct.mean()),
        "auc": float(np.mean(aucs)),
        "sensitivity": float(np.mean([recalls[label] for label in positives])),
        "specificity": float(np.mean(specificities)),
        "recall": dict(zip(study.classes, recalls, strict=True)),
    }
