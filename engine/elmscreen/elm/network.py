"""A fitted ELM."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from elmscreen.arrays import Array
from elmscreen.elm.layer import HiddenLayer
from elmscreen.elm.readout import fit_readout
from elmscreen.subjects import Subjects


@dataclass(frozen=True)
class ElmSettings:
    """See `elmscreen.ELMClassifier` for the meaning of each."""

    n_hidden: int
    weight_spread: float | None
    ridge: float | None
    balanced: bool

    def layer(self, n_inputs: int, rng: np.random.Generator) -> HiddenLayer:
        return HiddenLayer.draw(n_inputs, self.n_hidden, self.weight_spread, rng)


@dataclass(frozen=True)
class Network:
    layer: HiddenLayer
    beta: Array
    """(nodes, outputs)"""

    @classmethod
    def fit(
        cls, X: Array, subjects: Subjects, settings: ElmSettings, rng: np.random.Generator
    ) -> Self:
        layer = settings.layer(X.shape[1], rng)
        readout = fit_readout(layer.transform(X), subjects, settings.ridge, settings.balanced)
        return cls(layer, readout.beta)

    def outputs(self, X: Array) -> Array:
        outputs: Array = self.layer.transform(X) @ self.beta
        return outputs
