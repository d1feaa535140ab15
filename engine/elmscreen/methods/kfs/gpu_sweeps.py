"""Sweeps of a batch of networks on a GPU. Between sweeps only their sizes come back."""

import struct
from collections.abc import Callable, Sequence

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.devices import fetch
from elmscreen.compute.gpu.runtime import address, empty, launch, upload
from elmscreen.methods.kfs.sweeps import Task

_LANES = 32
_WIDE = 8192
THREADS = (256, 1024)
"""For narrow and for wide networks. Several small blocks fit on one multiprocessor."""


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
            empty((n, n_outputs, _LANES), float),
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
        self._n_threads = THREADS[tasks[0].z.shape[1] >= _WIDE]
        self._launch("start", list(range(len(tasks))))

    def _launch(self, kernel: str, which: list[int]) -> None:
        table = upload(self._table[which])
        launch(kernel, len(which), self._n_threads, table)
        self._table[which] = fetch(table)

    def sweep_inputs(self, which: list[int]) -> None:
        self._heartbeat()
        self._launch("sweep_inputs", which)

    def sweep_nodes(self, which: list[int]) -> None:
        self._launch("sweep_nodes", which)

    def sizes(self, index: int) -> tuple[int, int]:
        return int(self._table[index, -2]), int(self._table[index, -1])

    def survivors(self, index: int) -> tuple[Array, Array]:
        net, (n_inputs, n_nodes) = self._nets[index], self.sizes(index)
        return fetch(net.inputs[:n_inputs]), fetch(net.nodes[:n_nodes])

    def correct(self, index: int) -> Array:
        current = fetch(self._nets[index].current)
        correct: Array = fetch(self._nets[index].margins)[current, np.arange(current.size)] > 0
        return correct
