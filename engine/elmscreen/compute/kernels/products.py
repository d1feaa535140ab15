"""``X W`` for coarse weights, in whole numbers. W is only ever a panel.

Each subject's inputs are counted in a *unit* of their own, the power of two in which the largest
just fits 16 bits. So a subject's result depends on no other subject.
"""

import math

import numpy as np
from numba.extending import register_jitable
from numpy import float32 as f32

from elmscreen.arrays import Array
from elmscreen.compute.kernels import inner_kernel, kernel
from elmscreen.compute.kernels.sigmoids import add_outputs, sigmoid
from elmscreen.compute.kernels.simd import COLUMNS, ROWS, add_tile, prefetch
from elmscreen.compute.kernels.weights import level

_LARGEST = 2**15 - 1
MOST_INPUTS = 512
"""In one sum: any more could overflow 32 bits."""
# A panel of so many nodes' weights, for so many inputs, stays in the second-level cache.
PANEL, _DEPTH = 512, 256
_TILES = PANEL // COLUMNS


@register_jitable
def aligned(size: int) -> Array:
    """An empty float32 array that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(size + 16, f32)
    skip = -np.int64(spare.ctypes.data) // 4 % 16
    return spare[skip : skip + size]


@kernel
def round_inputs(x: Array) -> tuple[Array, Array]:
    """(subjects, inputs) in int16, padded to an even width; and the subjects' units."""
    whole = np.zeros((len(x), x.shape[1] + x.shape[1] % 2), np.int16)
    units = np.empty(len(x), f32)
    for i in range(len(x)):
        values, rounded = x[i], whole[i]
        largest = np.int32(0)  # Positive floats sort as their bits, whose maximum vectorises.
        for j in range(values.size):
            largest = max(largest, np.int32(f32(abs(values[j])).view(np.int32)))
        units[i] = math.ldexp(1.0, max(int(largest >> 23) - 126 - 15, -100))
        factor = f32(1) / units[i]
        for j in range(values.size):
            rounded[j] = min(max(np.rint(f32(values[j]) * factor), f32(-_LARGEST)), f32(_LARGEST))
    return whole, units


@kernel
def _strips(whole: Array, units: Array, step: float) -> tuple[Array, Array]:
    """As `add_tile` takes them: (strips, pairs, ROWS) and (strips, ROWS)."""
    n_strips, pairs = -(-len(whole) // ROWS), whole.view(np.int32)
    strips = np.empty((n_strips, pairs.shape[1], ROWS), np.int32)
    scales = np.empty((n_strips, ROWS), f32)
    for place in range(scales.size):
        i, strip, r = min(place, len(whole) - 1), strips[place // ROWS], place % ROWS
        scales[place // ROWS, r] = units[i] * step
        for j in range(pairs.shape[1]):
            strip[j, r] = pairs[i, j]
    return strips, scales


@kernel
def _empty_panel(n_inputs: int) -> Array:
    n_pairs = (n_inputs + 1) // 2
    return aligned(n_pairs * PANEL).view(np.int32).reshape(_TILES, n_pairs, COLUMNS)


@kernel
def _draw_panel(input_keys: Array, node_keys: Array, panel: Array) -> int:
    """Fill ``panel`` (tiles, pairs, COLUMNS), and return how many tiles the nodes take."""
    n_tiles, keys = -(-node_keys.size // COLUMNS), np.zeros(COLUMNS, np.uint32)
    for t in range(n_tiles):
        tile = panel[t]
        for h in range(min(COLUMNS, node_keys.size - t * COLUMNS)):
            keys[h] = node_keys[t * COLUMNS + h]
        for p in range((input_keys.size + 1) // 2):
            first, second = input_keys[2 * p], input_keys[min(2 * p + 1, input_keys.size - 1)]
            for h in range(COLUMNS):
                tile[p, h] = level(first, keys[h]) & 0xFFFF | level(second, keys[h]) << 16
    return n_tiles


@kernel
def project(
    whole: Array,
    units: Array,
    input_keys: Array,
    node_keys: Array,
    step: float,
    bias: Array,
    z: Array,
    activated: bool,
    part: int,
    n_parts: int,
) -> None:
    """``z = x W + bias`` for ``x`` from `round_inputs`, and one of several parts of the nodes."""
    (strips, scales), panel = _strips(whole, units, step), _empty_panel(_DEPTH)
    # Rows of z can be a power of two apart, and would then evict each other from the cache.
    sums = aligned(len(z) * (PANEL + 16)).reshape(len(z), -1)
    for start in range(part * PANEL, node_keys.size, n_parts * PANEL):
        keys, panel_bias = node_keys[start : start + PANEL], bias[start : start + PANEL]
        sums[:] = 0
        for first in range(0, input_keys.size, _DEPTH):
            inputs = input_keys[first : first + _DEPTH]
            depth = (inputs.size + 1) // 2
            for t in range(_draw_panel(inputs, keys, panel)):
                for s in range(len(strips)):
                    x = strips[s, first // 2 :]
                    add_tile(x, panel[t], depth, scales[s], sums, s * ROWS, t * COLUMNS)
        for i in range(len(z)):
            values, row_sums = z[i, start : start + keys.size], sums[i]
            for h in range(keys.size):
                value = panel_bias[h] + row_sums[h]
                values[h] = sigmoid(value) if activated else value


@inner_kernel
def _add_strip(
    strip: Array, scales: Array, tiles: Array, z: Array, row: int, start: int, spare: Array
) -> None:
    """`add_tile` for each of ``tiles``, while the rows that come next are fetched."""
    width = z.shape[1]
    ahead = (row + ROWS) * width + start if row + ROWS < len(z) else start + PANEL
    for t in range(len(tiles)):
        column = start + t * COLUMNS
        for r in range(ROWS):
            for line in range(0, COLUMNS, 16):
                prefetch(z, ahead + r * width + t * COLUMNS + line)
        if column + COLUMNS <= width:
            add_tile(strip, tiles[t], len(strip), scales, z, row, column)
            continue
        spare[:] = 0
        add_tile(strip, tiles[t], len(strip), scales, spare, 0, 0)
        for r in range(min(ROWS, len(z) - row)):
            for h in range(width - column):
                z[row + r, column + h] += spare[r, h]


@kernel
def add_inputs(
    z: Array,
    whole: Array,
    units: Array,
    input_keys: Array,
    node_keys: Array,
    step: float,
    beta: Array,
) -> Array:
    """``z += x W`` for up to `MOST_INPUTS`, and the outputs there, in one pass over ``z``."""
    (strips, scales), panel = _strips(whole, units, step), _empty_panel(input_keys.size)
    hidden, spare = aligned(PANEL), np.empty((ROWS, COLUMNS), f32)
    outputs = np.zeros((len(z), len(beta)))
    for start in range(0, z.shape[1], PANEL):
        tiles = panel[: _draw_panel(input_keys, node_keys[start : start + PANEL], panel)]
        for s in range(len(strips)):
            if input_keys.size:
                _add_strip(strips[s], scales[s], tiles, z, s * ROWS, start, spare)
            for i in range(s * ROWS, min((s + 1) * ROWS, len(z))):
                add_outputs(z[i, start : start + PANEL], beta, start, hidden, outputs[i])
    return outputs
