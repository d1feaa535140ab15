"""Trying inputs and hidden nodes for removal.

``outputs`` are (outputs, subjects), and ``linear`` is what direct links add to them. A subject's
*margin* is its own class's output less the best other; above 0 is correct.

Zeroing an input moves everyone's outputs by about their value times one *slope*. That forecast
costs one pass over the nodes, where the exact answer costs one for each subject. So only those
whom the forecast leaves in doubt, or expects to flip, are computed exactly.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from elmscreen.arrays import Array
from elmscreen.compute.kernels import inner_kernel, kernel
from elmscreen.compute.kernels.products import PANEL, add_inputs, aligned
from elmscreen.compute.kernels.sigmoids import activate, add_outputs, read_out, sigmoid
from elmscreen.compute.kernels.weights import level

# Subject weights are fractions, so a change in accuracy that should be 0 may round below it.
NO_CHANGE = -1e-9
_SLOPE_SUBJECTS = 8
_CHUNK = 2048


class Net(NamedTuple):
    z: Array
    linear: Array
    beta: Array
    node_keys: Array
    step: float
    """The weight of level 1."""
    y: Array
    sample_weight: Array


class Features(NamedTuple):
    whole: Array
    """(features, subjects), in the subjects' ``units``."""
    units: Array
    keys: Array
    direct: Array
    """(features, outputs)"""


class Tried(NamedTuple):
    gone: Array
    n_tried: int
    n_applied: Array
    """How many of the removed have been taken out of each subject's ``z`` and ``linear``."""
    outputs: Array
    unchecked: Array
    """The sum of each subject's squared inputs that their outputs know only by forecast."""
    correct: Array
    misses: float
    """The summed squared errors of the forecasts that were checked, over ``checked``."""
    checked: float


@inner_kernel
def _margin(outputs: Array, i: int, label: int) -> float:
    if len(outputs) == 1:
        return float(outputs[0, i] if label == 1 else -outputs[0, i])
    rival = outputs[1, i] if label == 0 else outputs[0, i]
    for k in range(len(outputs)):
        if k != label:
            rival = max(rival, outputs[k, i])
    return float(outputs[label, i] - rival)


@inner_kernel
def fill_margins(outputs: Array, y: Array, margins: Array) -> None:
    if len(outputs) == 1:  # Apart, this case vectorises.
        for i in range(y.size):
            margins[i] = outputs[0, i] if y[i] == 1 else -outputs[0, i]
    else:
        for i in range(y.size):
            margins[i] = _margin(outputs, i, y[i])


@kernel
def _pulls(net: Net) -> Array:
    """(outputs, nodes): the outputs' derivatives by the nodes' levels, for a typical subject."""
    rows = range(0, len(net.z), -(-len(net.z) // _SLOPE_SUBJECTS))
    total = np.zeros(net.z.shape[1], f32)
    for i in rows:
        z = net.z[i]
        for h in range(z.size):
            hidden = sigmoid(z[h])
            total[h] += hidden * (f32(1) - hidden)
    pulls: Array = net.beta * (total * f32(net.step / len(rows)))
    return pulls


@kernel
def _draw(key: np.uint32, node_keys: Array, pulls: Array, levels: Array, slope: Array) -> None:
    """Fill in one input's levels, and add its slope through the nodes."""
    for h in range(levels.size):
        levels[h] = level(key, node_keys[h])
    for k in range(slope.size):
        total = f32(0)
        for h in range(levels.size):
            total += pulls[k, h] * f32(levels[h])
        slope[k] += total


@inner_kernel
def _compute(
    net: Net, features: Features, i: int, inputs: Array, levels: Array, spare: Array, outputs: Array
) -> None:
    """Take ``inputs`` out of a subject's outputs, and all but the last out of ``net``."""
    x, unit, last = features.whole[:, i], features.units[i], inputs[-1]
    outputs[:] = 0
    for start in range(0, net.z.shape[1], _CHUNK):
        z = net.z[i, start : start + _CHUNK]
        for p in range(inputs.size - 1):
            factor, weights = f32(net.step * unit * x[inputs[p]]), levels[p, start:]
            for h in range(z.size):
                z[h] -= factor * f32(weights[h])
        factor, weights = f32(net.step * unit * x[last]), levels[inputs.size - 1, start:]
        moved = spare[0, : z.size]
        for h in range(z.size):
            moved[h] = z[h] - factor * f32(weights[h])
        add_outputs(moved, net.beta, start, spare[1], outputs)
    for k in range(outputs.size):
        for j in inputs[:-1]:
            net.linear[k, i] -= unit * x[j] * features.direct[j, k]
        outputs[k] += net.linear[k, i] - unit * x[last] * features.direct[last, k]


@kernel
def shift(net: Net, features: Features, inputs: Array, sign: np.int64, n_applied: Array) -> Array:
    """The outputs after adding ``sign`` times ``inputs``, less a subject's first ``n_applied``."""
    whole = np.zeros((len(net.z), inputs.size + inputs.size % 2), np.int16)
    for p, j in enumerate(inputs):
        for i in range(len(whole)):
            whole[i, p] = sign * features.whole[j, i] * (p >= n_applied[i])
        for k in range(len(net.beta)):
            weight = features.direct[j, k]
            if weight != 0:
                for i in range(len(whole)):
                    net.linear[k, i] += weight * features.units[i] * whole[i, p]
    keys = features.keys[inputs]
    outputs = add_inputs(net.z, whole, features.units, keys, net.node_keys, net.step, net.beta)
    return _with_links(net, outputs)


@kernel
def _with_links(net: Net, by_subject: Array) -> Array:
    outputs = net.linear.copy()
    for k in range(len(outputs)):
        for i in range(len(by_subject)):
            outputs[k, i] += by_subject[i, k]
    return outputs


@kernel
def try_inputs(
    net: Net,
    features: Features,
    inputs: Array,
    outputs: Array,
    watched: Array,
    reach: float,
    levels: Array,
) -> Tried:
    """Zero inputs one by one wherever accuracy does not fall, until ``len(levels)`` have gone.

    A forecast margin is trusted to within ``reach`` times the root of `Tried.unchecked`; those of
    the ``watched`` not at all. ``levels`` (inputs, nodes) is int8 room for the weights.
    """
    n_outputs, n = outputs.shape
    outputs, trial, margins = outputs.copy(), np.empty_like(outputs), np.empty(n)
    fill_margins(outputs, net.y, margins)
    correct, unchecked, n_applied = margins > 0, np.zeros(n), np.zeros(n, np.int64)
    pulls, slope, exact = _pulls(net), np.empty(n_outputs), np.empty(n_outputs)
    spare, gone = aligned(2 * _CHUNK).reshape(2, -1), np.empty(len(levels), np.int64)
    doubts, doubted, safety = np.empty(n), np.empty(n, np.int64), np.empty(n)
    x, unsure = np.empty(n), np.empty(n, np.bool_)
    n_tried = n_gone = 0
    misses = checked = 0.0
    while n_tried < inputs.size and n_gone < len(levels):
        gone[n_gone] = j = inputs[n_tried]
        for i in range(n):
            x[i] = features.units[i] * features.whole[j, i]
        for k in range(n_outputs):
            slope[k] = features.direct[j, k]
        _draw(features.keys[j], net.node_keys, pulls, levels[n_gone], slope)
        n_tried += 1
        for k in range(n_outputs):
            for i in range(n):
                trial[k, i] = outputs[k, i] - x[i] * slope[k]
        fill_margins(trial, net.y, margins)
        for i in range(n):
            doubts[i] = reach * np.sqrt(unchecked[i] + x[i] * x[i])
            unsure[i] = watched[i] | ((margins[i] if correct[i] else -margins[i]) <= doubts[i])
        n_doubted, hope = 0, 0.0
        for i in range(n):
            if unsure[i]:
                doubted[n_doubted], safety[n_doubted] = i, margins[i] / (doubts[i] + 1e-100)
                n_doubted += 1
                hope += 0 if correct[i] else net.sample_weight[i]
        # `hope` is the most that accuracy can still gain. Those likeliest to end it go first.
        n_left = n_doubted
        while n_left and hope >= NO_CHANGE:
            least, n_left = safety[:n_left].argmin(), n_left - 1
            i = doubted[least]
            doubted[least], doubted[n_left], safety[least] = doubted[n_left], i, safety[n_left]
            owed = slice(n_applied[i], n_gone + 1)
            _compute(net, features, i, gone[owed], levels[owed], spare, exact)
            n_applied[i], square = n_gone, x[i] * x[i]
            for k in range(n_outputs):
                if square < unchecked[i]:  # One step back from here is the better forecast.
                    outputs[k, i] += exact[k] - trial[k, i]
                trial[k, i] = exact[k]
            forecast, margins[i] = margins[i], _margin(trial, i, net.y[i])
            misses, checked = misses + (margins[i] - forecast) ** 2, checked + unchecked[i] + square
            unchecked[i] = min(unchecked[i], square)
            hope -= 0 if margins[i] > 0 else net.sample_weight[i]
        if hope >= NO_CHANGE:
            n_gone, outputs, trial = n_gone + 1, trial, outputs
            for i in range(n):
                unchecked[i] += x[i] * x[i]
            for i in doubted[:n_doubted]:
                unchecked[i], correct[i] = 0, margins[i] > 0
    return Tried(gone[:n_gone], n_tried, n_applied, outputs, unchecked, correct, misses, checked)


@kernel
def try_nodes(net: Net) -> Array:
    """Drop hidden nodes one by one, wherever accuracy does not fall. Returns which went."""
    (n, n_nodes), beta = net.z.shape, net.beta.astype(np.float64)
    outputs = _with_links(net, read_out(net.z, beta))
    hidden, trial, margins = np.empty((n, PANEL + 16), f32), np.empty_like(outputs), np.empty(n)
    removed, accuracy = np.zeros(n_nodes, np.bool_), _accuracy(net, outputs, margins)
    for h in range(n_nodes):
        if h % PANEL == 0:
            activate(net.z, h, hidden)
        for k in range(len(beta)):
            for i in range(n):
                trial[k, i] = outputs[k, i] - beta[k, h] * hidden[i, h % PANEL]
        without = _accuracy(net, trial, margins)
        if without - accuracy >= NO_CHANGE:
            removed[h], accuracy = True, without
            outputs, trial = trial, outputs
    return removed


@inner_kernel
def _accuracy(net: Net, outputs: Array, margins: Array) -> float:
    fill_margins(outputs, net.y, margins)
    total = 0.0
    for i in range(margins.size):
        total += net.sample_weight[i] * (margins[i] > 0)
    return total
