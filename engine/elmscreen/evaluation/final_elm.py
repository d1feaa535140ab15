"""The ELM that is fitted on a split's screened features."""

from dataclasses import dataclass

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.devices import place
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.samples import Sample
from elmscreen.learners.elm.network import Network
from elmscreen.learners.elm.settings import ElmSettings
from elmscreen.learners.selection import Selection


@dataclass(frozen=True)
class FinalElm:
    settings: ElmSettings
    seed: int

    def rng(self, s: int) -> np.random.Generator:
        return stream(self.seed, Purpose.FINAL_ELM, s)

    def fit(self, X: Array, subjects: Subjects, s: int) -> Network:
        return Network.fit(X, subjects, self.settings, self.rng(s))

    def scores(self, sample: Sample, selection: Selection, kept: Array | None = None) -> Array:
        """(test rows, classes), on the selected or the ``kept`` features."""
        train = place(selection.inputs(sample.train, kept))
        test = place(selection.inputs(sample.test, kept))
        network = self.fit(train, sample.subjects, sample.number)
        return sample.subjects.scores(network.outputs(test) + sample.test_offsets)
