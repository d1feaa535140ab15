"""A fitted blend, as it is scored and saved. It holds weights and keys, and no subject's values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from elmscreen.arrays import Array, Arrays, chunks, json_array, json_value
from elmscreen.learners.elm.layer import HiddenLayer

MOST_DEVIATIONS = 4
_CELLS_AT_ONCE = 2**20
_LAYER_ARRAYS = ("input_keys", "node_keys", "bias", "half_width")


def winsorised(X: Array) -> Array:
    """Standardised values within bounds, so that one failed measurement cannot decide."""
    return np.clip(X, -MOST_DEVIATIONS, MOST_DEVIATIONS)


@dataclass(frozen=True)
class Member:
    """One kernel ELM. During the fit, ``beta`` and ``offset`` have a first axis of candidates."""

    view: int
    inputs: Array
    """The view's features that it takes."""
    gains: Array
    """What each input is multiplied by before the layer. Empty where there is none."""
    layer: HiddenLayer | None
    """None for a linear kernel."""
    beta: Array
    """(inputs or nodes, outputs)"""
    offset: Array
    """(outputs,)"""

    def outputs(self, X: Array) -> Array:
        """(rows, outputs), from the member's view."""
        parts = chunks(max(len(X), 1), self.inputs.size, _CELLS_AT_ONCE)
        return np.concatenate([self._outputs(X[rows]) for rows in parts], axis=-2)

    def _outputs(self, X: Array) -> Array:
        columns = winsorised(X.take(self.inputs, axis=1))
        if self.layer is not None:
            columns = self.layer.transform(columns * self.gains)
        outputs: Array = columns @ self.beta + self.offset[..., None, :]
        return outputs

    def combined(self, factors: Array, mixing: Array) -> Self:
        """The sum of the candidates times ``factors``, with its outputs times ``mixing``."""
        beta, offset = (np.tensordot(factors, a, 1) @ mixing for a in (self.beta, self.offset))
        return replace(self, beta=beta, offset=offset)

    def to_arrays(self) -> dict[str, Array]:
        values = {name: value for name, value in vars(self).items() if name != "layer"}
        if self.layer is not None:
            values |= {name: getattr(self.layer, name) for name in _LAYER_ARRAYS}
        return {name: np.asarray(value) for name, value in values.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        inputs, beta, layer = arrays["inputs"], arrays["beta"], None
        shapes = [(beta.shape, (*inputs.shape, *arrays["offset"].shape))]
        if "node_keys" in arrays:
            layer = HiddenLayer(
                arrays["input_keys"].astype(np.uint32),
                arrays["node_keys"].astype(np.uint32),
                arrays["bias"].astype(np.float32),
                float(arrays["half_width"]),
                coarse=True,
            )
            shapes = [
                (beta.shape, (*layer.bias.shape, *arrays["offset"].shape)),
                (layer.node_keys.shape, layer.bias.shape),
                (layer.input_keys.shape, inputs.shape),
                (arrays["gains"].shape, inputs.shape),
            ]
        # The compiled loops check no bounds.
        if beta.ndim != 2 or any(shape != wanted for shape, wanted in shapes):
            raise ValueError("The arrays of a member of the blend do not fit together.")
        return cls(int(arrays["view"]), inputs, arrays["gains"], layer, beta, arrays["offset"])


@dataclass(frozen=True)
class Blend:
    """Takes the views that it was fitted on, each (rows, features) and preprocessed alike."""

    members: dict[str, Member]
    shares: dict[str, float]
    """Each member's part in the blend. They sum to 1."""
    intercept: Array
    """(outputs,)"""
    n_classes: int
    """0 for a continuous target."""

    def scores(self, views: Sequence[Array]) -> Array:
        """(rows, classes), the largest being the decision; or (rows, 1) of predicted values.

        A class's score is the logarithm of its probability, up to a constant for the row.
        """
        outputs: Array = self.intercept + sum(
            member.outputs(views[member.view]) for member in self.members.values()
        )
        return np.hstack([-outputs, outputs]) if self.n_classes == 2 else outputs

    def probabilities(self, views: Sequence[Array]) -> Array:
        """(rows, classes), where all classes are equally common. The largest is the decision."""
        if not self.n_classes:
            raise ValueError("A continuous target has no probabilities.")
        probabilities: Array = softmax(self.scores(views), axis=1)
        return probabilities

    def to_arrays(self) -> dict[str, Array]:
        return {
            "shares": json_array(self.shares),
            "intercept": self.intercept,
            "n_classes": np.array(self.n_classes),
            **{
                f"{name}.{part}": values
                for name, member in self.members.items()
                for part, values in member.to_arrays().items()
            },
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        shares = dict(json_value(arrays["shares"]))
        members = {
            name: Member.from_arrays(
                {
                    key.removeprefix(f"{name}."): values
                    for key, values in arrays.items()
                    if key.startswith(f"{name}.")
                }
            )
            for name in shares
        }
        return cls(members, shares, arrays["intercept"], int(arrays["n_classes"]))
