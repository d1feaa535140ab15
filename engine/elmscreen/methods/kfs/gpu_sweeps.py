"""Sweeps of a batch of networks on a GPU. Between sweeps only their sizes come back."""

import struct
from collections.abc import Callable, Sequence

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.devices import fetch
from elmscreen.compute.gpu.runtime import address, empty, launch, multiprocessors, upload
from elmscreen.methods.kfs.sweeps import Task

# As in kernels.cu.
_STRIP, _BLOCK, _TEAM_BYTES = 512, 64, 384
_STRIPS_FOR_A_BLOCK = 4
_BLOCKS_FOR_A_MULTIPROCESSOR = 4
"""Twice what fits: the rest join the slower networks when the quicker have ended."""


class _Net:
    """The arrays behind the kernels' ``struct Net``."""

    def __init__(self, task: Task) -> None:
        network, layer = task.network, task.network.layer
        (n, width), n_outputs = task.z.shape, network.beta.shape[1]
        direct = upload(network.direct.astype(float))
        z, linear = empty((3, n, width), np.float32), empty((3, n, n_outputs), float)
        z[0], linear[0] = task.z, task.X @ direct
        self.inputs, self.nodes = (
            upload(places.astype(np.int32)) for places in (task.order, np.arange(width))
        )
        self.margins, self.current = empty((3, n), float), upload(np.zeros(n, np.int32))
        self._arrays = [
            task.X.T.astype(np.float32, order="C"),
            upload(task.y.astype(np.int64)),
            upload(task.sample_weight.astype(float)),
            direct,
            upload(layer.input_keys),
            upload(layer.node_keys),
            upload(network.beta.T.astype(np.float32)),
            z,
            linear,
            self.margins,
            empty((n, n_outputs, -(-width // _STRIP)), np.float32),
            empty((n, n_outputs, 2), float),
            empty(n, float),
            empty(_BLOCK, np.int32),
            self.inputs,
            self.nodes,
            empty(width, np.int32),
            upload(np.zeros(n, np.int32)),
            self.current,
            empty(n, np.int32),
            empty(n, np.int32),
        ]
        [scale] = struct.unpack("q", struct.pack("d", layer.step))
        sizes = n, n_outputs, width, task.block_size, scale, task.order.size, width
        self.fields = [*map(address, self._arrays), *sizes]


class GpuSweeps:
    def __init__(self, tasks: Sequence[Task], heartbeat: Callable[[], None]) -> None:
        self._heartbeat = heartbeat
        self._nets = [_Net(task) for task in tasks]
        self._table = np.array([net.fields for net in self._nets], np.int64)
        self._in_teams("measure", list(range(len(tasks))))

    def _launch(self, kernel: str, which: list[int], n_blocks: int, *arguments: object) -> None:
        table = upload(self._table[which])
        launch(kernel, n_blocks, table, *arguments)
        self._table[which] = fetch(table)

    def _in_teams(self, kernel: str, which: list[int]) -> None:
        """Few wide networks are spread over the card; many or narrow ones get a block each."""
        n_nets, n_nodes = len(which), int(self._table[which, -1].max())
        share = _BLOCKS_FOR_A_MULTIPROCESSOR * multiprocessors() // n_nets
        size = max(1, min(share, -(-n_nodes // (_STRIP * _STRIPS_FOR_A_BLOCK))))
        teams = upload(np.zeros((n_nets, _TEAM_BYTES), np.uint8))
        self._launch(kernel, which, n_nets * size, teams, np.int32(n_nets))

    def sweep_inputs(self, which: list[int]) -> None:
        self._heartbeat()
        self._in_teams("sweep_inputs", which)

    def sweep_nodes(self, which: list[int]) -> None:
        before = list(map(self.sizes, which))
        self._launch("sweep_nodes", which, len(which))
        if changed := [n for n, sizes in zip(which, before, strict=True) if self.sizes(n) != sizes]:
            self._in_teams("measure", changed)

    def sizes(self, index: int) -> tuple[int, int]:
        return int(self._table[index, -2]), int(self._table[index, -1])

    def survivors(self, index: int) -> tuple[Array, Array]:
        net, (n_inputs, n_nodes) = self._nets[index], self.sizes(index)
        return fetch(net.inputs[:n_inputs]), fetch(net.nodes[:n_nodes])

    def correct(self, index: int) -> Array:
        current = fetch(self._nets[index].current)
        correct: Array = fetch(self._nets[index].margins)[current, np.arange(current.size)] > 0
        return correct
