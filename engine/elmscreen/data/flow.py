"""How a cohort came to be: the steps that removed subjects, and how many of each group."""

from collections import Counter
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from elmscreen.data.cohort import Cohort, Step, StepKind
from elmscreen.data.tables import Table, table_of

MOST_GROUPS = 20
"""With more, tables count everyone together."""


class Sieve:
    """Removes subjects step by step, and copies their features once at the end."""

    def __init__(self, cohort: Cohort, since: str = "Left out afterwards") -> None:
        """``since`` names whatever removed subjects after the cohort's last step."""
        self._cohort = cohort
        self.kept = np.ones(len(cohort.subjects), bool)
        self._steps = list(cohort.flow)
        if not self._steps:
            self._note("Subjects with data", "read")
        elif self._steps[-1]["n_left"] != self.kept.size:
            self._note(since, "read")

    def _note(self, step: str, kind: StepKind, n_missing: int = 0) -> None:
        labels = [] if self._cohort.continuous else self._cohort.labels or []
        left = dict(Counter(filter(None, compress(labels, self.kept))))
        n_left = int(self.kept.sum())
        self._steps.append(
            {"step": step, "kind": kind, "n_left": n_left, "left": left, "n_missing": n_missing}
        )

    def keep(
        self, wanted: ArrayLike, step: str, kind: StepKind, missing: ArrayLike = False
    ) -> None:
        """Both masks cover all the cohort's rows. A rule is listed even if it removes nobody."""
        removed = self.kept & ~np.asarray(wanted, bool)
        self.kept = self.kept & ~removed
        if removed.any() or kind == "rule":
            self._note(step, kind, int((removed & np.asarray(missing, bool)).sum()))

    def keep_labelled(self) -> None:
        if labels := self._cohort.labels:
            self.keep([bool(label) for label in labels], "The label is empty", "labels")

    def cohort(self) -> Cohort:
        return replace(self._cohort.take(np.flatnonzero(self.kept).tolist()), flow=self._steps)


def flow_table(cohort: Cohort) -> Table:
    """How many subjects each step removed, down to those that a run takes, as in ``flow.csv``.

    Parameters
    ----------
    cohort : Cohort

    Returns
    -------
    dict of lists
        Columns with a row for each step. ``pandas.DataFrame`` takes it as it is.

    Examples
    --------
    >>> from elmscreen import example_cohort
    >>> flow = flow_table(example_cohort(n_subjects=40, n_regions=10))
    >>> flow["step"], flow["n_left"], flow["left_patient"]
    (['Subjects with data'], [40], [20])
    """
    sieve = Sieve(cohort.without_features())
    sieve.keep_labelled()
    steps: list[Step] = sieve.cohort().flow
    groups = sorted(steps[0]["left"])
    if cohort.continuous or len(groups) > MOST_GROUPS:
        groups = []
    rows = []
    for before, step in zip([steps[0], *steps], steps, strict=False):
        row = {
            "step": step["step"],
            "kind": step["kind"],
            "n_removed": before["n_left"] - step["n_left"],
            "n_left": step["n_left"],
            "n_missing": step["n_missing"],
        }
        for group in groups:
            left = step["left"].get(group, 0)
            row[f"removed_{group}"] = before["left"].get(group, 0) - left
            row[f"left_{group}"] = left
        rows.append(row)
    return table_of(rows)
