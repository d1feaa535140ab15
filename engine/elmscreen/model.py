"""A run's final classifier, with its preprocessing, and the ``model.npz`` file that holds it."""

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from elmscreen import tangent
from elmscreen.arrays import Array, Arrays, json_array, json_value, unpack
from elmscreen.cohort import Cohort
from elmscreen.elm.layer import HiddenLayer
from elmscreen.elm.network import Network
from elmscreen.elm.readout import decide
from elmscreen.nuisance import Column, nuisance_design
from elmscreen.preprocessing import Preprocessor
from elmscreen.problems import InputError, Problem, listing

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Model:
    features: list[str]
    classes: list[str]
    nuisance: list[Column]
    whitening: Array
    """The tangent space's reference; empty for other features."""
    selected: Array
    """Which of ``features`` the network takes. The tangent space needs whole matrices."""
    preprocessor: Preprocessor
    network: Network

    def predict(self, cohort: Cohort) -> list[str]:
        """Each subject's class. Features are matched by name."""
        place = {name: index for index, name in enumerate(cohort.features)}
        if absent := [name for name in self.features if name not in place]:
            cause = f"The cohort lacks features that the model needs: {listing(absent)}."
            raise InputError(Problem(cause, "Read it with the atlas and measures of the run."))
        if cohort.tangent_regions != len(self.whitening):
            cause = "Only one of the model and the cohort uses tangent connectivity."
            raise InputError(Problem(cause, "Read the cohort with the run's connectivity."))
        X = cohort.X[:, [place[name] for name in self.features]]
        if self.whitening.size:
            X = tangent.embed(X, self.whitening)
        X = self.preprocessor.transform(X[:, self.selected], nuisance_design(cohort, self.nuisance))
        return [self.classes[index] for index in decide(self.network.outputs(X))]

    def to_arrays(self) -> dict[str, Array]:
        names = {"features": self.features, "classes": self.classes, "nuisance": self.nuisance}
        return {
            "format_version": np.array(FORMAT_VERSION),
            "names": json_array(names),
            "whitening": self.whitening,
            "selected": self.selected,
            "beta": self.network.beta,
            **vars(self.preprocessor),
            **{name: np.asarray(value) for name, value in vars(self.network.layer).items()},
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        names = json_value(arrays["names"])
        layer = HiddenLayer(
            arrays["input_keys"], arrays["node_keys"], arrays["bias"], float(arrays["half_width"])
        )
        return cls(
            names["features"],
            names["classes"],
            [Column(*column) for column in names["nuisance"]],
            arrays["whitening"],
            arrays["selected"],
            Preprocessor(*(arrays[item.name] for item in fields(Preprocessor))),
            Network(layer, arrays["beta"]),
        )


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open the ``model.npz`` of a run."""
    arrays = unpack(Path(path).read_bytes())
    if arrays.get("format_version") != FORMAT_VERSION:
        cause = "This is no model file, or one from a later version of ELMscreen."
        raise InputError(Problem(cause, "Give a run's model.npz, or upgrade.", str(path)))
    return Model.from_arrays(arrays)
