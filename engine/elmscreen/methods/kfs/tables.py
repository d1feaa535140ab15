"""The paper's Tables 1, 2, 3 and 6, from the results of a run's units."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypedDict

import numpy as np

from elmscreen.arrays import Array, Arrays
from elmscreen.data.subjects import Subjects
from elmscreen.data.tables import Table, rows_of, table_of
from elmscreen.evaluation.intervals import cross_validated_interval
from elmscreen.evaluation.metrics import skill
from elmscreen.learners.selection import Selection

SELECTED = -1
"""A place in the list that `feature_sets` returns."""

_EVERY_LEVEL_UP_TO = 20
_SHARES = (0, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)
_ACCURACIES = [
    f"{who}_{when}" for when in ("before", "after") for who in ("training", "validation", "test")
]
_COUNTS = ["n_candidates", "n_inputs", "n_hidden"]


class ThresholdRow(TypedDict):
    min_weight: int
    chosen_in_advance: bool
    n_features: int
    n_features_in_folds: float
    held_out: float
    held_out_low: float
    held_out_high: float
    optimistic_training: float
    optimistic_validation: float
    optimistic_test: float
    optimistic_test_sd: float


def thresholds(weights: Array, n_rounds: int | None) -> list[int]:
    """From 0 to the top weight: every level, or fixed shares of a fixed number of rounds.

    The levels do not depend on the weights, which only end the list.
    """
    levels = range(weights.max() + 1)
    if n_rounds is None or n_rounds <= _EVERY_LEVEL_UP_TO:
        return list(levels)
    return sorted({1, *(round(share * n_rounds) for share in _SHARES)} & {*levels})


def feature_sets(selection: Selection, levels: Sequence[int]) -> list[Array]:
    """The features at or above each weight, then the selected ones."""
    return [*(selection.weights >= level for level in levels), selection.selected]


def at_levels(by_level: Array, n_levels: int) -> Array:
    """Along a fold's `feature_sets`. One whose weights end below a level uses its top level."""
    places: Array = by_level[[*np.minimum(np.arange(n_levels), len(by_level) - 2), SELECTED]]
    return places


def threshold_table(
    selection: Selection,
    levels: Sequence[int],
    correctness: Array,
    fold_sizes: Array,
    optimistic: Arrays,
    subjects: Subjects,
) -> Table:
    """Table 3. ``correctness`` is held out, (feature sets, repeats, subjects)."""
    rows: list[ThresholdRow] = []
    for index, kept in enumerate(feature_sets(selection, levels)):
        correct, by_rule = correctness[index], index == len(levels)
        low, high = cross_validated_interval(correct, subjects)
        rows.append(
            {
                "min_weight": int(selection.weights[kept].min()) if by_rule else levels[index],
                "chosen_in_advance": by_rule,
                "n_features": int(kept.sum()),
                "n_features_in_folds": float(fold_sizes[index]),
                "held_out": skill(correct, subjects),
                "held_out_low": low,
                "held_out_high": high,
                "optimistic_training": float(optimistic["training"][index]),
                "optimistic_validation": float(optimistic["validation"][index]),
                "optimistic_test": float(optimistic["test"][index]),
                "optimistic_test_sd": float(optimistic["test_sd"][index]),
            }
        )
    return table_of(sorted(rows, key=lambda row: (-row["n_features"], row["min_weight"])))


def contribution_table(threshold_rows: Table) -> Table:
    """Table 6: the accuracy that each band of weights adds to the features above it."""
    figures = ("held_out", "optimistic_validation", "optimistic_test")
    by_size: dict[int, dict[str, Any]] = {}
    for row in rows_of(threshold_rows):
        if not row["chosen_in_advance"]:
            by_size.setdefault(row["n_features"], row)
    table: Table = {"min_weight": [], "max_weight": [], "n_features": []}
    table |= {name + ending: [] for name in figures for ending in ("", "_per_feature")}
    for row, above in pairwise(by_size.values()):
        table["min_weight"].append(row["min_weight"])
        table["max_weight"].append(above["min_weight"] - 1)
        table["n_features"].append(n_features := row["n_features"] - above["n_features"])
        for name in figures:
            table[name].append(row[name] - above[name])
            table[f"{name}_per_feature"].append(table[name][-1] / n_features)
    return table


def round_table(screenings: Sequence[Arrays], n_folds: int) -> Table:
    """Tables 1 and 2, for the reported screening (repeat and fold empty) and each outer fold."""
    return table_of(
        {
            "repeat": (s - 1) // n_folds + 1 if s else None,
            "fold": (s - 1) % n_folds + 1 if s else None,
            "round": number + 1,
            **{name: int(rounds[name][number]) for name in _COUNTS},
            **{
                name: None if np.isnan(value := rounds[name][number]) else float(value)
                for name in _ACCURACIES
            },
        }
        for s, rounds in enumerate(screenings)
        for number in range(len(rounds["mask"]))
    )


def round_means(folds: Sequence[Arrays]) -> dict[str, float]:
    return {
        name: float(np.concatenate([rounds[name] for rounds in folds]).mean())
        for name in _COUNTS + _ACCURACIES
    }
