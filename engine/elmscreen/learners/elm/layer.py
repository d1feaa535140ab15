"""The random hidden layer."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.devices import beside, on_gpu, product
from elmscreen.compute.gpu import layer as gpu_layer
from elmscreen.compute.kernels import sigmoids
from elmscreen.compute.kernels.products import aligned, project, round_inputs
from elmscreen.compute.kernels.weights import LEVELS, draw_weights
from elmscreen.compute.reproducibility import in_parts, thread_count

# On so few inputs the nodes are nearly collinear and the readout amplifies rounding.
_FLOAT64_UP_TO_INPUTS = 32
# So many subjects share the drawing of a weight, and their sums stay in the cache.
_ROWS = 384
_PANEL_NODES, _PANEL_WEIGHTS = 2048, 2**21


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
    coarse: bool = False
    """Weights take 128 evenly spaced values, which is what makes `project` fast."""

    @classmethod
    def draw(
        cls,
        n_inputs: int,
        n_nodes: int,
        spread: float | None,
        rng: np.random.Generator,
        *,
        coarse: bool = True,
    ) -> Self:
        """Weights have standard deviation ``spread / sqrt(n_inputs)``; None gives U(-1, 1)."""
        keys = rng.choice(2**32, n_inputs + n_nodes, replace=False).astype(np.uint32)
        half_width = 1.0 if spread is None else spread * (3 / n_inputs) ** 0.5
        bias = rng.random(n_nodes, np.float32)
        return cls(keys[:n_inputs], keys[n_inputs:], bias, half_width, coarse)

    def keep_inputs(self, inputs: Array) -> Self:
        return replace(self, input_keys=self.input_keys[inputs])

    def keep_nodes(self, nodes: Array | slice) -> Self:
        return replace(self, node_keys=self.node_keys[nodes], bias=self.bias[nodes])

    @property
    def link_gain(self) -> float:
        """Of direct links: the inputs then weigh as much as the nodes' own linear response."""
        return float(self.half_width * (self.bias.size / 3) ** 0.5 / 4)

    @property
    def step(self) -> float:
        """A weight is a whole number of these."""
        return self.half_width / (LEVELS if self.coarse else 2**31)

    def weights(self) -> Array:
        """(inputs, nodes)"""
        weights: Array = draw_weights(self.input_keys, self.node_keys, self.step, self.coarse)
        return weights

    def project(self, X: Array, *, activated: bool = False) -> Array:
        """``X W + b`` of a coarse layer, as (subjects, nodes) in float32, on the device of ``X``.

        The CPU first rounds each subject's inputs to 16 bits, and can apply the sigmoid too.
        """
        layer = self.input_keys, self.node_keys, self.step, self.bias
        if on_gpu(X):
            return gpu_layer.project(X, *layer)
        z = aligned(len(X) * self.bias.size).reshape(len(X), self.bias.size)
        X = np.ascontiguousarray(X, X.dtype if X.dtype == np.float64 else np.float32)

        n_threads = thread_count(X.size * self.bias.size)
        # Threads share out the subjects if there are enough, and otherwise the nodes.
        by_nodes = 1 if len(X) >= 4 * _ROWS * n_threads else n_threads

        def fill(thread: int) -> None:
            block, part = divmod(thread, by_nodes)
            for first in range(0, len(X), _ROWS)[block :: n_threads // by_nodes]:
                whole, units = round_inputs(X[first : first + _ROWS])
                project(whole, units, *layer, z[first : first + _ROWS], activated, part, by_nodes)

        in_parts(fill, n_threads)
        return z

    def _in_float32(self, X: Array) -> bool:
        return self.coarse and X.shape[1] > _FLOAT64_UP_TO_INPUTS

    def _sums(self, X: Array) -> Array:
        if self._in_float32(X):
            return self.project(X)
        X, width = X.astype(float), max(1, _PANEL_WEIGHTS // max(1, X.shape[1]))
        layers = (self.keep_nodes(slice(h, h + width)) for h in range(0, self.bias.size, width))
        return np.hstack([X @ beside(part.weights(), X) + beside(part.bias, X) for part in layers])

    def transform(self, X: Array, *, widen: bool = True) -> Array:
        """The nodes' activations, (subjects, nodes): in float64, or else as they were summed."""
        if self._in_float32(X) and not widen and not on_gpu(X):
            return self.project(X, activated=True)
        return activations(self._sums(X))

    def outputs(self, X: Array, beta: Array) -> Array:
        if on_gpu(X):
            return product(self.transform(X), beta)
        outputs: Array = sigmoids.read_out(self._sums(X), np.ascontiguousarray(beta.T, float))
        return outputs


def activations(z: Array, start: int = 0, out: Array | None = None) -> Array:
    """Of the nodes from ``start`` on; on the CPU, of as many as fill ``out``."""
    if on_gpu(z):
        clipped = np.clip(z[:, start:], -sigmoids.SATURATED, sigmoids.SATURATED)
        hidden: Array = inspect.unwrap(sigmoids.rational)(clipped).astype(float)
        return hidden
    out = np.empty((len(z), z.shape[1] - start)) if out is None else out
    sigmoids.activate(z, start, out)
    return out


def panels(z: Array) -> Iterator[Array]:
    """The activations in float64, a few nodes at a time. Each panel overwrites the last."""
    if on_gpu(z):
        yield activations(z)
        return
    panel = np.empty((len(z), min(_PANEL_NODES, z.shape[1])))
    for start in range(0, z.shape[1], _PANEL_NODES):
        yield activations(z, start, panel if start + panel.shape[1] <= z.shape[1] else None)
