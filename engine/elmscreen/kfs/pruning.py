"""Sweeps on the CPU."""

from collections.abc import Callable, Sequence

import numpy as np

from elmscreen import kernels
from elmscreen.arrays import Array
from elmscreen.elm.layer import HiddenLayer, aligned
from elmscreen.kfs.sweeps import Task

# A margin wanders as inputs go. Subjects are watched if within this many standard deviations of
# that walk from 0: with fewer, more blocks must be redone than is saved.
_WATCHED_WITHIN = 1.6
_CLOSEST = 4
# So many standard deviations of a single step are taken as its reach.
_REACH = 5.0
_TRIED_FOR_EACH_REMOVED = 4


class _Pruner:
    """Keeps ``z = X W + b``, from which removing an input subtracts an outer product.

    Inputs are tried a block at a time on the subjects who could flip, and each block is then
    verified on everyone. A sweep ends with nothing removed only after every wrong subject has
    been tried for making up for each loss.
    """

    def __init__(self, task: Task) -> None:
        self._columns, self._y, self._worth = task.X.T.copy(), task.y, task.worth
        self._block_size, self._direct = task.block_size, task.network.direct
        self._linear = (
            task.X @ self._direct
            if self._direct.any()
            else np.zeros((len(task.y), self._direct.shape[1]))
        )
        self._move = 0.0
        """Of a margin for each unit of input, in the last block."""
        self._share_removed = 1.0
        self.inputs, self.nodes = task.order, np.arange(task.z.shape[1])
        self._set_nodes(task.network.layer, task.z, task.network.beta.T)

    def _set_nodes(self, layer: HiddenLayer, z: Array, beta: Array) -> None:
        self._layer, self._z, self._beta = layer, z, np.ascontiguousarray(beta, np.float32)
        self._spare = aligned((2, *z.shape))
        self.margins = self._add(self.inputs[:0], np.arange(len(z)), 1)

    def _values(self, inputs: Array, rows: Array) -> Array:
        values: Array = kernels.gather(self._columns, inputs, rows)
        return values

    def _keys(self, inputs: Array) -> tuple[Array, Array, float]:
        return self._layer.input_keys[inputs], self._layer.node_keys, self._layer.half_width

    def _add(self, inputs: Array, rows: Array, sign: int) -> Array:
        """Take inputs out of, or put them back into, some subjects' ``z``. Returns the margins."""
        x, keys = sign * self._values(inputs, rows), self._keys(inputs)
        self._linear[rows] = linear = self._linear[rows] + x @ self._direct[inputs]
        margins: Array = kernels.add_inputs(self._z, rows, x, *keys, self._beta, self._y, linear)
        return margins

    def sweep_inputs(self, pulse: Callable[[], None]) -> None:
        one_by_one = self._block_size == 1
        if (
            not self._sweep(pulse, thorough=one_by_one)
            and not one_by_one
            and (self.margins <= 0).any()
        ):
            self._sweep(pulse, thorough=True)

    def _sweep(self, pulse: Callable[[], None], *, thorough: bool) -> bool:
        removed, n_tried = np.zeros(self.inputs.size, bool), 0
        while n_tried < self.inputs.size:
            pulse()
            # The very first block is short, and only measures how margins move.
            size = _TRIED_FOR_EACH_REMOVED * (self._block_size if self._move else 1)
            block = self._try_block(
                self.inputs[n_tried : n_tried + size], thorough or not self._move
            )
            removed[n_tried : n_tried + block.size] = block
            n_tried += block.size
        self.inputs = self.inputs[~removed]
        return bool(removed.any())

    def _to_watch(self, inputs: Array, thorough: bool) -> Array:
        n_steps = min(self._block_size, max(8, self._share_removed * inputs.size))
        step = self._move * np.sqrt(np.square(self._columns[inputs[:32]]).mean(axis=0))
        distance, wrong = np.abs(self.margins), self.margins <= 0
        watch: Array = distance < _WATCHED_WITHIN * n_steps**0.5 * step
        watch |= wrong & (thorough | (distance < _REACH * step))
        watch[np.argsort(distance)[:_CLOSEST]] = True
        return watch

    def _try_block(self, inputs: Array, thorough: bool) -> Array:
        watch, reach = self._to_watch(inputs, thorough), 1e300 if thorough else _REACH * self._move
        while True:
            watched, others = np.flatnonzero(watch), np.flatnonzero(~watch)
            z, spare = self._spare[:, : watched.size]
            self._z.take(watched, 0, z, "clip")
            seen, linear = self.margins[watched], self._linear[watched]
            network = (
                *self._keys(inputs),
                self._beta,
                self._y[watched],
                self._worth[watched],
                self._direct[inputs],
            )
            removed: Array
            removed, self._move = kernels.try_inputs(
                z,
                self._values(inputs, watched),
                *network,
                linear,
                seen,
                spare,
                self._block_size,
                reach,
            )
            self._share_removed = np.count_nonzero(removed) / removed.size
            if not (gone := inputs[: removed.size][removed]).size:
                return removed
            margins = self._add(gone, others, -1)
            if not (flipped := (margins <= 0) & (self.margins[others] > 0)).any():
                # The watched keep the very numbers on which the decisions were made.
                self._z[watched], self._linear[watched] = z, linear
                self.margins[watched], self.margins[others] = seen, margins
                return removed
            self._add(gone, others, 1)
            watch[others[flipped]] = True

    def sweep_nodes(self) -> None:
        removed: Array = kernels.try_nodes(self._z, self._beta, self._y, self._worth, self._linear)
        if removed.all():  # With no node the outputs are 0, and only rounding made them look right.
            removed[-1] = False
        if removed.any():
            kept = np.flatnonzero(~removed)
            self.nodes = self.nodes[kept]
            self._set_nodes(
                self._layer.keep_nodes(kept), self._z.take(kept, axis=1), self._beta[:, kept]
            )


class CpuSweeps:
    def __init__(self, tasks: Sequence[Task]) -> None:
        self._pruners = [_Pruner(task) for task in tasks]

    def sweep_inputs(self, which: list[int], pulse: Callable[[], None]) -> None:
        for index in which:
            self._pruners[index].sweep_inputs(pulse)

    def sweep_nodes(self, which: list[int]) -> None:
        for index in which:
            self._pruners[index].sweep_nodes()

    def sizes(self, index: int) -> tuple[int, int]:
        return self._pruners[index].inputs.size, self._pruners[index].nodes.size

    def survivors(self, index: int) -> tuple[Array, Array]:
        return self._pruners[index].inputs, self._pruners[index].nodes

    def correct(self, index: int) -> Array:
        return self._pruners[index].margins > 0
