"""The two forms of a fitted model, each with its preprocessing. Folds test them as they are saved.

Neither holds a training subject's values. A *form* is one way of writing the features, and a *view*
is a form after its preprocessing.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from elmscreen.arrays import Array, Arrays, prefixed, under
from elmscreen.learners.blend.model import Blend
from elmscreen.learners.elm.layer import HiddenLayer
from elmscreen.learners.elm.network import Network
from elmscreen.prediction.contributions import of_blend, of_network
from elmscreen.preprocessing.geometry import LogEuclidean
from elmscreen.preprocessing.nuisance import Nuisance
from elmscreen.preprocessing.preprocessor import Preprocessor


@dataclass(frozen=True)
class ScreenedElm:
    """One ELM on the screened features."""

    selected: Array
    """Which of the given features it takes. The tangent space needs whole matrices."""
    preprocessor: Preprocessor
    network: Network

    @property
    def preprocessors(self) -> list[Preprocessor]:
        return [self.preprocessor]

    def forms(self, X: Array) -> list[Array]:
        return [X[:, self.selected]]

    def views(self, forms: list[Array], nuisance: Nuisance) -> list[Array]:
        return [self.preprocessor.transform(forms[0], nuisance)]

    def outputs(self, views: list[Array]) -> Array:
        """(rows, outputs), as `Subjects.target` has them."""
        return self.network.outputs(views[0])

    def contributions(self, views: list[Array], direction: Array) -> Array:
        return of_network(self.network, views[0], self.preprocessor.offset, direction)

    def probabilities(self, scores: Array) -> None:
        """Its scores are not calibrated."""

    def without_sites(self, sites: Array) -> Self:
        return replace(self, preprocessor=self.preprocessor.without_sites(sites))

    def to_arrays(self) -> dict[str, Array]:
        network = self.network
        return {
            "selected": self.selected,
            "beta": network.beta,
            "direct": network.direct,
            "output_offset": np.array(network.offset),
            **{name: np.asarray(value) for name, value in vars(network.layer).items()},
            **self.preprocessor.to_arrays(),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        layer = HiddenLayer(
            arrays["input_keys"].astype(np.uint32),
            arrays["node_keys"].astype(np.uint32),
            arrays["bias"],
            float(arrays["half_width"]),
            bool(arrays["coarse"]),
        )
        inputs = {arrays[name].shape for name in ("selected", "mean", "input_keys")}
        # The compiled loops check no bounds.
        if len(inputs) > 1 or layer.node_keys.shape != (layer.bias.size,):
            raise ValueError("The arrays do not fit together.")
        network = Network(layer, arrays["beta"], arrays["direct"], float(arrays["output_offset"]))
        return cls(arrays["selected"], Preprocessor.from_arrays(arrays), network)


@dataclass(frozen=True)
class BlendedElms:
    """Kernel ELMs on all features: as given and, for correlations, in log-Euclidean form too."""

    geometry: LogEuclidean | None
    preprocessors: list[Preprocessor]
    """One for each form."""
    blend: Blend
    prevalence: Array
    """Each class's share of the training people."""

    @property
    def selected(self) -> Array:
        return np.arange(self.preprocessors[0].mean.size)

    def forms(self, X: Array) -> list[Array]:
        return [X] if self.geometry is None else [X, self.geometry.transform(X)]

    def outputs(self, views: list[Array]) -> Array:
        """(rows, outputs), as `Subjects.target` has them."""
        scores = self.blend.scores(views)
        return scores[:, 1:] if self.blend.n_classes == 2 else scores

    def contributions(self, views: list[Array], direction: Array) -> Array:
        return of_blend(self.blend, views, direction)

    def views(self, forms: list[Array], nuisance: Nuisance) -> list[Array]:
        pairs = zip(self.preprocessors, forms, strict=True)
        return [preprocessor.transform(X, nuisance) for preprocessor, X in pairs]

    def probabilities(self, scores: Array) -> Array | None:
        """Where the classes are as common as in training. The scores take them as equally so."""
        if not self.blend.n_classes:
            return None
        probabilities: Array = softmax(scores + np.log(self.prevalence + 1e-12), axis=1)
        return probabilities

    def without_sites(self, sites: Array) -> Self:
        return replace(self, preprocessors=[p.without_sites(sites) for p in self.preprocessors])

    def to_arrays(self) -> dict[str, Array]:
        arrays = {"prevalence": self.prevalence, **prefixed("blend.", self.blend.to_arrays())}
        for view, preprocessor in enumerate(self.preprocessors):
            arrays |= prefixed(f"view{view}.", preprocessor.to_arrays())
        return arrays | prefixed("geometry.", self.geometry.to_arrays() if self.geometry else {})

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        geometry = under("geometry.", arrays)
        views = [under(f"view{view}.", arrays) for view in range(1 + bool(geometry))]
        return cls(
            LogEuclidean.from_arrays(geometry) if geometry else None,
            list(map(Preprocessor.from_arrays, views)),
            Blend.from_arrays(under("blend.", arrays)),
            arrays["prevalence"],
        )


type Predictor = ScreenedElm | BlendedElms


def predictor_from(arrays: Arrays) -> Predictor:
    return (BlendedElms if "prevalence" in arrays else ScreenedElm).from_arrays(arrays)
