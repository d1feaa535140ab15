"""The second paper's tables and figures, from the results of a run's units.

A row of figures is training accuracy, its SD, seconds, and test accuracy. ``svms`` holds the rows
of the SVM units, named ``TABLE.KIND.SIZE``.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from elmscreen.arrays import Array, Arrays
from elmscreen.data.cohort import Cohort
from elmscreen.data.tables import Table, table_of
from elmscreen.learners.selection import Selection
from elmscreen.learners.svm.grid import KINDS

_FIGURES = {"training": 0, "training_sd": 1, "test": 3}
_SECONDS = 2
_BINS = 60


def _figures(table: str, size: int, elm: Array, svms: Arrays) -> dict[str, float | None]:
    rows = {"elm": elm} | {kind: svms.get(f"{table}.{kind}.{size}") for kind in KINDS if svms}
    return {
        f"{model}_{name}": None if row is None else float(row[place])
        for model, row in rows.items()
        for name, place in _FIGURES.items()
    }


def along(
    table: str, features: Array, paper: Arrays, svms: Arrays, names: Sequence[str], f_scores: Array
) -> Table:
    """Table 2 or 3: the accuracies as ``features`` are added one by one."""
    return table_of(
        {"n_features": size, "added": names[feature], "f_score": float(f_scores[feature])}
        | _figures(table, size, row, svms)
        for size, (feature, row) in enumerate(zip(features, paper[table], strict=True), 1)
    )


def by_sample_size(
    sizes: Sequence[int], paper: Arrays, svms: Arrays, held_out: Mapping[int, float]
) -> Table:
    """Figure 7, with a held-out column for the run's own procedure."""
    return table_of(
        {"n_people": size, "held_out": held_out.get(size)}
        | _figures("sample_sizes", size, row, svms)
        for size, row in zip(sizes, paper["sample_sizes"], strict=True)
    )


def timings(paper: Arrays, svms: Arrays) -> Table:
    """Figure 3: the processor time of one ELM training, and of each SVM's grid search."""
    return table_of(
        {"n_features": size, "elm_seconds": float(row[_SECONDS])}
        | {f"{kind}_seconds": float(svms[f"prefixes.{kind}.{size}"][_SECONDS]) for kind in KINDS}
        for size, row in enumerate(paper["prefixes"], 1)
        if f"prefixes.{KINDS[0]}.{size}" in svms
    )


def histogram(null: Array, n_steps: int) -> Table:
    """Figure 6. Accuracy moves in ``n_steps`` steps, of which a bin takes a whole number."""
    width = float(np.ptp(null)) / _BINS or 1
    if n_steps:
        width = max(1, round(np.ptp(null) * n_steps / _BINS)) / n_steps
    bins, counts = np.unique(np.floor(null / width + 1e-6), return_counts=True)
    return {"at_least": (bins * width).round(6).tolist(), "count": counts.tolist()}


def lobes(cohort: Cohort, selection: Selection) -> Table:
    """Table 4: screened features by lobe, region and measure. An edge stands under both ends."""
    measures: dict[int, list[str]] = defaultdict(list)
    if cohort.feature_regions is not None:
        for feature in np.argsort(selection.ranks)[: selection.selected.sum()]:
            a, b = cohort.feature_regions[feature].tolist()
            if b >= 0:
                measures[a].append(f"with {cohort.regions[b].name}")
                measures[b].append(f"with {cohort.regions[a].name}")
            elif a >= 0:
                measures[a].append(
                    cohort.features[feature].removeprefix(f"{cohort.regions[a].name}_")
                )
    rows: list[dict[str, Any]] = [
        {"lobe": region.lobe or "Other", "region": region.name, "measures": ", ".join(entries)}
        for index, entries in measures.items()
        for region in [cohort.regions[index]]
    ]
    return table_of(
        sorted(rows, key=lambda row: (row["lobe"] == "Other", row["lobe"], row["region"]))
    )
