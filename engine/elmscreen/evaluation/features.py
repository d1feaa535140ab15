"""The tables of features and regions."""

from typing import NotRequired, TypedDict

import numpy as np

from elmscreen.arrays import Array, Arrays, chunks
from elmscreen.data.cohort import Cohort
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.findings import region_tests
from elmscreen.evaluation.study import Study
from elmscreen.inference.results import Findings
from elmscreen.learners.selection import Selection


class FeatureTable(TypedDict):
    """One row for each feature, in the cohort's order."""

    feature: list[str]
    rank: list[int]
    weight: list[int]
    screened: list[bool]
    selected: list[bool]
    """A key feature: screened, and confirmed family-wise, alone or in a pair."""
    statistic: list[float]
    p_fwer: list[float]
    p_fdr: list[float]
    selection_frequency: list[float]
    effect_size: list[float]
    direction: list[str | None]
    region: NotRequired[list[str | None]]
    other_region: NotRequired[list[str | None]]
    component: NotRequired[list[int | None]]


class RegionTable(TypedDict):
    region: list[str]
    lobe: list[str]
    n_features: list[int]
    mean_weight: list[float]
    weight: list[int]
    selected_weight: list[int]
    n_selected: list[int]
    statistic: list[float | None]
    p_fwer: list[float | None]
    x: NotRequired[list[float | None]]
    y: NotRequired[list[float | None]]
    z: NotRequired[list[float | None]]


def effect_sizes(X: Array, study: Study) -> dict[str, Array]:
    """Each feature's effect size and, for classes, which class is highest.

    Cohen's d of the positive class against the other; with more classes, of the highest against
    the lowest. For a continuous target, Pearson's r.
    """
    subjects = study.training(study.everyone)
    parts = [_effects(X[:, part], subjects, study.positive) for part in chunks(X.shape[1], len(X))]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _effects(X: Array, subjects: Subjects, positive: int | None) -> dict[str, Array]:
    X = X - X.mean(axis=0, dtype=float)
    if subjects.value is not None:
        size = np.linalg.norm(X, axis=0) * np.linalg.norm(subjects.target)
        return {"effect_size": subjects.target[:, 0] @ X / np.where(size > 0, size, np.inf)}
    means = np.array([X[subjects.y == label].mean(axis=0) for label in range(subjects.n_classes)])
    within = np.linalg.norm(X - means[subjects.y], axis=0) / (len(X) - len(means)) ** 0.5
    gap = np.ptp(means, axis=0)
    if len(means) == 2 and positive is not None:
        gap = means[positive] - means[1 - positive]
    # A feature that is constant within each class would have an infinite d.
    return {
        "effect_size": gap / np.maximum(within, 1e-3 * np.abs(gap) + 1e-30),
        "highest": means.argmax(axis=0),
    }


def _directions(effects: Arrays, classes: list[str]) -> list[str | None]:
    if "highest" in effects:
        words = np.array([f"higher in {label}" for label in classes])[effects["highest"]]
    else:
        words = np.where(
            effects["effect_size"] > 0, "rises with the target", "falls with the target"
        )
    return [
        word if size else None
        for word, size in zip(words.tolist(), effects["effect_size"], strict=True)
    ]


def key_features(selection: Selection, findings: Findings) -> Array:
    key: Array = selection.selected & findings.confirmed()
    return key


def feature_table(
    study: Study, selection: Selection, findings: Findings, frequency: Array, effects: Arrays
) -> FeatureTable:
    """``frequency`` is the share of the folds that selected each."""
    cohort = study.cohort
    table: FeatureTable = {
        "feature": cohort.features,
        "rank": selection.ranks.tolist(),
        "weight": selection.weights.tolist(),
        "selected": key_features(selection, findings).tolist(),
        "screened": selection.selected.tolist(),
        "statistic": findings.features.statistic.round(4).tolist(),
        "p_fwer": findings.features.p_fwer.tolist(),
        "p_fdr": findings.features.p_fdr.tolist(),
        "selection_frequency": frequency.tolist(),
        "effect_size": effects["effect_size"].round(4).tolist(),
        "direction": _directions(effects, study.classes),
    }
    if cohort.feature_regions is not None:
        names = [*(region.name for region in cohort.regions), None]
        first, second = cohort.feature_regions.T
        if first.max() >= 0:
            table["region"] = [names[end] for end in first.tolist()]
        if second.max() >= 0:
            table["other_region"] = [names[end] for end in second.tolist()]
            table["component"] = [n + 1 or None for n in findings.components.of_feature.tolist()]
    return table


def region_table(cohort: Cohort, selection: Selection, findings: Findings) -> RegionTable:
    """A region's weight is the sum of its features'. Its mean weight allows for their number."""
    weights, selected, regions = (
        selection.weights,
        key_features(selection, findings),
        cohort.regions,
    )

    def summed(values: Array) -> list[int]:
        return list(cohort.by_region(values).astype(int).tolist())

    tests = region_tests(findings)
    statistics, p_values = zip(
        *(tests.get(n, (None, None)) for n in range(len(regions))), strict=True
    )
    sizes = summed(np.ones(weights.size))
    table: RegionTable = {
        "region": [region.name for region in regions],
        "lobe": [region.lobe for region in regions],
        "n_features": sizes,
        "mean_weight": (cohort.by_region(weights) / np.maximum(sizes, 1)).round(4).tolist(),
        "weight": summed(weights),
        "selected_weight": summed(weights * selected),
        "n_selected": summed(selected),
        "statistic": list(statistics),
        "p_fwer": list(p_values),
    }
    if any(region.x is not None for region in regions):
        table["x"] = [region.x for region in regions]
        table["y"] = [region.y for region in regions]
        table["z"] = [region.z for region in regions]
    return table
