"""Sets of features that are tested as wholes: blocks of networks, regions and lobes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from elmscreen.arrays import Array


@dataclass(frozen=True)
class Sets:
    names: Array
    members: sparse.csc_array
    """(sets, features)"""

    @classmethod
    def of(cls, names: Array, features: Array, n_features: int) -> Self:
        """From one entry for each membership. A name of -1 is no set."""
        named = (names >= 0).all(axis=tuple(range(1, names.ndim)))
        distinct, number = np.unique(names[named], axis=0, return_inverse=True)
        entries = np.ones(number.size), (number.ravel(), features[named])
        return cls(distinct, sparse.csc_array(entries, shape=(len(distinct), n_features)))


def sets_of(ends: Array, networks: Array) -> list[Sets]:
    """Blocks, hubs, regions and lobes, as `Findings` has them."""
    n_features, is_edge = len(ends), (ends >= 0).all(axis=1)
    edges, measures = np.flatnonzero(is_edge), np.flatnonzero(~is_edge & (ends[:, 0] >= 0))
    return [
        Sets.of(np.sort(networks[ends[edges]], axis=1), edges, n_features),
        Sets.of(ends[edges].ravel(), np.repeat(edges, 2), n_features),
        Sets.of(ends[measures, 0], measures, n_features),
        Sets.of(networks[ends[measures, 0]], measures, n_features),
    ]
