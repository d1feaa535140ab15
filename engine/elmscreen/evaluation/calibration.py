"""Whether predicted probabilities, or values, come true: the curve, its slope and the Brier score.

Each person counts once, whatever their class: probabilities are for the cohort's own mix.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit, stdtrit

from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects
from elmscreen.data.tables import Table, table_of
from elmscreen.evaluation.metrics import interval, skill, standard_error
from elmscreen.evaluation.scored import Scored
from elmscreen.evaluation.summary import Calibration, Estimate

_PEOPLE_IN_A_BIN, _MOST_BINS = 20, 10
_FEWEST_PEOPLE = 10
_NEWTON_STEPS = 30
_CERTAIN = 1e-6


def _as_one_class(subjects: Subjects) -> Subjects:
    return replace(subjects, y=np.zeros_like(subjects.y), n_classes=1, value=None)


def _curves(scored: Scored) -> dict[str | None, tuple[Array, Array]]:
    """What was predicted, (repeats, subjects), and what was so, for each class or for the score."""
    subjects = scored.subjects
    if subjects.n_people < _FEWEST_PEOPLE:
        return {}
    if subjects.value is not None:
        return {None: (scored.scores[..., 0], subjects.value)}
    if (probabilities := scored.probabilities) is None:
        return {}
    labels = list(range(subjects.n_classes))
    if len(labels) == 2:
        labels = [1 if scored.positive is None else scored.positive]
    return {scored.classes[n]: (probabilities[..., n], 1.0 * (subjects.y == n)) for n in labels}


def _bin(predicted: Array, outcome: Array, members: Subjects, is_score: bool) -> dict[str, float]:
    observed = skill(outcome[None], members)
    if is_score:
        t = stdtrit(max(members.n_people - 1, 1), 0.975)
        half = float(t) * standard_error(outcome[None], members)
        low, high = observed - half, observed + half
    else:
        low, high = interval(outcome[None], members)
    row = {"n": members.n_people, "predicted": skill(predicted[None], members)}
    return row | {"observed": observed, "low": low, "high": high}


def calibration_table(scored: Scored) -> Table:
    """Equally full bins of the predictions, pooled over repeats. Empty without probabilities."""
    people, rows = _as_one_class(scored.subjects), []
    n_bins = int(np.clip(people.n_people // _PEOPLE_IN_A_BIN, 2, _MOST_BINS))
    for group, (predicted, outcome) in _curves(scored).items():
        for places in np.array_split(np.argsort(predicted, axis=None, kind="stable"), n_bins):
            members = places % len(people)
            figures = _bin(predicted.flat[places], outcome[members], people[members], group is None)
            rows.append({"group": group, **figures})
    return table_of(rows)


def _slope(predicted: Array, outcome: Array, scored: Scored) -> Estimate | None:
    """Of the outcome on the prediction or its log-odds, with a sandwich error over people.

    None where the predictions are all alike, or part the classes wholly.
    """
    subjects, is_score = _as_one_class(scored.subjects), not scored.classes
    x = (predicted if is_score else logit(predicted.clip(_CERTAIN, 1 - _CERTAIN))).ravel()
    y, weight, person = (
        np.tile(each, len(predicted)) for each in (outcome, subjects.share, subjects.person)
    )
    if not np.ptp(x) or not np.ptp(y):
        return None
    if not is_score and (x[y == 0].max() <= x[y == 1].min() or x[y == 1].max() <= x[y == 0].min()):
        return None
    design, beta = np.column_stack([np.ones(x.size), (x - x.mean()) / x.std()]), np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        fitted = design @ beta if is_score else expit(design @ beta)
        variance = 1 if is_score else fitted * (1 - fitted)
        inverse = np.linalg.pinv(design.T * weight * variance @ design)
        steps = (design * (weight * (y - fitted))[:, None]) @ inverse
        beta += steps.sum(axis=0)
    slope = float(beta[1] / x.std())
    half = scored.z * float(np.linalg.norm(np.bincount(person, steps[:, 1])) / x.std())
    return {"value": slope, "interval": [slope - half, slope + half]}


def calibration_of(scored: Scored) -> Calibration | None:
    """With more than two classes, the Brier score is half the sum of every class's."""
    if not (curves := list(_curves(scored).values())):
        return None
    people = _as_one_class(scored.subjects)
    summary: Calibration = {"slope": None, "brier": None, "brier_of_guessing": None, "means": None}
    if len(curves) == 1:
        [(predicted, outcome)] = curves
        summary["slope"] = _slope(predicted, outcome, scored)
        means = skill(predicted, people), skill(outcome[None], people)
        summary["means"] = {"predicted": means[0], "observed": means[1]}
    if scored.classes:
        scale = 1 if len(curves) == 1 else 0.5
        losses = scale * np.sum([np.square(p - outcome) for p, outcome in curves], axis=0)
        shares = np.array([skill(outcome[None], people) for _, outcome in curves])
        brier, half = skill(losses, people), scored.z * standard_error(losses, people)
        summary["brier"] = {
            "value": brier,
            "interval": [max(brier - half, 0), min(brier + half, 1)],
        }
        summary["brier_of_guessing"] = scale * float(shares @ (1 - shares))
    return summary
