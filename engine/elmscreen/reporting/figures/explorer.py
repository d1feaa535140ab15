"""The figures that suit a result's features, and the compact data from which a page fills them."""

import base64
from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.reporting.figures import blocks, weights
from elmscreen.reporting.figures.catalogue import pictures_of
from elmscreen.reporting.figures.charts import Rule, rule_shape
from elmscreen.reporting.figures.scene import MOST_LINES, Scene
from elmscreen.reporting.figures.style import Figure

MOST_MASKS = 500
_DETAILS = ("selection_frequency", "effect_size", "statistic", "p_fwer", "p_fdr")
_SURFACES = ("cortex", "subcortex")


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


def pictures(scene: Scene) -> dict[str, Figure]:
    """Each under the name of its form for print, and after a colon what tells it from its like."""
    has, linked, directions = pictures_of(scene), scene.linked, scene.directions
    figures = {"features": weights.bars("features", scene.effect_name, directions)}
    if "regions" in has:
        figures["regions"] = weights.bars("regions", "Mean weight of its features", [""])
    if linked:
        figures["connectogram"] = weights.connectogram(linked, directions)
    if "heatmap" in has:
        figures["heatmap"] = weights.heatmap(linked)
    if linked and "brain" in has:
        placed = [region for region in linked if region["x"] is not None]
        figures["brain"] = weights.glass_brain(placed, directions)
        figures["brain:3d"] = weights.connectome_3d(placed, directions)
    for surface in _SURFACES:
        figures |= {f"{surface}:{m}": weights.surface_map(surface, m) for m in scene.maps(surface)}
    if "lobes" in has:
        figures["lobes"] = weights.lobe_summary(
            blocks.networks_of(scene), blocks.measures_of(scene)
        )
    if tests := blocks.tested_blocks(scene):
        figures["networks"] = weights.block_tests(tests)
    return figures


def mark_shown(thresholds: Figure) -> None:
    """Adds a line, which the page moves to the number of features that are shown."""
    thresholds["layout"]["shapes"].append(rule_shape(Rule("Shown", "x", 1)))
    thresholds["layout"]["meta"] = {"view": "thresholds"}


def _data(scene: Scene, rows: Array) -> dict[str, Any]:
    """Of these features, in this order."""
    features, ends = scene.features, scene.ends
    single = rows[~scene.is_edge[rows]].tolist()
    direction_names, direction = _coded(list(map(scene.direction, rows.tolist())))
    scales = {"effect": scene.effect_scale, "weight": scene.weight_scale}
    return {
        "regions": scene.regions,
        "names": {row: scene.label(row) for row in single},
        "file_names": {row: features["feature"][row] for row in single if row in scene.measures},
        "measures": {row: scene.measures[row] for row in single if row in scene.measures},
        "directions": direction_names,
        "scales": {name: weights.colouring(scale) for name, scale in scales.items()},
        "surfaces": {
            s: weights.surface_outlines(scene.regions, s) for s in _SURFACES if scene.maps(s)
        },
        "columns": {
            "index": _packed(rows, "Int32"),
            "weight": _packed(scene.weights[rows], "Int16"),
            "a": _packed(ends[rows, 0], "Int32" if len(scene.regions) > 2**15 else "Int16"),
            "b": _packed(ends[rows, 1], "Int16"),
            "direction": direction,
            "side": _packed(scene.sides[rows], "Int16"),
            "shade": _packed(scene.effect_scale.shades[rows], "Float32"),
            **{
                name: _packed(np.array(features[name])[rows], "Float32")
                for name in _DETAILS
                if name in features
            },
        },
    }


def explorer(scene: Scene) -> dict[str, Any]:
    """Every feature, in rank order, and what the reader can choose to see."""
    masks = np.asarray(scene.result.masks)[:MOST_MASKS, scene.order]
    place = np.argsort(scene.order)
    return _data(scene, scene.order) | {
        "n_screened": scene.summary["n_screened"],
        "sets": {name: _packed(place[view.rows], "Int32") for name, view in scene.views.items()},
        "masks": _packed(np.nonzero(masks)[1], "Int32"),
        "mask_ends": np.cumsum([0, *masks.sum(axis=1)]).tolist(),
    }


def glance(scene: Scene) -> dict[str, Any]:
    """Only the default view's features, for the picture that a result opens on."""
    return _data(scene, scene.view().rows[: MOST_LINES if scene.linked else None])


def main_picture(scene: Scene) -> str:
    """Its name among the `pictures`."""
    if scene.linked:
        return "connectogram"
    shown = [scene.measures.get(row) for row in scene.view().rows.tolist()]
    measure = max(scene.maps("cortex"), key=shown.count, default=None)
    return f"cortex:{measure}" if measure and measure in shown else "features"
