"""Sweeps of one network on the CPU. trials.py explains the terms.

It keeps ``z = X W + b``, from which removing an input subtracts an outer product. Inputs are tried
a block at a time on the subjects who could flip, and each block is then verified on everyone.

From Python, a `Net` and its `Features` come as plain tuples, whose types numba finds much sooner.
"""

from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.kernels import kernel
from elmscreen.compute.kernels.trials import (
    Features,
    Net,
    fill_margins,
    shift,
    try_inputs,
    try_nodes,
)

type Fields = tuple[Any, ...]

UNKNOWN = 1e100
"""The error of a forecast margin, for each unit of input, until one has been checked."""
_TRIED_FOR_EACH_REMOVED = 4
_CELLS_IN_ONE_CALL = 10**7


@kernel
def _put_back(net: Net, features: Features, inputs: Array) -> Array:
    outputs: Array = shift(net, features, inputs, np.int64(1), np.zeros(len(net.z), np.int64))
    return outputs


@kernel
def outputs_of(net: Fields, features: Fields) -> Array:
    return _put_back(Net(*net), Features(*features), np.empty(0, np.int64))


@kernel
def _try_block(
    net: Net,
    features: Features,
    inputs: Array,
    outputs: Array,
    error: float,
    trusted_within: float,
    watched: Array,
    levels: Array,
) -> tuple[Array, int, Array, float]:
    """Which inputs went and how many were tried; then the new outputs and error."""
    n = len(net.z)
    margins, forecasts = np.empty(n), np.empty(n)
    while True:
        tried = try_inputs(net, features, inputs, outputs, watched, trusted_within * error, levels)
        verified = outputs
        if tried.gone.size:
            verified = shift(net, features, tried.gone, np.int64(-1), tried.n_applied)
            # Those computed exactly keep the very numbers on which the decisions were made.
            for k in range(len(outputs)):
                for i in range(n):
                    verified[k, i] = verified[k, i] if tried.unchecked[i] else tried.outputs[k, i]
        fill_margins(verified, net.y, margins)
        fill_margins(tried.outputs, net.y, forecasts)
        misses, checked, stands = tried.misses, tried.checked, True
        for i in range(n):
            misses += (margins[i] - forecasts[i]) ** 2
            checked += tried.unchecked[i]
            if tried.correct[i] and margins[i] <= 0:
                watched[i], stands = True, False
        if checked:
            error = np.sqrt(misses / checked)
        if stands:
            return tried.gone, tried.n_tried, verified, error
        _put_back(net, features, tried.gone)


@kernel
def sweep_inputs(
    of_net: Fields,
    of_features: Fields,
    inputs: Array,
    first: int,
    outputs: Array,
    error: float,
    trusted_within: float,
    thorough: bool,
    levels: Array,
    kept: Array,
) -> tuple[int, Array, float]:
    """From ``first`` on, for some milliseconds. Returns where to go on, the outputs and the error.

    A ``thorough`` sweep takes no forecast's word that a wrong subject cannot make up for a loss.
    """
    net, features = Net(*of_net), Features(*of_features)
    margins, watched, n_cells = np.empty(len(net.z)), np.empty(len(net.z), np.bool_), 0
    while first < inputs.size and n_cells < _CELLS_IN_ONE_CALL:
        end = min(first + _TRIED_FOR_EACH_REMOVED * len(levels), inputs.size)
        # One input that is not all zeros is enough to measure the error.
        for place in range(first, end if error == UNKNOWN else first):
            if features.whole[inputs[place]].any():
                end = place + 1
                break
        fill_margins(outputs, net.y, margins)
        for i in range(margins.size):
            watched[i] = thorough and margins[i] <= 0
        gone, n_tried, outputs, error = _try_block(
            net, features, inputs[first:end], outputs, error, trusted_within, watched, levels
        )
        for j in gone:
            kept[j] = False
        first, n_cells = first + n_tried, n_cells + net.z.size
    return first, outputs, error


@kernel
def _columns(values: Array, kept: Array) -> Array:
    taken = np.empty((len(values), kept.size), values.dtype)
    for i in range(len(values)):
        row = values[i]
        for h in range(kept.size):
            taken[i, h] = row[np.uint64(kept[h])]
    return taken


@kernel
def sweep_nodes(of_net: Fields) -> tuple[Array, Array, Array]:
    """The places of the nodes that stay, and their ``z`` and ``beta``."""
    net = Net(*of_net)
    removed = try_nodes(net)
    if removed.all():  # With no node the outputs are 0, and only rounding made them look right.
        removed[-1] = False
    kept = np.nonzero(~removed)[0]
    if kept.size == removed.size:
        return kept, net.z, net.beta
    return kept, _columns(net.z, kept), _columns(net.beta, kept)
