"""Edge lists over one set of nodes. A list does not name a node that has no edge."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from elmscreen.reading import limits
from elmscreen.reading.features.atlases import Atlas
from elmscreen.reading.features.matrices import edge_moves
from elmscreen.reading.features.scans import Scan


def over_all_nodes(scans: Sequence[Scan], atlas: Atlas | None) -> list[Scan]:
    lists = sorted((scan.frame.rows or [] for scan in scans), key=len, reverse=True)
    nodes = list(dict.fromkeys(node for names in lists for node in names))
    place = {node: index for index, node in enumerate(nodes)}
    names: list[str] | None = nodes
    if all(map(str.isdecimal, nodes)):
        names = sorted(nodes, key=int)
        place = {node: index for index, node in enumerate(names)}
        first, last = min(1, int(names[0])), int(names[-1])
        coded = atlas is not None and first and atlas.places(names) is not None
        if last < 2 * len(nodes) and not coded:  # They count the regions, from 0 or from 1.
            names, place = None, {node: int(node) - first for node in nodes}
    size = max(place.values()) + 1
    n_edges = size * (size - 1) // 2
    limits.check_shape(len(scans), n_edges)
    shape_only = np.broadcast_to(np.nan, (size, size))
    whole = []
    for scan in scans:
        edges = None
        if scan.edges is not None:
            places = np.array([place[node] for node in scan.frame.rows or []])
            edges = np.zeros(n_edges)
            edges[edge_moves(places, size)[1]] = scan.edges
        frame = replace(scan.frame, values=shape_only, rows=names, columns=names)
        whole.append(Scan(scan.source, frame, edges))
    return whole
