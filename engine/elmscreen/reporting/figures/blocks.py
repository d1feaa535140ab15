"""Matrices of networks or lobes, for screen and print."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.atlases.names import capitalised, network_name
from elmscreen.data.tables import rows_of
from elmscreen.inference.results import ALPHA
from elmscreen.reporting.figures import scales
from elmscreen.reporting.figures.anatomy import by_network
from elmscreen.reporting.figures.scene import Scene, View
from elmscreen.rounding import minus

_MOST_NETWORKS = 40
_MOST_MEASURES = 12


@dataclass(frozen=True)
class Blocks:
    rows: list[str]
    columns: list[str]
    scale: scales.Scale
    """Its ``shades`` are (rows, columns), and NaN where there is no block."""
    texts: list[list[str]]
    is_significant: Array


def networks_of(scene: Scene) -> list[str]:
    """None, where they are too few or too many for a matrix."""
    names = list(dict.fromkeys(r["network"] for r in by_network(scene.linked or scene.regions)))
    return names if 1 < len(names) <= _MOST_NETWORKS else []


def measures_of(scene: Scene) -> list[str]:
    """The columns of the matrix of weights, unless they are networks too."""
    common = Counter(scene.measures.values()).most_common(_MOST_MEASURES)
    return [] if scene.linked else [measure for measure, _ in common]


def tested_blocks(scene: Scene) -> Blocks | None:
    """Connections fill the lower triangle, and the regions' own measures a last column."""
    tests = rows_of(scene.result.tables.get("networks", {}))
    lobes = {row[end] for row in tests for end in ("network", "other_network")} - {None}
    if not 0 < len(lobes) <= _MOST_NETWORKS:
        return None
    order = sorted(lobes, key=network_name)
    names = list(map(network_name, order))
    columns = names * any(row["other_network"] for row in tests)
    columns += ["All measures"] * any(not row["other_network"] for row in tests)
    values, p_values = np.full((2, len(names), len(columns)), np.nan)
    for row in tests:
        place = [order.index(row["network"]), -1]
        if row["other_network"]:
            place = sorted([place[0], order.index(row["other_network"])], reverse=True)
        values[*place], p_values[*place] = row["statistic"], row["p_fwer"]
    if len(scene.summary["classes"]) > 2:
        scale = scales.plain_scale("F of the block's mean", values)
    else:
        scale = scales.signed_scale("t of the block's mean", values, *scene.directions)
    texts = [["" if np.isnan(v) else minus(f"{v:z.1f}") for v in line] for line in values]
    return Blocks(names, columns, scale, texts, p_values <= ALPHA)


def weight_blocks(scene: Scene, view: View) -> Blocks:
    """The mean weight of each block's features, of which those not shown count as 0."""
    names, measures = networks_of(scene), measures_of(scene)
    place = {name: n for n, name in enumerate(names)}
    a, b = np.array([*(place.get(r["network"], -1) for r in scene.regions), -1])[scene.ends.T]
    if measures:
        column = {measure: n for n, measure in enumerate(measures)}
        b = np.array([column.get(scene.measures.get(row, ""), -1) for row in range(a.size)])
    else:
        a, b = np.maximum(a, b), np.minimum(a, b)
    weights = np.zeros(a.size)
    weights[view.rows] = 1 if view.name.startswith("round") else scene.weights[view.rows]
    sums, sizes = np.zeros((2, len(names), len(measures or names)))
    known = (a >= 0) & (b >= 0)
    np.add.at(sums, (a[known], b[known]), weights[known])
    np.add.at(sizes, (a[known], b[known]), 1)
    means = sums / np.where(sizes, sizes, np.nan)
    scale = scales.plain_scale("Mean weight", means, ["#f1f1f1", *scales.WEIGHT_COLOURS])
    texts = [["" if np.isnan(v) else f"{float(f'{v:.2g}'):g}" for v in line] for line in means]
    columns = list(map(capitalised, measures)) or names
    return Blocks(names, columns, scale, texts, np.zeros(means.shape, bool))
