"""The compiled CPU loops.

They share one file because numba's cache does not notice a change in another one.
All release the GIL, so that rounds run side by side in threads and heartbeats go on.

Output weights ``beta`` are (outputs, hidden), with a single output for two classes. ``linear``
is (subjects, outputs): what direct links add to the outputs.
A subject's *margin* is its own class's output less the best other; above 0 is correct.
"""

from typing import Any

import numpy as np
from numba import njit

from elmscreen.arrays import Array
from elmscreen.simd import COLUMNS, ROWS, add_tile, prefetch

f32 = np.float32
u32 = np.uint32

# Sums may be reordered, which lets them vectorise; NumPy's error model drops the zero check
# that would keep a division scalar.
kernel = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")

# Subject weights are fractions, so a change in accuracy that should be 0 may round below it.
NO_CHANGE = -1e-9
SATURATED = f32(16)
# A panel of so many tiles' weights, for so many inputs, stays in the second-level cache.
_TILES, _DEPTH = 8, 128
PANEL = _TILES * COLUMNS


@kernel
def rational(z: Any) -> Any:
    """A minimax fit, within 3e-7 of 1 / (1 + exp(-z)) up to `SATURATED`. It vectorises."""
    s = z * z
    p = ((f32(4.41803947e-08) * s + f32(4.59191176e-05)) * s + f32(0.00807102329)) * s
    q = ((f32(9.46807853e-10) * s + f32(3.70356085e-06)) * s + f32(0.0014852381)) * s
    return f32(0.5) + z * (p + f32(0.249999841)) / ((q + f32(0.11561684)) * s + f32(1))


@kernel
def sigmoid(z: np.float32) -> Any:
    return rational(min(max(z, -SATURATED), SATURATED))


@kernel
def activate(z: Array, start: int, out: Array) -> None:
    """Fill ``out`` from the nodes from ``start`` on."""
    for i in range(z.shape[0]):
        values, hidden = z[i, start : start + out.shape[1]], out[i]
        for h in range(values.size):
            hidden[h] = sigmoid(values[h])


@kernel
def read_out(z: Array, beta: Array) -> Array:
    """(subjects, outputs), summed in the precision of ``beta``."""
    outputs = np.empty((z.shape[0], beta.shape[0]))
    for i in range(z.shape[0]):
        for k in range(beta.shape[0]):
            total = 0.0
            for h in range(z.shape[1]):
                total += beta[k, h] * sigmoid(z[i, h])
            outputs[i, k] = total
    return outputs


@kernel
def gather(columns: Array, inputs: Array, rows: Array) -> Array:
    """(rows, inputs), from (features, subjects)."""
    values = np.empty((rows.size, inputs.size), f32)
    for j in range(inputs.size):
        column = columns[inputs[j]]
        for r in range(rows.size):
            values[r, j] = column[rows[r]]
    return values


@kernel
def _weight(input_key: np.uint32, node_key: np.uint32, half_width: float) -> np.float32:
    """A uniform weight, hashed from the keys of its two ends.

    The mixer's constants are those of Chris Wellons's public-domain ``lowbias32``.
    """
    x = u32(input_key ^ node_key)
    x = u32(u32(x ^ (x >> u32(16))) * u32(0x7FEB352D))
    x = u32(u32(x ^ (x >> u32(15))) * u32(0x846CA68B))
    return f32(np.int32(x ^ (x >> u32(16)))) * f32(half_width / 2**31)


@kernel
def draw_weights(input_keys: Array, node_keys: Array, half_width: float, out: Array) -> None:
    for j in range(input_keys.size):
        key = input_keys[j]
        for h in range(node_keys.size):
            out[j, h] = _weight(key, node_keys[h], half_width)


@kernel
def _aligned(size: int) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    zeros = np.zeros(size + 16, f32)
    skip = -np.int64(zeros.ctypes.data) // 4 % 16
    return zeros[skip : skip + size]


@kernel
def _strips(x: Array, rows: Array) -> tuple[Array, Array]:
    """As `add_tile` takes them: (strips, inputs, ROWS) and (strips, ROWS). The last row repeats."""
    n_strips = -(-rows.size // ROWS)
    strips, numbers = (
        np.empty((n_strips, x.shape[1], ROWS), f32),
        np.empty((n_strips, ROWS), np.int64),
    )
    for place in range(numbers.size):
        i, strip, r = min(place, rows.size - 1), strips[place // ROWS], place % ROWS
        numbers[place // ROWS, r] = rows[i]
        for j in range(x.shape[1]):
            strip[j, r] = x[i, j]
    return strips, numbers


@kernel
def _add_narrow_tile(
    strip: Array, tile: Array, depth: int, z: Array, rows: Array, column: int
) -> None:
    """`add_tile` for the last few columns."""
    sums, width = np.zeros((ROWS, COLUMNS), f32), z.shape[1] - column
    add_tile(strip, tile, depth, sums, np.arange(ROWS), 0)
    for r in range(ROWS):
        if r == 0 or rows[r] != rows[r - 1]:
            for h in range(width):
                z[rows[r], column + h] += sums[r, h]


@kernel
def _draw_panel(input_keys: Array, node_keys: Array, half_width: float, panel: Array) -> int:
    """Fill ``panel`` (tiles, inputs, COLUMNS), and return how many tiles the nodes take."""
    n_tiles = -(-node_keys.size // COLUMNS)
    for t in range(n_tiles):
        keys, tile = node_keys[t * COLUMNS : (t + 1) * COLUMNS], panel[t]
        if keys.size < COLUMNS:
            draw_weights(input_keys, keys, half_width, tile)
            continue
        for j in range(input_keys.size):  # With a fixed length the keys stay in registers.
            key = input_keys[j]
            for h in range(COLUMNS):
                tile[j, h] = _weight(key, keys[h], half_width)
    return n_tiles


@kernel
def project(
    x: Array,
    input_keys: Array,
    node_keys: Array,
    half_width: float,
    bias: Array,
    z: Array,
    part: int,
    n_parts: int,
) -> None:
    """``z = x W + bias``, for one of several parts of the nodes. W is only ever a panel."""
    strips, rows = _strips(x, np.arange(len(x)))
    panel = _aligned(_DEPTH * PANEL).reshape(_TILES, _DEPTH, COLUMNS)
    # Rows of z can be a power of two apart, and would then evict each other from the cache.
    sums = _aligned(len(x) * (PANEL + 16)).reshape(len(x), -1)
    for start in range(part * PANEL, node_keys.size, n_parts * PANEL):
        keys, own_bias = node_keys[start : start + PANEL], bias[start : start + PANEL]
        sums[:] = 0
        for first in range(0, input_keys.size, _DEPTH):
            inputs = input_keys[first : first + _DEPTH]
            for t in range(_draw_panel(inputs, keys, half_width, panel)):
                for s in range(len(strips)):
                    add_tile(strips[s, first:], panel[t], inputs.size, sums, rows[s], t * COLUMNS)
        for i in range(len(x)):
            values, own = z[i, start : start + keys.size], sums[i]
            for h in range(keys.size):
                values[h] = own_bias[h] + own[h]


@kernel
def _margin(outputs: Array, label: int) -> float:
    if outputs.size == 1:
        return float(outputs[0] if label == 1 else -outputs[0])
    rival = outputs[1] if label == 0 else outputs[0]
    for k in range(outputs.size):
        if k != label:
            rival = max(rival, outputs[k])
    return float(outputs[label] - rival)


@kernel
def _add_outputs(z: Array, beta: Array, start: int, hidden: Array, outputs: Array) -> None:
    """Add what the nodes from ``start`` on, at ``z``, give to one subject's outputs."""
    weights, total = beta[0, start : start + z.size], f32(0)
    if beta.shape[0] == 1:
        for h in range(z.size):
            total += weights[h] * sigmoid(z[h])
    else:
        for h in range(z.size):
            hidden[h] = sigmoid(z[h])
            total += weights[h] * hidden[h]
    outputs[0] += total
    for k in range(1, beta.shape[0]):
        weights, total = beta[k, start : start + z.size], f32(0)
        for h in range(z.size):
            total += weights[h] * hidden[h]
        outputs[k] += total


@kernel
def _step(z: Array, x: np.float32, w: Array, beta: Array, moved: Array, outputs: Array) -> None:
    """One subject: ``moved = z - x * w``, and the network's outputs there."""
    if beta.shape[0] == 1:
        total = f32(0)
        for h in range(z.size):
            value = z[h] - x * w[h]
            moved[h] = value
            total += beta[0, h] * sigmoid(value)
        outputs[0] = total
        return
    for h in range(z.size):
        moved[h] = z[h] - x * w[h]
    outputs[:] = 0
    hidden = np.empty(4 * PANEL, f32)
    for start in range(0, z.size, hidden.size):
        _add_outputs(moved[start : start + hidden.size], beta, start, hidden, outputs)


@kernel
def add_inputs(
    z: Array,
    rows: Array,
    x: Array,
    input_keys: Array,
    node_keys: Array,
    half_width: float,
    beta: Array,
    y: Array,
    linear: Array,
) -> Array:
    """``z[rows] += x W``, and those subjects' margins there, in one pass over ``z``."""
    (strips, numbers), n_nodes = _strips(x, rows), z.shape[1]
    panel = _aligned(input_keys.size * PANEL).reshape(_TILES, input_keys.size, COLUMNS)
    hidden, outputs = _aligned(PANEL), linear.copy()
    for start in range(0, n_nodes, PANEL):
        end = min(start + PANEL, n_nodes)
        n_tiles = _draw_panel(input_keys, node_keys[start:end], half_width, panel)
        for s in range(len(strips)):
            last = s == len(strips) - 1
            following, ahead = numbers[0 if last else s + 1], start + last * PANEL
            for t in range(n_tiles):
                for r in range(ROWS):
                    for line in range(0, COLUMNS, 16):
                        prefetch(z, following[r] * n_nodes + ahead + t * COLUMNS + line)
                column = start + t * COLUMNS
                if column + COLUMNS <= n_nodes:
                    add_tile(strips[s], panel[t], input_keys.size, z, numbers[s], column)
                else:
                    _add_narrow_tile(strips[s], panel[t], input_keys.size, z, numbers[s], column)
            for i in range(s * ROWS, min((s + 1) * ROWS, rows.size)):
                _add_outputs(z[rows[i], start:end], beta, start, hidden, outputs[i])
    return np.array([_margin(outputs[i], y[rows[i]]) for i in range(rows.size)])


@kernel
def try_inputs(
    z: Array,
    x: Array,
    input_keys: Array,
    node_keys: Array,
    half_width: float,
    beta: Array,
    y: Array,
    worth: Array,
    direct: Array,
    linear: Array,
    margins: Array,
    spare: Array,
    most: int,
    reach: float,
) -> tuple[Array, float]:
    """Zero up to ``most`` inputs one by one, wherever these subjects' accuracy does not fall.

    ``z`` (subjects, hidden), ``linear`` and ``margins`` are left at the last accepted state.
    ``x`` is (subjects, inputs) and ``direct`` (inputs, outputs). Once a subject has been lost, a
    wrong one is tried for making up for it only if within ``reach`` times its input of 0.

    Returns which of the inputs tried were removed, and the typical move of a margin for each unit
    of input.
    """
    removed = np.zeros(input_keys.size, np.bool_)
    w = _aligned(node_keys.size).reshape(1, -1)
    outputs, trial = np.empty(beta.shape[0]), np.empty_like(margins)
    order, n_wrong = np.argsort(margins), np.count_nonzero(margins <= 0)
    current, other = z, spare
    n_tried = n_removed = 0
    moves = sizes = 1e-300
    while n_tried < input_keys.size and n_removed < most:
        j, n_tried = n_tried, n_tried + 1
        draw_weights(input_keys[j : j + 1], node_keys, half_width, w)
        # The wrong within reach, then the right from the closest on, then the other wrong.
        near = -margins[order[:n_wrong]] <= reach * (np.abs(x[:, j][order[:n_wrong]]) + 1e-30)
        turn = np.concatenate((order[:n_wrong][near], order[n_wrong:], order[:n_wrong][~near]))
        gain = 0.0
        for i in turn:
            _step(current[i], x[i, j], w[0], beta, other[i], outputs)
            for k in range(outputs.size):
                outputs[k] += linear[i, k] - x[i, j] * direct[j, k]
            trial[i] = _margin(outputs, y[i])
            moves, sizes = moves + (trial[i] - margins[i]) ** 2, sizes + x[i, j] ** 2
            gain += worth[i] * (int(trial[i] > 0) - int(margins[i] > 0))
            if gain < NO_CHANGE:
                break
        else:
            removed[j], n_removed = True, n_removed + 1
            current, other = other, current
            for i in range(y.size):
                margins[i] = trial[i]
                for k in range(outputs.size):
                    linear[i, k] -= x[i, j] * direct[j, k]
            order, n_wrong = np.argsort(margins), np.count_nonzero(margins <= 0)
    if n_removed % 2:
        for i in range(z.shape[0]):  # Assigning a slice would not vectorise.
            for h in range(z.shape[1]):
                z[i, h] = current[i, h]
    return removed[:n_tried], np.sqrt(moves / sizes)


@kernel
def _accuracy(outputs: Array, y: Array, worth: Array) -> float:
    total = 0.0
    if outputs.shape[0] == 1:  # The same test as below, in a form that vectorises.
        for i in range(y.size):
            total += worth[i] * (outputs[0, i] > 0 if y[i] == 1 else outputs[0, i] < 0)
    else:
        for i in range(y.size):
            total += worth[i] * (_margin(outputs[:, i], y[i]) > 0)
    return total


@kernel
def try_nodes(z: Array, beta: Array, y: Array, worth: Array, linear: Array) -> Array:
    """Drop hidden nodes one by one, wherever accuracy does not fall. Returns which went."""
    n_subjects, n_nodes = z.shape
    hidden, current = np.empty((n_subjects, PANEL + 16), f32), np.zeros((len(beta), n_subjects))
    for i in range(n_subjects):
        for k in range(len(beta)):
            total = 0.0
            for h in range(n_nodes):
                total += np.float64(beta[k, h]) * sigmoid(z[i, h])
            current[k, i] = total + linear[i, k]
    removed, trial = np.zeros(n_nodes, np.bool_), np.empty_like(current)
    accuracy = _accuracy(current, y, worth)
    for h in range(n_nodes):
        if h % PANEL == 0:
            for i in range(n_subjects):
                activate(z[i, h : h + PANEL].reshape(1, -1), 0, hidden[i : i + 1])
        for k in range(len(beta)):
            weight = np.float64(beta[k, h])
            for i in range(n_subjects):
                trial[k, i] = current[k, i] - weight * hidden[i, h % PANEL]
        without = _accuracy(trial, y, worth)
        if without - accuracy >= NO_CHANGE:
            removed[h] = True
            accuracy = without
            current, trial = trial, current
    return removed
