"""What a screening finds, whatever its method."""

from dataclasses import dataclass, field

import numpy as np

from elmscreen.arrays import Array, Payload


@dataclass(frozen=True)
class Selection(Payload):
    """The arrays but ``masks`` have one entry for each feature."""

    masks: Array
    """(rounds, features): what each round kept."""
    ranks: Array
    """1 is best."""
    selected: Array
    gains: Array
    """How strongly each feature drives the final network."""
    evidence: Array
    """The score that the method started from, such as the F-score."""
    record: dict[str, int] = field(default_factory=dict)
    """Counts of what the screening did, from which its method writes the methods text."""

    @property
    def weights(self) -> Array:
        weights: Array = self.masks.sum(axis=0)
        return weights

    def gains_of(self, kept: Array) -> Array:
        """The kept features' gains, with a mean square of 1."""
        gains = self.gains[kept] + 1e-12
        return np.asarray(gains / np.sqrt(np.mean(np.square(gains))), np.float32)

    def inputs(self, X: Array, kept: Array | None = None) -> Array:
        """What a network on the ``kept`` features, by default the selected ones, is given."""
        if kept is not None and kept.all():  # "All features" means no screening, and so no gains.
            return X
        kept = self.selected if kept is None else kept
        inputs: Array = X[:, kept] * self.gains_of(kept)
        return inputs
