"""Held-out figures and their intervals. Each person counts once in a class.

``correctness`` is (repeats, subjects), from `Subjects.correctness`. ``scores`` also has an axis of
classes.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects, codes
from elmscreen.evaluation.summary import (
    BeyondSite,
    Figures,
    Gain,
    Interval,
)

type IntervalOf = Callable[[Array, Subjects], Interval]

Z_95 = 1.959964
FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)


def per_person(values: Array, subjects: Subjects) -> Iterator[Array]:
    """For each class present, each person's mean of ``values`` (repeats, subjects)."""
    mean = values.mean(axis=0)
    for label in np.unique(subjects.y):
        rows = subjects.y == label
        person = codes(subjects.person[rows])
        yield np.bincount(person, mean[rows]) / np.bincount(person)


def skill(correctness: Array, subjects: Subjects) -> float:
    """Balanced accuracy or, for a continuous target, R^2."""
    return float(np.mean([people.mean() for people in per_person(correctness, subjects)]))


def standard_error(values: Array, subjects: Subjects) -> float:
    classes = list(per_person(values, subjects))
    variance = sum(people.var(ddof=people.size > 1) / people.size for people in classes)
    return float(variance**0.5 / len(classes))


def interval(correctness: Array, subjects: Subjects, z: float = Z_95) -> Interval:
    """The 95% interval of `skill`.

    For classes, Wilson's for each, combined by square-and-add: unlike a bootstrap, it keeps a width
    when every subject is right (Newcombe 1998). For R^2, the delta method on log(1 - R^2).
    """
    if subjects.value is not None:
        missed = max(1 - skill(correctness, subjects), 1e-12)
        influence = (1 - correctness) / missed - subjects.deviation / (
            subjects.share @ subjects.deviation or 1
        )
        half = z * standard_error(influence, subjects)
        return [1 - missed * float(np.exp(half)), 1 - missed * float(np.exp(-half))]
    recall, n = np.array([(p.mean(), p.size) for p in per_person(correctness, subjects)]).T
    centre = (n * recall + z**2 / 2) / (n + z**2)
    half = z * np.sqrt(n * recall * (1 - recall) + z**2 / 4) / (n + z**2)
    low = recall.sum() - np.linalg.norm(recall - (centre - half))
    high = recall.sum() + np.linalg.norm(centre + half - recall)
    return [max(0.0, float(low / n.size)), min(1.0, float(high / n.size))]


def gain(correctness: Array, other: Array, subjects: Subjects, fold_of: Array) -> Gain:
    """The paired difference in `skill`, with a 95% interval over people and a p-value over folds.

    Folds share training subjects, so the p-value is that of the corrected resampled t-test
    (Nadeau and Bengio 2003).
    """
    from scipy.special import stdtr

    difference = correctness.astype(float) - other
    mean, half = skill(difference, subjects), Z_95 * standard_error(difference, subjects)
    by_fold = np.concatenate(
        [
            np.bincount(folds, repeat * subjects.share) / np.bincount(folds, subjects.share)
            for repeat, folds in zip(difference, fold_of, strict=True)
        ]
    )
    variance = by_fold.var(ddof=1) * (1 / by_fold.size + 1 / fold_of.max())
    # Equal differences in every fold are an accident of few subjects, not certainty.
    error = variance**0.5 if variance > 1e-20 else half / Z_95
    p_value = 2 * stdtr(by_fold.size - 1, -abs(by_fold.mean()) / (error or 1e-12))
    return {"mean": mean, "interval": [mean - half, mean + half], "p_value": float(p_value)}


def _contrasts(
    scores: Array, subjects: Subjects, fold_of: Array, labels: range | list[int]
) -> list[tuple[Array, Array]]:
    """A class's scores and the others', within each fold, since folds' scores differ in scale."""
    pairs = [
        (in_fold[is_class, label], in_fold[~is_class, label])
        for repeat, folds in zip(scores, fold_of, strict=True)
        for fold in np.unique(folds)
        for in_fold in [repeat[folds == fold]]
        for label in labels
        if (is_class := subjects.y[folds == fold] == label).any() and not is_class.all()
    ]
    if pairs or not fold_of.any():
        return pairs
    return _contrasts(scores, subjects, np.zeros_like(fold_of), labels)


def _shares_below(members: Array, others: Array) -> Array:
    """For each member, the share of the others with a lower score, ties counting half."""
    below = sum(np.searchsorted(np.sort(others), members, side) for side in ("left", "right"))
    return np.asarray(below / (2 * others.size))


def _auc(members: Array, others: Array) -> float:
    """The Mann-Whitney statistic."""
    return float(_shares_below(members, others).mean())


def placements(scores: Array, subjects: Subjects, fold_of: Array) -> Array:
    """(repeats, subjects): the share of its fold's other classes that each subject outscores.

    Their `skill` is the AUC. Where some fold holds one class only, all folds are pooled.
    """
    shares = np.empty(fold_of.shape)
    for repeat, folds, of_repeat in zip(scores, fold_of, shares, strict=True):
        parts = [folds == fold for fold in np.unique(folds)]
        if not all(np.ptp(subjects.y[part]) for part in parts):
            parts = [np.ones(folds.size, bool)]
        for part, label in product(parts, np.unique(subjects.y)):
            members, others = part & (subjects.y == label), part & (subjects.y != label)
            of_repeat[members] = _shares_below(repeat[members, label], repeat[others, label])
    return shares


def roc_curve(
    scores: Array, subjects: Subjects, fold_of: Array, positive: int | None
) -> list[float]:
    """The mean true positive rate at each of `FALSE_POSITIVE_RATES`."""
    labels = range(subjects.n_classes) if positive is None else [positive]
    curves = []
    for members, others in _contrasts(scores, subjects, fold_of, labels):
        cuts = np.unique(np.r_[members, others, np.inf])[::-1]
        false, true = (
            1 - np.sort(side).searchsorted(cuts) / side.size for side in (others, members)
        )
        curves.append(np.interp(FALSE_POSITIVE_RATES + 1e-12, false, true))
    return [float(rate) for rate in np.mean(curves, axis=0)]


def _beyond_site(scores: Array, subjects: Subjects, interval_of: IntervalOf) -> BeyondSite:
    """R^2 once predictions and scores have each lost their site's mean."""
    predictions = (
        replace(subjects, value=repeat[:, 0]).centred_within_sites() for repeat in scores
    )
    centred = subjects.centred_within_sites()
    correctness = centred.correctness(np.array([p.target for p in predictions]) + centred.offset)
    return {"r2": skill(correctness, centred), "interval": interval_of(correctness, centred)}


def held_out_figures(
    scores: Array,
    subjects: Subjects,
    fold_of: Array,
    classes: list[str],
    positive: int | None,
    interval_of: IntervalOf = interval,
) -> Figures:
    """With more than two classes AUC is the mean of each against the rest.

    So are sensitivity and specificity, unless a positive class is named. A figure that needs a
    class that is absent is None.
    """
    correctness = subjects.correctness(scores)
    overall, bounds = skill(correctness, subjects), interval_of(correctness, subjects)
    if subjects.value is not None:
        errors = np.abs(scores[..., 0] - subjects.value)
        figures: Figures = {"r2": overall, "interval": bounds, "mae": skill(errors, subjects)}
        if subjects.site.any():
            figures["beyond_site"] = _beyond_site(scores, subjects, interval_of)
        return figures
    decided, present = scores.argmax(axis=-1), np.unique(subjects.y).tolist()
    recalls = dict(zip(present, (p.mean() for p in per_person(correctness, subjects)), strict=True))
    positives = present if positive is None else [positive]
    specificities = [
        skill(decided[:, rest] != label, subjects[rest])
        for label in positives
        if (rest := subjects.y != label).any()
    ]
    return {
        "balanced_accuracy": overall,
        "interval": bounds,
        "accuracy": float(correctness.mean()),
        "auc": _mean([_auc(*pair) for pair in _contrasts(scores, subjects, fold_of, present)]),
        "sensitivity": _mean([recalls[label] for label in positives if label in recalls]),
        "specificity": _mean(specificities),
        "recall": {classes[label]: float(recall) for label, recall in recalls.items()},
    }


def _mean(values: list[float]) -> float | None:
    return float(np.mean(values)) if values else None
