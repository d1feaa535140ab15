"""The random hidden layer."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from elmscreen import kernels
from elmscreen.arrays import Array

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

    @property
    def link_gain(self) -> float:
        """Of direct links: the inputs then weigh as much as the nodes' own linear response."""
        return float(self.half_width * (self.bias.size / 3) ** 0.5 / 4)

    def weights(self) -> Array:
        """(inputs, nodes)"""
        weights = np.empty((self.input_keys.size, self.node_keys.size), np.float32)
        kernels.draw_weights(self.input_keys, self.node_keys, self.half_width, weights)
        return weights

    def project(self, X: Array) -> Array:
        """``X W + b`` as (subjects, nodes) in float32."""
        z = aligned((len(X), self.bias.size))
        X = np.ascontiguousarray(X, np.float32)
        kernels.project(X, self.input_keys, self.node_keys, self.half_width, self.bias, z)
        return z

    def transform(self, X: Array) -> Array:
        """The nodes' activations, (subjects, nodes) in float64."""
        if X.shape[1] <= _FLOAT64_UP_TO_INPUTS:
            return activations(X.astype(float) @ self.weights() + self.bias)
        return activations(self.project(X))


def aligned(shape: tuple[int, ...]) -> Array:
    """An empty float32 array that starts on a cache line."""
    size = math.prod(shape)
    spare = np.empty(size + 16, np.float32)
    skip = -spare.ctypes.data // 4 % 16
    return spare[skip : skip + size].reshape(shape)


def activations(z: Array) -> Array:
    hidden = np.empty(z.shape)
    kernels.activate(z, hidden)
    return hidden
