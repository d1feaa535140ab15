"""The tables of features and regions."""

import numpy as np

from elmscreen.arrays import Array, Arrays
from elmscreen.data.cohort import Cohort
from elmscreen.evaluation.study import Study
from elmscreen.learners.selection import Selection
from elmscreen.running.result import Table


def effects(X: Array, study: Study) -> dict[str, Array]:
    """Each feature's effect size and, for classes, which class is highest.

    Cohen's d of the positive class against the other; with more classes, of the highest against
    the lowest. For a continuous target, Pearson's r.
    """
    X, subjects = X - X.mean(axis=0, dtype=float), study.training(study.everyone)
    if subjects.value is not None:
        size = np.linalg.norm(X, axis=0) * np.linalg.norm(subjects.target)
        return {"effect_size": subjects.target[:, 0] @ X / np.where(size > 0, size, np.inf)}
    means = np.array([X[subjects.y == label].mean(axis=0) for label in range(subjects.n_classes)])
    within = np.linalg.norm(X - means[subjects.y], axis=0) / (len(X) - len(means)) ** 0.5
    gap = np.ptp(means, axis=0)
    if len(means) == 2 and study.positive is not None:
        gap = means[study.positive] - means[1 - study.positive]
    # A feature that is constant within each class would have an infinite d.
    return {
        "effect_size": gap / np.maximum(within, 1e-3 * np.abs(gap) + 1e-30),
        "highest": means.argmax(axis=0),
    }


def _directions(found: Arrays, classes: list[str]) -> list[str | None]:
    if "highest" in found:
        words = np.array([f"higher in {label}" for label in classes])[found["highest"]]
    else:
        words = np.where(found["effect_size"] > 0, "rises with the target", "falls with the target")
    return [
        word if size else None
        for word, size in zip(words.tolist(), found["effect_size"], strict=True)
    ]


def feature_table(study: Study, selection: Selection, frequency: Array, found: Arrays) -> Table:
    """In the cohort's order. ``frequency`` is the share of the folds that selected each."""
    cohort = study.cohort
    table: Table = {
        "feature": cohort.features,
        "rank": selection.ranks.tolist(),
        "weight": selection.weights.tolist(),
        "selected": selection.selected.tolist(),
        "selection_frequency": frequency.tolist(),
        "effect_size": found["effect_size"].round(4).tolist(),
        "direction": _directions(found, study.classes),
    }
    if cohort.feature_regions is not None:
        names = [region.name for region in cohort.regions]
        for column, ends in zip(("region", "other_region"), cohort.feature_regions.T, strict=True):
            if ends.max() >= 0:
                table[column] = [names[end] if end >= 0 else None for end in ends.tolist()]
    return table


def region_table(cohort: Cohort, selection: Selection) -> Table:
    """A region's weight is the sum of its features'. Its mean weight allows for their number."""
    weights, selected = selection.weights, selection.selected
    placed = any(region.x is not None for region in cohort.regions)
    sums = {"weight": weights, "selected_weight": weights * selected, "n_selected": selected}
    sizes = cohort.by_region(np.ones(weights.size))
    return {
        "region": [region.name for region in cohort.regions],
        "lobe": [region.lobe for region in cohort.regions],
        "n_features": sizes.astype(int).tolist(),
        "mean_weight": (cohort.by_region(weights) / np.maximum(sizes, 1)).round(4).tolist(),
        **{name: cohort.by_region(values).astype(int).tolist() for name, values in sums.items()},
        **{axis: [getattr(region, axis) for region in cohort.regions] for axis in "xyz" if placed},
    }
