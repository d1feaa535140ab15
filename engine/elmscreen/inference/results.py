"""What the tests return, and how the family-wise error is shared among them."""

from dataclasses import dataclass, fields
from typing import Self, get_type_hints

import numpy as np

from elmscreen.arrays import Array, Arrays

ALPHA = 0.05
FEATURE_SHARE, PAIR_SHARE = 0.96, 0.04
"""Of one family-wise error. Their p-values are already divided by these shares."""


@dataclass(frozen=True)
class FeatureTests:
    """One entry for each feature. One that cannot be tested has a statistic of 0 and p of 1."""

    statistic: Array
    """The linear model's t, positive where the positive class is higher or the feature rises
    with the score; F for several groups."""
    p_fwer: Array
    p_fdr: Array


@dataclass(frozen=True)
class Components:
    """Connected sets of edges beyond the threshold, largest first, each tested as a whole."""

    direction: Array
    """The sign of its edges' t; 0 for several groups."""
    n_edges: Array
    p_fwer: Array
    of_feature: Array
    """(features,): each feature's component, or -1."""
    threshold: Array
    """A single number, on the scale of the features' statistic."""


@dataclass(frozen=True)
class SetTests:
    """Sets of features, each tested by the mean of its standardised members."""

    sets: Array
    """(sets,) region or network numbers; for blocks, (sets, 2) networks, the lower first."""
    n_features: Array
    statistic: Array
    p_fwer: Array
    """Corrected over these sets."""


@dataclass(frozen=True)
class Pairs:
    """Pairs that matter only jointly and have a p below 1, the strongest first."""

    features: Array
    """(pairs, 2), the lower number first."""
    suppressor: Array
    """True if one cancels the other's noise; False if their association varies with the label."""
    statistic: Array
    """On the scale of z, without sign."""
    p_fwer: Array
    n_searched: Array
    """A single number: among how many features every interaction was tried."""


@dataclass(frozen=True)
class Findings:
    """Features and pairs share one family-wise error. Each other part has one to itself."""

    features: FeatureTests
    pairs: Pairs
    components: Components
    blocks: SetTests
    """The edges within a network, or between two."""
    hubs: SetTests
    """The edges of a region."""
    regions: SetTests
    """The measures of a region."""
    lobes: SetTests
    """The measures of a lobe's or network's regions."""
    tested: Array
    """(subjects,): False for those who lack a covariate; for everyone, if sites and covariates
    leave nothing of the label to test."""

    def confirmed(self, alpha: float = ALPHA) -> Array:
        """(features,): significant family-wise, alone or in a pair."""
        confirmed: Array = self.features.p_fwer <= alpha
        confirmed[self.pairs.features[self.pairs.p_fwer <= alpha]] = True
        return confirmed

    def to_arrays(self) -> dict[str, Array]:
        """Named like ``features.p_fwer``."""
        parts = {name: part for name, part in vars(self).items() if name != "tested"}
        return {"tested": self.tested} | {
            f"{name}.{column}": np.asarray(values)
            for name, part in parts.items()
            for column, values in vars(part).items()
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        parts = {
            name: kind(*(arrays[f"{name}.{column.name}"] for column in fields(kind)))
            for name, kind in get_type_hints(cls).items()
            if name != "tested"
        }
        return cls(**parts, tested=arrays["tested"])
