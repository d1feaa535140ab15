"""What a run produces."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.tables import Table
from elmscreen.evaluation.summary import Summary

PREDICTION = "predict"
"""Stands in place of the method in a result that only applies a model."""


@dataclass(frozen=True)
class Result:
    summary: Summary
    tables: Mapping[str, Table]
    masks: Array | None = None
    """(rounds, features) of the screening whose weights are reported."""
    model: bytes | None = None


def feature_ends(tables: Mapping[str, Table]) -> Array:
    """(features, 2): each feature's rows in the table of regions, or -1."""
    features = tables["features"]
    place = {name: row for row, name in enumerate(tables.get("regions", {}).get("region", []))}
    ends = np.full((len(features["feature"]), 2), -1, np.int32)
    for column, name in zip(ends.T, ("region", "other_region"), strict=True):
        if name in features:
            column[:] = [place.get(region, -1) for region in features[name]]
    return ends
