"""Sweeps on the CPU."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.kernels.products import MOST_INPUTS, round_inputs
from elmscreen.compute.kernels.trials import (
    Features,
    Net,
    Tried,
    fill_margins,
    shift,
    try_inputs,
    try_nodes,
)
from elmscreen.methods.kfs.sweeps import Task

# A forecast is trusted to within so many standard errors: with fewer, little time is saved and
# blocks often depart from one-by-one pruning.
_TRUSTED_WITHIN = 5.0
_UNKNOWN = 1e100
_TRIED_FOR_EACH_REMOVED = 4


class _Pruner:
    """Keeps ``z = X W + b``, from which removing an input subtracts an outer product.

    Inputs are tried a block at a time on the subjects who could flip, and each block is then
    verified on everyone. Pruning ends only after a *thorough* sweep, which takes no forecast's word
    that a wrong subject cannot make up for a loss.
    """

    def __init__(self, task: Task, heartbeat: Callable[[], None]) -> None:
        (whole, units), network = round_inputs(task.X), task.network
        layer, direct = network.layer, np.ascontiguousarray(network.direct, float)
        self._features = Features(whole.T.copy(), units, layer.input_keys, direct)
        self._block_size, self._heartbeat = min(task.block_size, MOST_INPUTS), heartbeat
        self.inputs, self.nodes = task.order, np.arange(task.z.shape[1])
        linear = np.zeros((direct.shape[1], len(task.y)))
        if direct.any():
            linear += direct.T @ self._features.whole[: len(direct)] * units
        beta = np.ascontiguousarray(network.beta.T, np.float32)
        self._start(
            Net(task.z, linear, beta, layer.node_keys, layer.step, task.y, task.sample_weight)
        )

    def _start(self, net: Net) -> None:
        self._net, self._levels = net, np.empty((self._block_size, net.z.shape[1]), np.int8)
        self._outputs = self._put_back(self.inputs[:0])
        self._error = _UNKNOWN
        """Of a forecast margin, for each unit of input."""

    def _put_back(self, inputs: Array) -> Array:
        return shift(self._net, self._features, inputs, 1, np.zeros(len(self._net.z), np.int64))

    def _margins(self, outputs: Array) -> Array:
        fill_margins(outputs, self._net.y, margins := np.empty(outputs.shape[1]))
        return margins

    @property
    def correct(self) -> Array:
        return self._margins(self._outputs) > 0

    def sweep_inputs(self, *, thorough: bool = False) -> None:
        kept, first = np.ones(len(self._features.keys), bool), 0
        while first < self.inputs.size:
            self._heartbeat()
            block = self.inputs[first : first + _TRIED_FOR_EACH_REMOVED * self._block_size]
            if self._error == _UNKNOWN:  # One input that is not all zeros is enough to measure it.
                moves = self._features.whole[block].any(axis=1)
                block = block[: moves.argmax() + 1] if moves.any() else block
            tried = self._try_block(block, thorough)
            kept[tried.gone], first = False, first + tried.n_tried
        self.inputs = self.inputs[kept[self.inputs]]

    def _try_block(self, inputs: Array, thorough: bool) -> Tried:
        net, features = self._net, self._features
        watched = ~self.correct if thorough or self._block_size == 1 else np.zeros(len(net.z), bool)
        while True:
            reach, outputs = _TRUSTED_WITHIN * self._error, self._outputs
            tried = try_inputs(net, features, inputs, outputs, watched, reach, self._levels)
            if tried.gone.size:
                verified = shift(net, features, tried.gone, -1, tried.n_applied)
                # Those computed exactly keep the very numbers on which the decisions were made.
                outputs = np.where(tried.unchecked > 0, verified, tried.outputs)
            margins = self._margins(outputs)
            misses = margins - self._margins(tried.outputs)
            if checked := tried.checked + tried.unchecked.sum():
                self._error = math.sqrt((tried.misses + misses @ misses) / checked)
            if not (lost := tried.correct & (margins <= 0)).any():
                self._outputs = outputs
                return tried
            self._put_back(tried.gone)
            watched |= lost

    def sweep_nodes(self) -> None:
        net = self._net
        removed: Array = try_nodes(net)
        if removed.all():  # With no node the outputs are 0, and only rounding made them look right.
            removed[-1] = False
        if removed.any():
            kept = np.flatnonzero(~removed)
            self.nodes = self.nodes[kept]
            z, beta = net.z.take(kept, axis=1), net.beta.take(kept, axis=1)
            self._start(net._replace(z=z, beta=beta, node_keys=net.node_keys[kept]))
        elif self._block_size > 1 and not self.correct.all():
            self.sweep_inputs(thorough=True)


class CpuSweeps:
    def __init__(self, tasks: Sequence[Task], heartbeat: Callable[[], None]) -> None:
        self._pruners = [_Pruner(task, heartbeat) for task in tasks]

    def sweep_inputs(self, which: list[int]) -> None:
        for index in which:
            self._pruners[index].sweep_inputs()

    def sweep_nodes(self, which: list[int]) -> None:
        for index in which:
            self._pruners[index].sweep_nodes()

    def sizes(self, index: int) -> tuple[int, int]:
        return self._pruners[index].inputs.size, self._pruners[index].nodes.size

    def survivors(self, index: int) -> tuple[Array, Array]:
        return self._pruners[index].inputs, self._pruners[index].nodes

    def correct(self, index: int) -> Array:
        return self._pruners[index].correct
