"""How often a positive, and a negative, prediction is right where patients are so common."""

import numpy as np
from scipy.special import expit, logit

from elmscreen.arrays import Array
from elmscreen.evaluation.metrics import per_person
from elmscreen.evaluation.scored import Scored
from elmscreen.evaluation.summary import Estimate, PredictiveValues, Summary
from elmscreen.problems import InputError, Problem
from elmscreen.rounding import percent


def _estimate(right: float, n: int, wrong: float, n_others: int, z: float) -> Estimate | None:
    """Of a call that ``right`` of ``n`` people got, and ``wrong`` of the others.

    The interval is that of the likelihood ratio's logarithm, with half a person added to each cell.
    """
    if not right + wrong:
        return None
    value = right / (right + wrong)
    centre = np.log((right + 0.5) / (n + 1) * n) - np.log((wrong + 0.5) / (n_others + 1) * n_others)
    half = z * np.sqrt(1 / (right + 0.5) - 1 / (n + 1) + 1 / (wrong + 0.5) - 1 / (n_others + 1))
    low, high = expit([centre - half, centre + half]).tolist()
    return {"value": value, "interval": [min(low, value), max(high, value)]}


def at_cohort_prevalence(scored: Scored) -> PredictiveValues | None:
    """None unless there are two classes, of which one is positive."""
    subjects = scored.subjects
    if scored.positive is None or subjects.n_classes != 2:
        return None
    people = list(per_person(subjects.correctness(scored.scores), subjects))
    patients, controls = people[scored.positive], people[1 - scored.positive]

    def of(called: Array, others: Array) -> Estimate | None:
        wrong = float(others.size - others.sum())
        return _estimate(float(called.sum()), called.size, wrong, others.size, scored.z)

    return {
        "prevalence": patients.size / (patients.size + controls.size),
        "positive": of(patients, controls),
        "negative": of(controls, patients),
    }


def predictive_values(summary: Summary, prevalence: float) -> PredictiveValues:
    """How often a result's predictions would be right where the positive class is so common.

    It assumes that the held-out sensitivity and specificity hold there.

    Parameters
    ----------
    summary : dict
        Of a run or a validation on two groups.
    prevalence : float
        Between 0 and 1.

    Returns
    -------
    dict
        ``positive`` and ``negative`` each have a ``value`` and a 95% ``interval``. One is None if
        nobody got that prediction.

    Examples
    --------
    >>> from elmscreen import example_cohort, predictive_values, run
    >>> result = run(example_cohort(40, 20), n_rounds=5, n_hidden=100, progress=False)
    >>> values = predictive_values(result.summary, 0.01)
    >>> values["positive"]["value"] < 0.5 < values["negative"]["value"]
    True
    """
    if not 0 < prevalence < 1:
        cause = f"The prevalence {prevalence:g} is not between 0 and 1."
        raise InputError(Problem(cause, "Give 2% as 0.02.", option="prevalence"))
    if not (observed := summary.get("predictive_values")):
        cause = "This result has no predictive values."
        fix = "They need two groups with labels, and a result of version 0.3.0 or later."
        raise InputError(Problem(cause, fix))
    shift = float(logit(prevalence) - logit(observed["prevalence"]))

    def moved(estimate: Estimate | None, by: float) -> Estimate | None:
        if estimate is None:
            return None
        value, *ends = expit(logit([estimate["value"], *estimate["interval"]]) + by).tolist()
        return {"value": value, "interval": ends}

    return {
        "prevalence": prevalence,
        "positive": moved(observed["positive"], shift),
        "negative": moved(observed["negative"], -shift),
    }


def in_words(values: PredictiveValues) -> list[str]:
    lines = [f"At a prevalence of {100 * values['prevalence']:.3g}%:"]
    for call, estimate in (("positive", values["positive"]), ("negative", values["negative"])):
        if estimate is None:
            lines.append(f"Nobody got a {call} prediction.")
            continue
        value, low, high = (percent(v, 1) for v in (estimate["value"], *estimate["interval"]))
        lines.append(f"The {call} predictive value is {value} (95% interval {low} to {high}).")
    return lines
