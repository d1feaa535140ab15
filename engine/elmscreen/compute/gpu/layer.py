"""The hidden layer on a GPU."""

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.gpu import runtime

_PANEL_WEIGHTS = 2**25


def project(X: Array, input_keys: Array, node_keys: Array, step: float, bias: Array) -> Array:
    """``X W + bias``. No more of W than one panel is ever in memory."""
    X, inputs, nodes = (
        X.astype(np.float32, copy=False),
        *map(runtime.upload, (input_keys, node_keys)),
    )
    if not inputs.size:  # Pruning may leave none, and a launch needs a block.
        return runtime.upload(np.tile(bias, (len(X), 1)))
    z = runtime.empty((len(X), bias.size), np.float32)
    width = max(1, _PANEL_WEIGHTS // inputs.size)
    for start in range(0, bias.size, width):
        keys = nodes[start : start + width]
        panel = runtime.empty((inputs.size, keys.size), np.float32)
        sizes = np.int32(keys.size), np.float32(step)
        runtime.launch("draw_weights", inputs.size, inputs, keys, *sizes, panel)
        z[:, start : start + width] = X @ panel
    z += runtime.upload(bias)
    return z
