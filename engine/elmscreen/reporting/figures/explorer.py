"""The figures that suit a result's features, and the compact data from which a page fills them."""

import base64
from collections import Counter
from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.tables import rows_of
from elmscreen.evaluation.summary import (
    Summary,
)
from elmscreen.inference.results import ALPHA
from elmscreen.reporting.figures import weights
from elmscreen.reporting.figures.style import Figure
from elmscreen.running.result import Result, feature_ends

MOST_MASKS = 500
_MOST_MATRIX_REGIONS = 1500
_MOST_MAPS = 12
_DETAILS = ("selection_frequency", "effect_size", "statistic", "p_fwer", "p_fdr")


def _packed(values: Any, kind: str) -> list[str]:
    """For a JavaScript typed array."""
    array = np.asarray(values, {"Int16": "<i2", "Int32": "<i4", "Float32": "<f4"}[kind])
    return [kind, base64.b64encode(array.tobytes()).decode()]


def _coded(values: list[Any]) -> tuple[list[Any], list[str]]:
    """The distinct values, and each value's place among them."""
    place = {value: index for index, value in enumerate(dict.fromkeys(values))}
    return list(place), _packed(
        [place[value] for value in values], "Int32" if len(place) > 2**15 else "Int16"
    )


def _two_directions(summary: Summary) -> list[str]:
    """What a positive and a negative effect size mean; with more classes, one unnamed direction."""
    if summary["metric"] == "r2":
        return ["Rises with the target", "Falls with the target"]
    if len(summary["classes"]) > 2:
        return [""]
    return [f"{word} in group {summary['positive']}" for word in ("Higher", "Lower")]


def _sets(result: Result, order: Array) -> dict[str, Array]:
    """What the reader can choose to see, each as places in the rank ``order``."""
    features = result.tables["features"]
    members = {"top": np.array(features["screened"])}
    if result.summary["findings"]:
        members["key"] = np.array(features["selected"])
    for name in ("fwer", "fdr"):
        if f"p_{name}" in features:
            members[name] = np.array(features[f"p_{name}"]) <= ALPHA
    for row in rows_of(result.tables.get("components", {})):
        if row["p_fwer"] <= ALPHA:
            members[f"component{row['component']}"] = (
                np.array(features["component"]) == row["component"]
            )
    return {name: np.flatnonzero(is_in[order]) for name, is_in in members.items()}


def explorer(result: Result) -> tuple[dict[str, Figure], dict[str, Any]]:
    tables, features, masks = result.tables, result.tables["features"], np.asarray(result.masks)
    regions = [
        row | {"index": index} for index, row in enumerate(rows_of(tables.get("regions", {})))
    ]
    ends, directions = feature_ends(tables), _two_directions(result.summary)
    is_edge = ends[:, 1] >= 0
    measures = {
        index: features["feature"][index].removeprefix(f"{regions[ends[index, 0]]['region']}_")
        for index in np.flatnonzero((ends[:, 0] >= 0) & ~is_edge).tolist()
    }
    figures, shared = {"features": weights.bars("features")}, {}
    if regions:
        figures["regions"] = weights.bars("regions")
    if linked := [regions[index] for index in np.unique(ends[is_edge])]:
        figures["connectogram"] = weights.connectogram(linked, directions)
        if len(linked) <= _MOST_MATRIX_REGIONS:
            figures["heatmap"] = weights.heatmap(linked)
        if placed := [region for region in linked if region.get("x") is not None]:
            figures["glass"] = weights.glass_brain(placed, directions)
            figures["connectome"] = weights.connectome_3d(placed, directions)
    mapped = Counter(
        name for index, name in measures.items() if weights.on_cortex(regions[ends[index, 0]])
    )
    # A few shared names do not make another atlas Desikan's.
    if enough := [
        name for name, n in mapped.items() if 2 * n > sum(m == name for m in measures.values())
    ]:
        figures |= {f"cortex:{name}": weights.cortex_map(name) for name in enough[:_MOST_MAPS]}
        shared["cortex"] = weights.cortex_outlines(regions)
    lobes = list(
        dict.fromkeys(region["lobe"] or "Other" for region in weights.by_lobe(linked or regions))
    )
    if 1 < len(lobes) <= 40:
        columns = (
            []
            if linked
            else [name for name, _ in Counter(measures.values()).most_common(_MOST_MAPS)]
        )
        figures["lobes"] = weights.lobe_summary(lobes, columns)

    order = np.argsort(features["rank"])
    shown_masks = masks[:MOST_MASKS, order]
    names = {index: features["feature"][index] for index in np.flatnonzero(~is_edge).tolist()}
    direction_names, direction = _coded([features["direction"][index] for index in order])
    return figures, shared | {
        "n_screened": result.summary["n_screened"],
        "sets": {name: _packed(ranks, "Int32") for name, ranks in _sets(result, order).items()},
        "signed": len(directions) == 2,
        "regions": regions,
        "names": names,
        "measures": measures,
        "directions": direction_names,
        # All in rank order.
        "columns": {
            "index": _packed(order, "Int32"),
            "weight": _packed(np.array(features["weight"])[order], "Int16"),
            "a": _packed(ends[order, 0], "Int32" if len(regions) > 2**15 else "Int16"),
            "b": _packed(ends[order, 1], "Int16"),
            "direction": direction,
            **{
                name: _packed(np.array(features[name])[order], "Float32")
                for name in _DETAILS
                if name in features
            },
        },
        "masks": _packed(np.nonzero(shown_masks)[1], "Int32"),
        "mask_ends": np.cumsum([0, *shown_masks.sum(axis=1)]).tolist(),
    }
