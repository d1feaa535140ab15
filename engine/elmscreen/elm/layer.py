"""The random hidden layer."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from elmscreen import kernels
from elmscreen.arrays import Array

# Weights are drawn a tile at a time, so memory does not grow with inputs x nodes.
_TILE_INPUTS = 512
_TILE_NODES = 4096
# On so few inputs the nodes are nearly collinear and the readout amplifies rounding.
_FLOAT64_UP_TO_INPUTS = 32


@dataclass(frozen=True)
class HiddenLayer:
    """Sigmoid nodes with weights U(-half_width, half_width) and biases U(0, 1).

    No weight is stored: each is computed from the keys of its input and its node, so any part
    of the layer can be had in any order, and dropping a node drops one key.
    """

    input_keys: Array
    node_keys: Array
    bias: Array
    half_width: float

    @classmethod
    def draw(
        cls, n_inputs: int, n_nodes: int, spread: float | None, rng: np.random.Generator
    ) -> Self:
        """Weights have standard deviation ``spread / sqrt(n_inputs)``; None gives U(-1, 1)."""
        keys = rng.choice(2**32, n_inputs + n_nodes, replace=False).astype(np.uint32)
        half_width = 1.0 if spread is None else spread * (3 / n_inputs) ** 0.5
        return cls(keys[:n_inputs], keys[n_inputs:], rng.random(n_nodes, np.float32), half_width)

    def keep_inputs(self, inputs: Array) -> Self:
        return replace(self, input_keys=self.input_keys[inputs])

    def keep_nodes(self, nodes: Array | slice) -> Self:
        return replace(self, node_keys=self.node_keys[nodes], bias=self.bias[nodes])

    def weights(self, inputs: Array | slice = slice(None), out: Array | None = None) -> Array:
        """The (inputs, nodes) weights, written to the first rows of ``out`` if that is given."""
        keys = self.input_keys[inputs]
        if out is None:
            out = np.empty((keys.size, self.node_keys.size), np.float32)
        kernels.draw_weights(keys, self.node_keys, self.half_width, out)
        return out[: keys.size]

    def project(self, X: Array) -> Array:
        """``X W + b`` as (subjects, nodes), in the precision of ``X``."""
        z = np.empty((len(X), self.bias.size), X.dtype)
        for first_node in range(0, self.bias.size, _TILE_NODES):
            nodes = slice(first_node, first_node + _TILE_NODES)
            tile = self.keep_nodes(nodes)
            buffer = np.empty((min(_TILE_INPUTS, X.shape[1]), tile.bias.size), np.float32)
            z[:, nodes] = tile.bias
            for first_input in range(0, X.shape[1], _TILE_INPUTS):
                inputs = slice(first_input, first_input + _TILE_INPUTS)
                z[:, nodes] += X[:, inputs] @ tile.weights(inputs, buffer)
        return z

    def transform(self, X: Array) -> Array:
        """The nodes' activations, (subjects, nodes) in float64."""
        precision = np.float64 if X.shape[1] <= _FLOAT64_UP_TO_INPUTS else np.float32
        return activations(self.project(X.astype(precision, copy=False)))


def activations(z: Array, dtype: type = np.float64) -> Array:
    hidden: Array = np.empty(z.shape, dtype)
    kernels.activate(z, hidden)
    return hidden
