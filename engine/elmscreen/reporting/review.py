"""What a user looks over before running a cohort: who is in it, and how the groups differ."""

from collections import Counter
from typing import Any

import numpy as np

from elmscreen.data.cohort import Cohort
from elmscreen.data.participants import GROUP
from elmscreen.data.tables import Table, rows_of, table_of
from elmscreen.reporting.design import kept_aside, who_is_in
from elmscreen.reporting.figures.groups import group_mean_figures


def review(cohort: Cohort) -> dict[str, Any]:
    n = len(cohort.subjects)
    subjects: Table = {
        "subject": cohort.subjects,
        "label": cohort.labels or [""] * n,
        "site": cohort.sites or [""] * n,
        "person": cohort.people or cohort.subjects,
        "n_missing": np.isnan(cohort.X).sum(axis=1).tolist(),
    }
    if cohort.matched_sets:
        subjects["matched_set"] = cohort.matched_sets
    labels = np.array(subjects["label"])
    if cohort.continuous and (value := cohort.y) is not None and not np.isnan(value).all():
        middle = np.nanmedian(value)
        halves = np.where(value > middle, f"above {middle:g}", f"up to {middle:g}")
        labels = np.where(np.isnan(value), "", halves)
    groups = [label for label, _ in Counter(filter(None, labels.tolist())).most_common(12)]
    members = {group: np.flatnonzero(labels == group) for group in sorted(groups)}
    tables = who_is_in(cohort)
    return {
        "subjects": subjects,
        **tables,
        **_balance(tables["participants"]),
        "kept_aside": kept_aside(cohort),
        "figures": group_mean_figures(cohort, members or {"All subjects": np.arange(n)}),
    }


def _balance(participants: Table) -> dict[str, Any]:
    """The participants' table in the short form that REST clients of 0.2.0 read."""
    columns = sorted(name for name in participants if name.startswith(GROUP))
    rows = [
        {
            "what": ": ".join(filter(None, (row["characteristic"], row["level"]))),
            "cells": cells,
            "gap": abs(row["smd"] or 0.0),
        }
        for row in rows_of(participants)
        if any(cells := [row[name] for name in columns])
    ]
    return {"groups": [name.removeprefix(GROUP) for name in columns], "balance": table_of(rows)}
