"""What a user looks over before running a cohort: who is in it, and how the groups differ."""

from collections import Counter
from typing import Any

import numpy as np

from elmscreen.data.cohort import Cohort
from elmscreen.data.tables import table_of
from elmscreen.reporting.figures.groups import group_mean_figures
from elmscreen.rounding import percent


def review(cohort: Cohort) -> dict[str, Any]:
    n = len(cohort.subjects)
    subjects = {
        "subject": cohort.subjects,
        "label": cohort.labels or [""] * n,
        "site": cohort.sites or [""] * n,
        "person": cohort.people or cohort.subjects,
        "n_missing": np.isnan(cohort.X).sum(axis=1).tolist(),
    }
    labels = np.array(subjects["label"])
    if cohort.continuous and (value := cohort.y) is not None and not np.isnan(value).all():
        middle = np.nanmedian(value)
        halves = np.where(value > middle, f"above {middle:g}", f"up to {middle:g}")
        labels = np.where(np.isnan(value), "", halves)
    groups = [label for label, _ in Counter(filter(None, labels.tolist())).most_common(12)]
    members = {group: np.flatnonzero(labels == group) for group in sorted(groups)}
    return {
        "subjects": subjects,
        "groups": list(members),
        "balance": table_of(_balance(cohort, members)) if members else {},
        "figures": group_mean_figures(cohort, members or {"All subjects": np.arange(n)}),
    }


def _balance(cohort: Cohort, members: dict[str, Any]) -> list[dict[str, Any]]:
    """One row for age, and one for each sex and site, with a cell for each group."""
    rows = [
        {"what": "Subjects", "cells": [f"{len(group):,}" for group in members.values()], "gap": 0.0}
    ]
    if "age" in cohort.demographics:
        age = np.array(cohort.demographics["age"], float)
        known = [age[group][~np.isnan(age[group])] for group in members.values()]
        if all(ages.size for ages in known):
            spread = float(np.sqrt(np.mean([ages.var() for ages in known])))
            gap = float(np.ptp([ages.mean() for ages in known])) / (spread or 1)
            cells = [f"{ages.mean():.1f} ({ages.std(ddof=ages.size > 1):.1f})" for ages in known]
            rows.append({"what": "Age, mean (SD)", "cells": cells, "gap": gap})
    for title, values in (("Sex", cohort.demographics.get("sex")), ("Site", cohort.sites)):
        for level, _ in sorted(Counter(filter(None, values or [])).most_common(50)):
            has = np.array([value == level for value in values or []])
            shares = [float(has[group].mean()) for group in members.values()]
            cells = [
                f"{has[group].sum():,} ({percent(has[group].mean())})" for group in members.values()
            ]
            # Cohen's h, which is on the scale of the standardised difference in age.
            gap = float(np.ptp(2 * np.arcsin(np.sqrt(shares))))
            rows.append({"what": f"{title}: {level}", "cells": cells, "gap": gap})
    return rows
