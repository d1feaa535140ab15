"""Held-out figures by sex, age, head motion and site, and a test of whether they differ."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import chdtrc

from elmscreen.arrays import Array
from elmscreen.data.cohort import Cohort
from elmscreen.data.obstacles import stray_values
from elmscreen.data.subjects import Subjects
from elmscreen.data.tables import Table, table_of
from elmscreen.evaluation.metrics import per_person
from elmscreen.evaluation.scored import Scored
from elmscreen.inference.holm import holm

FEWEST_PEOPLE = 5
"""A smaller subgroup gets no figure, which would tell of its members one by one."""
_PEOPLE_FOR_THREE_BANDS = 90
_MOST_SEXES = 5

Subgroups = dict[str, Array]
"""Which rows belong to each."""


def _levels(values: Sequence[Any]) -> Subgroups:
    cells = np.array([str(value) if value else "" for value in values])
    return {level: cells == level for level in np.unique(cells).tolist() if level}


def _bands(values: Sequence[Any], n_bands: int) -> Subgroups:
    """About equally full, cut at round numbers. The cuts take no label and no score."""
    strays = stray_values(values)
    numbers = np.array([None if value in strays else value for value in values], float)
    if not (known := numbers[np.isfinite(numbers)]).size or not np.ptp(known):
        return {}
    spread = np.ptp(np.quantile(known, [0.25, 0.75])) or np.ptp(known)
    digits = -int(np.floor(np.log10(spread / 4)))
    cuts = np.unique(np.quantile(known, np.arange(1, n_bands) / n_bands).round(digits))
    bands = {f"under {cuts[0]:,.10g}": numbers < cuts[0]}
    for low, high in pairwise(cuts):
        bands[f"{low:,.10g} to under {high:,.10g}"] = (low <= numbers) & (numbers < high)
    bands[f"{cuts[-1]:,.10g} and over"] = numbers >= cuts[-1]
    return {name: rows for name, rows in bands.items() if rows.any()}


def _divisions(cohort: Cohort, n_people: int) -> Iterator[tuple[str, Subgroups]]:
    traits = cohort.demographics
    if len(sexes := _levels(traits.get("sex", []))) <= _MOST_SEXES:
        yield "sex", sexes
    for trait in ("age", "motion"):
        yield trait, _bands(traits.get(trait, []), 2 + (n_people >= _PEOPLE_FOR_THREE_BANDS))
    yield "site", _levels(cohort.sites or [])


def _has_figure(members: Subjects, everyone: Subjects) -> bool:
    if members.n_people < FEWEST_PEOPLE:
        return False
    if members.value is not None:
        return bool(np.ptp(members.value))
    return set(members.y.tolist()) == set(everyone.y.tolist())


def _p_differs(scored: Scored, subgroups: list[Array]) -> float:
    """Cochran's Q on the balanced accuracies or, for a score, on the mean absolute errors.

    Each class's variance is everyone's, since a small subgroup's own is often 0.
    """
    subjects = scored.subjects
    values = subjects.correctness(scored.scores)
    if subjects.value is not None:
        values = np.abs(scored.scores[..., 0] - subjects.value)
    variances = np.array([people.var() for people in per_person(values, subjects)])
    if not variances.any():
        return 1.0
    by_class = [list(per_person(values[:, rows], subjects[rows])) for rows in subgroups]
    means = np.array([[people.mean() for people in one] for one in by_class]).mean(axis=1)
    sizes = np.array([[people.size for people in one] for one in by_class])
    precision = variances.size**2 / (variances / sizes).sum(axis=1)
    q = precision @ np.square(means - np.average(means, weights=precision))
    return float(chdtrc(len(subgroups) - 1, q))


def _figures(scored: Scored, rows: Array, has_figure: bool) -> dict[str, Any]:
    metric, *others = ["balanced_accuracy", "sensitivity", "specificity", "auc"]
    if not scored.classes:
        metric, *others = ["r2", "mae"]
    figures: dict[str, Any] = dict(scored[rows].figures()) if has_figure else {}
    low, high = figures.get("interval", (None, None))
    row = {metric: figures.get(metric), "low": low, "high": high}
    return row | {name: figures.get(name) for name in others}


def subgroup_table(scored: Scored, cohort: Cohort) -> Table:
    """``cohort`` has the rows of ``scored``. The table is empty if nothing divides them."""
    subjects, rows, p_values = scored.subjects, list[dict[str, Any]](), {}
    for variable, subgroups in _divisions(cohort, subjects.n_people):
        if len(subgroups) < 2:
            continue
        shown = {n: of for n, of in subgroups.items() if _has_figure(subjects[of], subjects)}
        if len(shown) > 1:
            p_values[variable] = _p_differs(scored, list(shown.values()))
        rows += [
            {"variable": variable, "subgroup": name, "n": subjects[members].n_people}
            | _figures(scored, members, name in shown)
            for name, members in subgroups.items()
        ]
    corrected = dict(zip(p_values, holm(np.array([*p_values.values()])).tolist(), strict=True))
    return table_of(row | {"p_differs": corrected.get(row["variable"])} for row in rows)
