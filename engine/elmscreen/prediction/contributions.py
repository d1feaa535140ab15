"""Each feature's part in how far a subject's output lies from the average training subject's.

The parts add up to that distance exactly: they are the gradients integrated along the straight path
between the two, which one hidden layer gives in closed form. ``direction`` (rows, outputs) says
which mix of the outputs is explained. Every function returns (rows, features).
"""

import numpy as np
from scipy.special import expit

from elmscreen.arrays import Array
from elmscreen.learners.blend.model import Blend, winsorised
from elmscreen.learners.elm.layer import HiddenLayer
from elmscreen.learners.elm.network import Network

_PANEL_WEIGHTS = 2**21
_NO_STEP = 1e-4


def _through(layer: HiddenLayer, beta: Array, start: Array, step: Array, direction: Array) -> Array:
    """The mean gradient of the outputs, between the inputs ``start`` and ``start + step``."""
    gradient, width = np.zeros(step.shape), max(1, _PANEL_WEIGHTS // max(step.shape))
    for first in range(0, len(beta), width):
        nodes = slice(first, first + width)
        weights = layer.keep_nodes(nodes).weights()
        before, change = start @ weights + layer.bias[nodes], step @ weights
        change[np.abs(change) < _NO_STEP] = _NO_STEP
        secant = (expit(before + change) - expit(before)) / change
        gradient += (secant * (direction @ beta[nodes].T)) @ weights.T
    return gradient


def of_network(network: Network, X: Array, average: Array, direction: Array) -> Array:
    step = X - average
    gradient = _through(network.layer, network.beta, average, step, direction)
    return np.asarray(step * (gradient + direction @ network.direct.T))


def of_blend(blend: Blend, views: list[Array], direction: Array) -> Array:
    """An edge is credited with its part in both of its forms."""
    parts = np.zeros(views[0].shape)
    for member in blend.members.values():
        step = winsorised(views[member.view][:, member.inputs])
        if member.layer is None:
            gradient = direction @ member.beta.T
        else:
            step = step * member.gains
            gradient = _through(member.layer, member.beta, np.zeros(step.shape[1]), step, direction)
        parts[:, member.inputs] += step * gradient
    return parts
