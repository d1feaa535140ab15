"""Holm's correction, which holds the family-wise error however the tests depend on each other."""

import numpy as np

from elmscreen.arrays import Array


def holm(p_values: Array) -> Array:
    order, corrected = np.argsort(p_values), np.empty(p_values.size)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(order.size, 0, -1))
    return np.minimum(corrected, 1)
