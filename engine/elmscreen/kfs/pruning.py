"""Steps 2 and 3 of a round: prune inputs and hidden nodes while accuracy does not fall."""

from collections.abc import Callable

import numpy as np

from elmscreen import kernels
from elmscreen.arrays import Array
from elmscreen.elm.layer import HiddenLayer, activations

# The correct subjects with the smallest margins are watched too: this many, and one more for
# every four wrong ones, since a network that errs often also has many close calls.
_CLOSEST = 12
_NODES_AT_ONCE = 2048


class Pruner:
    """One network being pruned. The output weights are never refitted.

    It keeps ``z = X W + b``, from which removing an input subtracts an outer product. Inputs are
    tried a block at a time on the subjects who could flip, and each block is then verified on
    everyone. With a ``block_size`` of 1 the decisions are those of one-by-one pruning.
    """

    def __init__(
        self,
        X: Array,
        y: Array,
        worth: Array,
        layer: HiddenLayer,
        z: Array,
        beta: Array,
        *,
        order: Array,
        block_size: int,
    ) -> None:
        self._X, self._y, self._worth, self._block_size = X, y, worth, block_size
        self.inputs = order
        """The surviving inputs, in the order in which they are tried."""
        self.trials: list[tuple[int, int]] = []
        """For each input sweep, how many inputs were tried and on how many nodes."""
        self._set_nodes(layer, z.copy(), beta.T)

    def _set_nodes(self, layer: HiddenLayer, z: Array, beta: Array) -> None:
        self.layer = layer
        self.beta = np.ascontiguousarray(beta, np.float32)
        """(outputs, nodes)"""
        self._z, self._spare, self._change = z, np.empty_like(z), np.zeros_like(z)
        self._weights = np.empty((self._block_size, z.shape[1]), np.float32)
        self.margins = kernels.margins_after(z, self._change, self.beta, self._y, self._spare)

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
        x, w = self._X[:, inputs], self.layer.weights(inputs, self._weights)
        n_wrong = np.count_nonzero(self.margins <= 0)
        watched = np.argsort(self.margins)[: n_wrong + n_wrong // 4 + _CLOSEST]
        while True:
            z, seen = self._z[watched], self.margins[watched]
            removed: Array = kernels.try_inputs(
                z,
                np.ascontiguousarray(x[watched]),
                w,
                self.beta,
                self._y[watched],
                self._worth[watched],
                seen,
                self._spare[: watched.size],
            )
            if not removed.any():
                return removed
            if (
                4 * removed.sum() > 3 * removed.size
            ):  # Multiplying by 0 is then cheaper than copying.
                np.matmul(x * removed, w, out=self._change)
            else:
                np.dot(x[:, removed], w[removed], out=self._change)
            margins = kernels.margins_after(self._z, self._change, self.beta, self._y, self._spare)
            # The watched keep the very numbers on which the decisions were made.
            self._spare[watched], margins[watched] = z, seen
            flipped = margins <= 0
            flipped[watched] = False
            if not flipped.any():
                self._z, self._spare, self.margins = self._spare, self._z, margins
                return removed
            watched = np.concatenate([watched, np.flatnonzero(flipped)])

    def _sweep_nodes(self) -> bool:
        tiles = [slice(h, h + _NODES_AT_ONCE) for h in range(0, self._z.shape[1], _NODES_AT_ONCE)]
        hidden = activations(self._z, np.float32)
        outputs = np.sum([self.beta[:, t].astype(float) @ hidden[:, t].T for t in tiles], axis=0)
        removed = np.concatenate(
            [
                kernels.try_nodes(
                    hidden[:, tile].T.copy(),
                    self.beta[:, tile].copy(),
                    self._y,
                    self._worth,
                    outputs,
                )
                for tile in tiles
            ]
        )
        if removed.all():  # With no node the outputs are 0, and only rounding made them look right.
            removed[-1] = False
        if not removed.any():
            return False
        kept = np.flatnonzero(~removed)
        self._set_nodes(self.layer.keep_nodes(kept), self._z.take(kept, axis=1), self.beta[:, kept])
        return True
