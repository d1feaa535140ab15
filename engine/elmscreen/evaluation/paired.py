"""The difference between two analyses' held-out figures, on the people whom both tested.

A person is held out in each, whatever the folds, so the test is over people and not over folds.
benchmarks/variations.py measures its error rate.
"""

from dataclasses import dataclass

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects
from elmscreen.data.tables import Table
from elmscreen.evaluation.intervals import R2_ALLOWANCE, WIDENING
from elmscreen.problems import counted

FEWEST_PEOPLE = 10
FEWEST_IN_A_GROUP = 4


@dataclass(frozen=True)
class PairedTest:
    """The second analysis minus the first. Where there is no test, `why_not` says why."""

    n_shared: int
    """People whom both tested."""
    same_folds: bool = False
    difference: float | None = None
    """In balanced accuracy or R², among the shared people alone."""
    interval: list[float] | None = None
    p_value: float | None = None
    why_not: str | None = None


def _rows_by_subject(predictions: Table) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, subject in enumerate(predictions["subject"]):
        rows.setdefault(subject, []).append(row)
    return rows


def _losses(predictions: Table, rows: Array, labels: Array, continuous: bool) -> Array:
    """Each subject's share of wrong calls, or mean squared error, over the repeats."""
    predicted = np.array(predictions["prediction"], labels.dtype if continuous else str)[rows]
    losses = np.square(predicted - labels[:, None]) if continuous else predicted != labels[:, None]
    mean: Array = losses.mean(axis=1)
    return mean


def _why_not(subjects: Subjects, labels: list[Array], classes: list[set[str]]) -> str | None:
    if n_other := int((labels[0] != labels[1]).sum()):
        return (
            f"The label differs for {counted(n_other, 'shared id')}: they predict different"
            " things, or the ids name different people."
        )
    if subjects.value is None and classes[0] != classes[1]:
        return "They tell different groups apart."
    sizes = np.bincount(subjects.y[subjects.first_rows], minlength=len(classes[0]))
    if subjects.n_people < FEWEST_PEOPLE or sizes.min() < FEWEST_IN_A_GROUP:
        in_groups = f", and {FEWEST_IN_A_GROUP} in each group" * (subjects.value is None)
        return f"They share too few people: a test needs {FEWEST_PEOPLE}{in_groups}."
    if subjects.value is not None and not np.ptp(subjects.value):
        return "The people whom they share all have the same score."
    return None


def _standard_error(gains: Array, subjects: Subjects) -> float:
    """Of the weighted mean of ``gains``. A person's scans count as one observation."""
    share, n_people = subjects.share, subjects.n_people
    means = np.bincount(subjects.y, share * gains) / np.bincount(subjects.y, share)
    influence = np.bincount(subjects.person, share * (gains - means[subjects.y]))
    variance = np.square(influence).sum() * n_people / (n_people - subjects.n_classes)
    if subjects.value is None:
        # One more person on whom the two disagree: few disagreements are no proof of equality.
        variance += np.square(np.bincount(subjects.person, share)).mean()
    else:
        # Other folds fit other models, which moves R^2 by more than the people's spread shows.
        variance += (R2_ALLOWANCE / n_people) ** 2
    return float(np.sqrt(variance))


def paired_test(first: Table, second: Table, *, continuous: bool) -> PairedTest:
    """Of two tables of held-out predictions. A ``person`` column ties repeated scans together."""
    from scipy.special import stdtr, stdtrit

    tables = first, second
    places = list(map(_rows_by_subject, tables))
    if not (shared := sorted(places[0].keys() & places[1].keys())):
        return PairedTest(0, why_not="They have no subject in common, so nothing can be paired.")
    rows = [np.array([place[subject] for subject in shared]) for place in places]
    labels, folds = (
        [np.array(table[name], kind)[at] for table, at in zip(tables, rows, strict=True)]
        for name, kind in (("label", float if continuous else str), ("fold", int))
    )
    labels = [repeated[:, 0] for repeated in labels]
    people = [
        np.array(t["person"])[at[:, 0]] for t, at in zip(tables, rows, strict=True) if "person" in t
    ]
    person = min(people, key=lambda ids: np.unique(ids).size, default=None)
    subjects = Subjects.of(labels[0], person, continuous=continuous)
    same_folds = len(places[0]) == len(places[1]) == len(shared) and np.array_equal(*folds)
    classes = [set() if continuous else set(table["label"]) for table in tables]
    if why_not := _why_not(subjects, labels, classes):
        return PairedTest(subjects.n_people, same_folds, why_not=why_not)

    losses = [_losses(t, at, labels[0], continuous) for t, at in zip(tables, rows, strict=True)]
    gains = (losses[0] - losses[1]) / (subjects.share @ subjects.deviation if continuous else 1)
    difference = float(subjects.share @ gains)
    error, df = WIDENING * _standard_error(gains, subjects), subjects.n_people - subjects.n_classes
    half = float(stdtrit(df, 0.975)) * error
    p_value = float(2 * stdtr(df, -abs(difference) / error))
    interval = [difference - half, difference + half]
    return PairedTest(subjects.n_people, same_folds, difference, interval, p_value)
