"""Steps 2 and 3 of a round: prune inputs and hidden nodes while accuracy does not fall."""

from collections.abc import Callable

import numpy as np

from elmscreen import kernels
from elmscreen.arrays import Array
from elmscreen.elm.layer import HiddenLayer, aligned
from elmscreen.elm.network import Network

# The correct subjects with the smallest margins are watched too: this many, and one more for
# every four wrong ones, since a network that errs often also has many close calls.
_CLOSEST = 12


class Pruner:
    """One network being pruned. The output weights are never refitted.

    It keeps ``z = X W + b``, from which removing an input subtracts an outer product. Inputs are
    tried a block at a time on the subjects who could flip, and each block is then verified on
    everyone. With a ``block_size`` of 1 the decisions are those of one-by-one pruning. The given
    ``z`` is overwritten.
    """

    def __init__(
        self,
        X: Array,
        y: Array,
        worth: Array,
        network: Network,
        z: Array,
        *,
        order: Array,
        block_size: int,
    ) -> None:
        self._columns, self._y, self._worth, self._block_size = X.T.copy(), y, worth, block_size
        self.inputs = order
        """The surviving inputs, in the order in which they are tried."""
        self.trials: list[tuple[int, int]] = []
        """For each input sweep, how many inputs were tried and on how many nodes."""
        self._direct, self._linear = network.direct, X @ network.direct
        self._set_nodes(network.layer, z, network.beta.T)

    def _set_nodes(self, layer: HiddenLayer, z: Array, beta: Array) -> None:
        self.layer = layer
        self.beta = np.ascontiguousarray(beta, np.float32)
        """(outputs, nodes)"""
        self._z, self._spare = z, aligned((2, *z.shape))
        self.margins = self._add(self.inputs[:0], np.arange(len(z)), 1)

    def _values(self, inputs: Array, rows: Array) -> Array:
        return self._columns[inputs].take(rows, 1).T.copy()

    def _keys(self, inputs: Array) -> tuple[Array, Array, float]:
        return self.layer.input_keys[inputs], self.layer.node_keys, self.layer.half_width

    def _add(self, inputs: Array, rows: Array, sign: int) -> Array:
        """Take inputs out of, or put them back into, some subjects' ``z``. Returns the margins."""
        x, keys = sign * self._values(inputs, rows), self._keys(inputs)
        self._linear[rows] = linear = self._linear[rows] + x @ self._direct[inputs]
        margins: Array = kernels.add_inputs(self._z, rows, x, *keys, self.beta, self._y, linear)
        return margins

    def prune(self, pulse: Callable[[], None]) -> None:
        while True:
            while self._sweep_inputs(pulse):
                pass
            if not self._sweep_nodes():
                return

    def _sweep_inputs(self, pulse: Callable[[], None]) -> bool:
        self.trials.append((self.inputs.size, self.beta.shape[1]))
        removed = np.zeros(self.inputs.size, bool)
        for start in range(0, self.inputs.size, self._block_size):
            pulse()
            block = slice(start, start + self._block_size)
            removed[block] = self._try_block(self.inputs[block])
        self.inputs = self.inputs[~removed]
        return bool(removed.any())

    def _try_block(self, inputs: Array) -> Array:
        n_wrong = np.count_nonzero(self.margins <= 0)
        order, n_watched = np.argsort(self.margins), n_wrong + n_wrong // 4 + _CLOSEST
        watched, others = order[:n_watched], order[n_watched:]
        while True:
            z, spare = self._spare[:, : watched.size]
            self._z.take(watched, 0, z, "clip")
            seen, y, worth = self.margins[watched], self._y[watched], self._worth[watched]
            x, keys, linear = (
                self._values(inputs, watched),
                self._keys(inputs),
                self._linear[watched],
            )
            removed: Array = kernels.try_inputs(
                z, x, *keys, self.beta, y, worth, self._direct[inputs], linear, seen, spare
            )
            if not removed.any():
                return removed
            margins = self._add(inputs[removed], others, -1)
            if not (flipped := margins <= 0).any():
                # The watched keep the very numbers on which the decisions were made.
                self._z[watched], self._linear[watched] = z, linear
                self.margins[watched], self.margins[others] = seen, margins
                return removed
            self._add(inputs[removed], others, 1)
            watched, others = np.concatenate([watched, others[flipped]]), others[~flipped]

    def _sweep_nodes(self) -> bool:
        removed: Array = kernels.try_nodes(self._z, self.beta, self._y, self._worth, self._linear)
        if removed.all():  # With no node the outputs are 0, and only rounding made them look right.
            removed[-1] = False
        if not removed.any():
            return False
        kept = np.flatnonzero(~removed)
        self._set_nodes(self.layer.keep_nodes(kept), self._z.take(kept, axis=1), self.beta[:, kept])
        return True
