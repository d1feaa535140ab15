"""The network-based statistic (Zalesky et al. 2010): the number of edges in a component."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from elmscreen.arrays import Array
from elmscreen.compute.devices import fetch


def label_edges(ends: Array, graph: Array) -> Array:
    """A number for each edge's component. ``graph`` says which of many graphs it belongs to."""
    n_regions = int(ends.max(initial=0)) + 1
    nodes = graph[:, None] * n_regions + ends
    used = np.zeros(nodes.max(initial=0) + 1, bool)
    used[nodes] = True
    nodes = (np.cumsum(used, dtype=np.int32) - 1)[nodes]
    n_nodes = np.count_nonzero(used)
    links = sparse.coo_array((np.ones(len(nodes), bool), tuple(nodes.T)), shape=(n_nodes, n_nodes))
    return np.asarray(connected_components(links, directed=False)[1][nodes[:, 0]])


def largest_components(scores: Array, beyond: Array, ends: Array) -> Array:
    """For each draw, the most edges in a component of either sign.

    ``scores`` and ``beyond``, which says where they pass the threshold, are (features, draws).
    """
    places = np.flatnonzero(beyond)
    feature, draw = np.divmod(fetch(places), scores.shape[1])
    is_edge = np.minimum(*ends.T)[feature] >= 0
    feature, draw, rises = feature[is_edge], draw[is_edge], fetch(scores.ravel()[places] > 0)
    component = label_edges(ends[feature], 2 * draw + rises[is_edge])
    largest = np.zeros(scores.shape[1], np.int64)
    np.maximum.at(largest, draw, np.bincount(component)[component])
    return largest
