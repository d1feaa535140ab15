"""A fitted ELM."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.devices import product
from elmscreen.data.subjects import Subjects
from elmscreen.learners.elm.layer import HiddenLayer
from elmscreen.learners.elm.readout import fit_readout, is_tall
from elmscreen.learners.elm.settings import ElmSettings


def draw_layer(n_inputs: int, settings: ElmSettings, rng: np.random.Generator) -> HiddenLayer:
    return HiddenLayer.draw(n_inputs, settings.n_hidden, settings.weight_spread, rng)


def linked(hidden: Array, X: Array, layer: HiddenLayer, settings: ElmSettings) -> Array:
    """What the readout sees: the activations and, in an RVFL, the inputs too."""
    return np.hstack([hidden, layer.link_gain * X]) if settings.direct_links else hidden


@dataclass(frozen=True)
class Network:
    layer: HiddenLayer
    beta: Array
    """(nodes, outputs)"""
    direct: Array
    """(inputs, outputs): zeros, except in an RVFL."""
    offset: float = 0.0
    ridge_chosen_by: str | None = None

    @classmethod
    def of(cls, layer: HiddenLayer, solved: Array, offset: float = 0.0) -> Self:
        """``solved`` has a row for each column of `linked`."""
        beta, direct = np.split(solved, [layer.bias.size])
        if not direct.size:
            direct = np.zeros((layer.input_keys.size, beta.shape[1]))
        return cls(layer, beta, layer.link_gain * direct, offset)

    @classmethod
    def fit(
        cls, X: Array, subjects: Subjects, settings: ElmSettings, rng: np.random.Generator
    ) -> Self:
        layer = draw_layer(X.shape[1], settings, rng)
        rough = settings.ridge is None and is_tall(subjects, settings.n_hidden)
        hidden = linked(layer.transform(X, widen=not rough), X, layer, settings)
        readout = fit_readout(hidden, subjects, settings.ridge, settings.balanced)
        return replace(
            cls.of(layer, readout.beta, subjects.offset), ridge_chosen_by=readout.chosen_by
        )

    def outputs(self, X: Array) -> Array:
        outputs: Array = self.layer.outputs(X, self.beta) + self.offset
        if self.direct.any():
            outputs += product(X, self.direct)
        return outputs
