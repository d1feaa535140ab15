"""Uniform weights, each hashed from the keys of its two ends.

The mixer's constants are those of Chris Wellons's public-domain ``lowbias32``.
"""

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32
from numpy import uint32 as u32

from elmscreen.arrays import Array
from elmscreen.compute.kernels import kernel

LEVELS = 128
"""Of a coarse weight: the odd numbers from -127 to 127."""


@kernel
def _mix(key: np.uint32) -> np.uint32:
    x = u32(key * u32(0x7FEB352D))
    return u32(u32(x ^ (x >> u32(15))) * u32(0x846CA68B))


@kernel
def level(input_key: np.uint32, node_key: np.uint32) -> np.int32:
    return i32(i32(_mix(u32(input_key ^ node_key))) >> 24 | 1)


@kernel
def _fine(input_key: np.uint32, node_key: np.uint32) -> np.int32:
    key = u32(input_key ^ node_key)
    x = _mix(u32(key ^ (key >> u32(16))))
    return i32(x ^ (x >> u32(16)))


@kernel
def draw_weights(input_keys: Array, node_keys: Array, step: float, coarse: bool) -> Array:
    """(inputs, nodes)"""
    weights = np.empty((input_keys.size, node_keys.size), f32)
    for j, key in enumerate(input_keys):
        for h in range(node_keys.size):
            weights[j, h] = f32(step) * f32(
                level(key, node_keys[h]) if coarse else _fine(key, node_keys[h])
            )
    return weights
