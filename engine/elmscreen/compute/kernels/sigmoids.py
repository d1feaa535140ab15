"""From the hidden nodes' sums ``z`` to activations and outputs.

Output weights ``beta`` are (outputs, nodes), with a single output for two classes.
"""

from typing import Any

import numpy as np
from numpy import float32 as f32

from elmscreen.arrays import Array
from elmscreen.compute.kernels import inner_kernel, kernel

SATURATED = f32(16)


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


@inner_kernel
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


@inner_kernel
def add_outputs(z: Array, beta: Array, start: int, hidden: Array, outputs: Array) -> None:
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
