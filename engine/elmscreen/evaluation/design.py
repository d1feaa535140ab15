"""How a run holds subjects out, and what it corrects for."""

from dataclasses import dataclass
from typing import Literal

from elmscreen.data.limits import Limited, bounded


@dataclass(frozen=True, kw_only=True)
class Design(Limited):
    n_folds: int = bounded(5, 2, 100)
    n_repeats: int = bounded(1, 1, 100)
    n_permutations: int = bounded(0, 0, 9999)
    """Of all steps behind the held-out figure."""
    n_feature_permutations: int = bounded(5000, 99, 100_000)
    split: Literal["folds", "sites"] = "folds"
    """``sites`` leaves one site out at a time."""
    site_correction: Literal["means", "combat", "none"] = "means"
    reference_group: str | None = None
    """The label, usually the controls', of the only subjects that estimate covariates' effects."""
    device: str = "auto"

    @property
    def n_outer_folds(self) -> int:
        return self.n_folds * self.n_repeats

    @property
    def n_splits(self) -> int:
        """The outer folds, and the screening whose weights are reported."""
        return self.n_outer_folds + 1

    @property
    def n_permuted(self) -> int:
        """Folds of permuted labels."""
        return self.n_outer_folds * self.n_permutations
