"""The pairs that a screening starts from, since neither member need stand out alone."""

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects
from elmscreen.inference.pairs import PairSearch
from elmscreen.inference.regression import basis_of
from elmscreen.inference.strata import label_columns


def joint_pairs(X: Array, subjects: Subjects, n_products: float) -> tuple[Array, Array]:
    """(pairs, 2), the strongest first, and their z. ``n_products`` bounds the search.

    A screening is no test, so it takes any pair whose like noise would give less than once.
    """
    sites = basis_of(np.eye(subjects.site.max() + 1)[subjects.site])
    search = PairSearch(X, subjects.person, sites, label_columns(subjects, 1), n_products)
    pairs = search.pairs(share=1)
    return pairs.features, pairs.statistic
