"""The p-value of a figure among those of permuted targets."""

import numpy as np

from elmscreen.arrays import Array

_TIE = 1e-9


def p_value(null: Array, observed: float) -> float:
    """Ties count. The observed labelling is one of the permutations, so this is never 0."""
    return (1 + int(np.count_nonzero(null >= observed - _TIE))) / (1 + null.size)
