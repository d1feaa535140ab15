"""Tables whose columns are a connectivity matrix, flattened."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from natsort import natsorted

from elmscreen.arrays import Array
from elmscreen.data.features import Features, edge_features
from elmscreen.problems import InputError, Problem
from elmscreen.reading.features.atlases import Atlas
from elmscreen.reading.features.matrices import edge_index, edge_moves, n_regions_of
from elmscreen.reading.features.regions import Layout, align
from elmscreen.reading.log import ProblemLog

_JOINERS = ("--", " - ", "__", "_to_", "<->", "|", "~", ":", "-", "_", ".")


def named_edges(columns: Sequence[str]) -> tuple[list[str], dict[int, tuple[str, str]]] | None:
    """The regions, and each edge column's two, if the columns name every pair of regions once."""
    for joiner in _JOINERS:
        parts = {index: column.split(joiner) for index, column in enumerate(columns)}
        for n_parts in (2, 3):  # As in "a-b", or "edge_a_b".
            pairs = {i: (p[-2], p[-1]) for i, p in parts.items() if len(p) == n_parts}
            size = n_regions_of(len(pairs))
            if size is None or size < 3 or 2 * len(pairs) <= len(columns):
                continue
            regions = list(dict.fromkeys(name for pair in pairs.values() for name in pair))
            distinct = {frozenset(pair) for pair in pairs.values() if pair[0] != pair[1]}
            if len(regions) == size and len(distinct) == len(pairs):
                numbered = all(name[-1:].isdigit() for name in regions) and joiner != "--"
                return natsorted(regions) if numbered else regions, pairs
    return None


class EdgeTable(NamedTuple):
    X: Array
    features: Features
    other_columns: list[int]


def edge_table(
    X: Array, columns: Sequence[str], atlas: Atlas | None, log: ProblemLog
) -> EdgeTable | None:
    """The edges in the usual order and the other columns; None if this is no such table."""
    options = log.options
    layout: Layout
    if named := named_edges(columns):
        names, pairs = named
        place = {name: index for index, name in enumerate(names)}
        a, b = np.array([[place[name] for name in pair] for pair in pairs.values()]).T
        layout, size = tuple(names), len(names)
        used = np.array(list(pairs))
    elif atlas is None and options.kind != "matrix" and not options.edge_order:
        return None
    elif (n := n_regions_of(len(columns))) is None:
        cause = f"The table's {len(columns):,} features are not the edges of a whole matrix."
        option = "atlas" if atlas else "kind" if options.kind else "edge_order"
        raise InputError(
            Problem(cause, f"Leave {option} unset, or drop the other columns.", option=option)
        )
    elif options.edge_order is None:
        cause = "The column names do not say which edge is which."
        fix = (
            "Choose rows if they run 1-2, 1-3, 1-4 (NumPy), or columns if 1-2, 1-3, 2-3 (nilearn)."
        )
        raise InputError(Problem(cause, fix, option="edge_order", choices=("rows", "columns")))
    else:
        a, b = np.triu_indices(n, 1) if options.edge_order == "rows" else np.tril_indices(n, -1)
        layout = size = n
        used = np.arange(len(columns))
    alignment = align(Counter([layout]), atlas, log)
    features = edge_features(alignment.regions)
    kept, target = edge_moves(alignment.places[layout], len(alignment.regions))
    edges = np.full((len(X), len(features.names)), np.nan)
    edges[:, target] = X[:, used[np.argsort(edge_index(a, b, size))][kept]]
    return EdgeTable(edges, features, np.setdiff1d(np.arange(len(columns)), used).tolist())
