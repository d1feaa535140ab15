"""Sweeps on the CPU."""

from collections.abc import Callable, Sequence

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.kernels import sweeps
from elmscreen.compute.kernels.products import MOST_INPUTS, round_inputs
from elmscreen.compute.kernels.trials import Features, Net, fill_margins
from elmscreen.methods.kfs.sweeps import Task

# A forecast is trusted to within so many standard errors: with fewer, little time is saved and
# blocks often depart from one-by-one pruning.
_TRUSTED_WITHIN = 5.0


class _Pruner:
    """Pruning ends only after a thorough sweep."""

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
        self._outputs = sweeps.outputs_of(tuple(net), tuple(self._features))
        self._error = sweeps.UNKNOWN

    @property
    def correct(self) -> Array:
        fill_margins(self._outputs, self._net.y, margins := np.empty(self._net.y.size))
        return margins > 0

    def sweep_inputs(self, *, thorough: bool = False) -> None:
        kept, first = np.ones(len(self._features.keys), bool), 0
        while first < self.inputs.size:
            self._heartbeat()
            first, self._outputs, self._error = sweeps.sweep_inputs(
                tuple(self._net),
                tuple(self._features),
                self.inputs,
                first,
                self._outputs,
                self._error,
                float(_TRUSTED_WITHIN),
                thorough or self._block_size == 1,
                self._levels,
                kept,
            )
        self.inputs = self.inputs[kept[self.inputs]]

    def sweep_nodes(self) -> None:
        kept, z, beta = sweeps.sweep_nodes(tuple(self._net))
        if kept.size < self.nodes.size:
            self.nodes = self.nodes[kept]
            self._start(self._net._replace(z=z, beta=beta, node_keys=self._net.node_keys[kept]))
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
