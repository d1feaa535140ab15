"""The compiled CPU loops.

They share one file because numba's cache does not notice a change in another one.
All release the GIL, so that rounds run side by side in threads and heartbeats go on.

Output weights ``beta`` are (outputs, hidden), with a single output for two classes.
A subject's *margin* is its own class's output less the best other; above 0 is correct.
"""

import numpy as np
from numba import njit

from elmscreen.arrays import Array

f32 = np.float32
u32 = np.uint32

# Sums may be reordered, which lets them vectorise; NumPy's error model drops the zero check
# that would keep a division scalar.
kernel = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")

# Subject weights are fractions, so a change in accuracy that should be 0 may round below it.
NO_CHANGE = -1e-9


@kernel
def sigmoid(z: np.float32) -> np.float32:
    """A minimax rational fit, within 3e-7 of 1 / (1 + exp(-z)). Unlike exp, it vectorises."""
    z = min(max(z, f32(-16)), f32(16))
    s = z * z
    p = ((f32(4.41803947e-08) * s + f32(4.59191176e-05)) * s + f32(0.00807102329)) * s
    q = ((f32(9.46807853e-10) * s + f32(3.70356085e-06)) * s + f32(0.0014852381)) * s
    return f32(0.5) + z * (p + f32(0.249999841)) / ((q + f32(0.11561684)) * s + f32(1))


@kernel
def activate(z: Array, out: Array) -> None:
    for i in range(z.shape[0]):
        for h in range(z.shape[1]):
            out[i, h] = sigmoid(z[i, h])


@kernel
def draw_weights(input_keys: Array, node_keys: Array, half_width: float, out: Array) -> None:
    """Uniform weights, each a hash of its input's key and its node's key.

    The mixer's constants are those of Chris Wellons's public-domain ``lowbias32``.
    """
    step = f32(half_width / 2**31)
    for j in range(input_keys.size):
        key = input_keys[j]
        for h in range(node_keys.size):
            x = u32(key ^ node_keys[h])
            x = u32(u32(x ^ (x >> u32(16))) * u32(0x7FEB352D))
            x = u32(u32(x ^ (x >> u32(15))) * u32(0x846CA68B))
            out[j, h] = f32(np.int32(x ^ (x >> u32(16)))) * step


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
    # One sigmoid serves all outputs; the tile keeps it in the first-level cache.
    hidden = np.empty(1024, f32)
    outputs[:] = 0
    for start in range(0, z.size, hidden.size):
        end = min(start + hidden.size, z.size)
        z_tile, w_tile, moved_tile = z[start:end], w[start:end], moved[start:end]
        for h in range(end - start):
            value = z_tile[h] - x * w_tile[h]
            moved_tile[h] = value
            hidden[h] = sigmoid(value)
        for k in range(beta.shape[0]):
            beta_tile = beta[k, start:end]
            total = f32(0)
            for h in range(end - start):
                total += beta_tile[h] * hidden[h]
            outputs[k] += total


@kernel
def margins_after(z: Array, change: Array, beta: Array, y: Array, moved: Array) -> Array:
    """Set ``moved = z - change`` and return every subject's margin there."""
    margins = np.empty(z.shape[0])
    outputs = np.empty(beta.shape[0])
    for i in range(z.shape[0]):
        _step(z[i], f32(1), change[i], beta, moved[i], outputs)
        margins[i] = _margin(outputs, y[i])
    return margins


@kernel
def try_inputs(
    z: Array, x: Array, w: Array, beta: Array, y: Array, worth: Array, margins: Array, spare: Array
) -> Array:
    """Zero the inputs of a block one by one, wherever these subjects' accuracy does not fall.

    ``z`` (subjects, hidden) and ``margins`` are left at the last accepted state. ``x`` is
    (subjects, block) and ``w`` (block, hidden). Returns which inputs were removed.
    """
    removed = np.zeros(w.shape[0], np.bool_)
    outputs = np.empty(beta.shape[0])
    trial = np.empty_like(margins)
    order = np.argsort(margins)
    current, other = z, spare
    for j in range(w.shape[0]):
        gain = 0.0
        for i in order:
            _step(current[i], x[i, j], w[j], beta, other[i], outputs)
            trial[i] = _margin(outputs, y[i])
            gain += worth[i] * (int(trial[i] > 0) - int(margins[i] > 0))
            # The wrong come first, so once the sum is negative nobody is left to raise it.
            if gain < NO_CHANGE:
                break
        else:
            removed[j] = True
            current, other = other, current
            margins[:] = trial
            order = np.argsort(margins)
    if removed.sum() % 2:
        z[:] = current
    return removed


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
def try_nodes(hidden: Array, beta: Array, y: Array, worth: Array, outputs: Array) -> Array:
    """Drop hidden nodes one by one, wherever accuracy does not fall.

    ``hidden`` is (nodes, subjects); ``outputs`` (outputs, subjects) is left at the last
    accepted state. Returns which nodes were removed.
    """
    removed = np.zeros(hidden.shape[0], np.bool_)
    current, trial = outputs.copy(), np.empty_like(outputs)
    accuracy = _accuracy(current, y, worth)
    for h in range(hidden.shape[0]):
        for k in range(outputs.shape[0]):
            weight = np.float64(beta[k, h])
            for i in range(y.size):
                trial[k, i] = current[k, i] - weight * hidden[h, i]
        without = _accuracy(trial, y, worth)
        if without - accuracy >= NO_CHANGE:
            removed[h] = True
            accuracy = without
            current, trial = trial, current
    outputs[:] = current
    return removed
