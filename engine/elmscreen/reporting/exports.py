"""The files that a result is saved as. The same result always gives the same bytes."""

import io
import json
import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from elmscreen.arrays import Array, pack
from elmscreen.data.tables import rows_of, table_csv
from elmscreen.methods.registry import METHODS
from elmscreen.reporting.workbook import workbook
from elmscreen.running import provenance
from elmscreen.running.result import PREDICTION, Result, feature_ends

_THREADS = 4
_SHARED_TABLES = (
    *("features", "regions", "components", "networks", "pairs"),
    *("predictions", "confusion", "sites", "roc", "convergence", "permutations"),
    *("participants", "flow", "subgroups", "calibration", "learning_curve", "variations"),
    *("variation_findings", "replication", "explanation"),
)


def _table_names(result: Result) -> list[str]:
    method = METHODS.get(result.summary["method"])
    names = [*_SHARED_TABLES, *(method.tables if method else ())]
    return [name for name in names if name in result.tables]


def _json(value: Mapping[str, Any]) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False).encode() + b"\n"


def _methods(result: Result) -> bytes:
    methods = result.summary["methods"]
    return "\n".join([methods["text"], "", *methods["references"], ""]).encode()


def _workbook(result: Result) -> bytes:
    return workbook(result.summary, {name: result.tables[name] for name in _table_names(result)})


def _weight_matrix(result: Result, *, selected: bool) -> tuple[list[int], Array]:
    """The rows of the regions with connections, or else of all, and the weights between them."""
    ends, features = feature_ends(result.tables), result.tables["features"]
    weights = np.array(features["weight"]) * (np.array(features["selected"]) | (not selected))
    is_edge = ends[:, 1] >= 0
    rows = np.unique(ends[is_edge]) if is_edge.any() else np.arange(ends.max() + 1)
    matrix, (a, b) = np.zeros((rows.size, rows.size), int), rows.searchsorted(ends[is_edge]).T
    matrix[a, b] = matrix[b, a] = weights[is_edge]
    return rows.tolist(), matrix


def _arrays(result: Result) -> dict[str, Array]:
    features = result.tables["features"]
    arrays = {"masks": np.asarray(result.masks), "weights": np.array(features["weight"])}
    arrays["features"] = np.array(features["feature"])
    if "other_region" in features:
        rows, arrays["weight_matrix"] = _weight_matrix(result, selected=False)
        arrays["regions"] = np.array(result.tables["regions"]["region"])[rows]
    return arrays


def _mat(result: Result) -> bytes:
    from scipy.io import savemat

    # As cells, MATLAB's names are not padded to one length.
    arrays = {n: a.astype(object) if a.dtype.kind == "U" else a for n, a in _arrays(result).items()}
    savemat(file := io.BytesIO(), arrays, do_compression=True)
    return b"MATLAB 5.0 MAT-file, by ELMscreen".ljust(116) + file.getvalue()[116:]


def _brainnet_node(result: Result) -> bytes:
    """Colour is the lobe, and size the weight of the region's key features."""
    regions = rows_of(result.tables["regions"])
    regions = [regions[row] for row in _weight_matrix(result, selected=True)[0]]
    lobes = sorted({region["lobe"] for region in regions})
    rows = (
        [
            *(r[axis] for axis in "xyz"),
            lobes.index(r["lobe"]) + 1,
            r["selected_weight"],
            re.sub(r"[\s#]", "_", r["region"]),
        ]
        for r in regions
        if r["x"] is not None
    )
    return "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()


def _brainnet_edge(result: Result) -> bytes:
    """In the order of the node file, if there is one."""
    rows, matrix = _weight_matrix(result, selected=True)
    if (x := result.tables["regions"].get("x")) is not None:
        placed = [x[row] is not None for row in rows]
        matrix = matrix[np.ix_(placed, placed)] if any(placed) else matrix
    np.savetxt(file := io.BytesIO(), matrix, "%d", "\t")
    return file.getvalue()


_OF_ANY: dict[str, Callable[[Result], bytes]] = {
    "summary.json": lambda result: _json(result.summary),
    "tables.xlsx": _workbook,
}
_OF_SCREENINGS: dict[str, Callable[[Result], bytes]] = {
    "methods.txt": _methods,
    "provenance.json": lambda result: _json(provenance.record(result.summary)),
    "model.npz": lambda result: result.model or b"",
    "masks.npz": lambda result: pack(_arrays(result)),
    "masks.mat": _mat,
    "brainnet.node": _brainnet_node,
    "brainnet.edge": _brainnet_edge,
}


def every_file_name() -> set[str]:
    """All that a result can be saved as, also by a method that was registered after the import."""
    tables = [*_SHARED_TABLES, *(name for method in METHODS.values() for name in method.tables)]
    return {"report.html", *_OF_ANY, *_OF_SCREENINGS, *(f"{name}.csv" for name in tables)}


def has_file(result: Result, name: str) -> bool:
    if name in _OF_ANY:
        return True
    if name.endswith(".csv"):
        return name.removesuffix(".csv") in result.tables
    if name == "brainnet.node":
        return "x" in result.tables.get("regions", {})
    if name == "brainnet.edge":
        return "other_region" in result.tables.get("features", {})
    return name in _OF_SCREENINGS and result.summary["method"] != PREDICTION


def file_names(result: Result) -> list[str]:
    every = [*(f"{name}.csv" for name in _table_names(result)), *_OF_ANY, *_OF_SCREENINGS]
    return [name for name in every if has_file(result, name)]


def export(result: Result, name: str) -> bytes:
    if name.endswith(".csv"):
        return table_csv(result.tables[name.removesuffix(".csv")])
    return (_OF_ANY | _OF_SCREENINGS)[name](result)


def all_files(result: Result) -> dict[str, bytes]:
    """Side by side, since compressing needs no GIL."""
    names = file_names(result)
    with ThreadPoolExecutor(_THREADS) as pool:
        return dict(zip(names, pool.map(partial(export, result), names), strict=True))
