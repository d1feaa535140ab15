"""What a run's parts cost, in seconds on one core and in bytes. Loads without numba.

The constants are fitted to the machine of docs/performance.md; a server scales the seconds by how
its own workers have done.
"""

from dataclasses import dataclass
from typing import Generic, TypeVar

from elmscreen.evaluation.design import Design
from elmscreen.methods.settings import MethodSettings

S = TypeVar("S", bound=MethodSettings)

_PROCESS_BYTES = 400 * 2**20


@dataclass(frozen=True)
class Costs(Generic[S]):
    n_subjects: int
    n_features: int
    tangent_regions: int
    settings: S
    design: Design

    @property
    def screening(self) -> float:
        return 0.01 + self.n_subjects * self.n_features * 1e-8

    @property
    def extras(self) -> float:
        """The paper's protocol, and whatever else the method adds to a run."""
        return 0

    @property
    def screening_bytes(self) -> int:
        return 0

    @property
    def fit(self) -> float:
        n, width = self.n_subjects, self.settings.elm.n_hidden
        decomposing = 2 if n >= 4 * width else 9  # Many subjects for a node need no eigenvectors.
        return 0.005 + (n * width * min(n, width) + decomposing * min(n, width) ** 3) * 2e-11

    @property
    def tangent(self) -> float:
        return 2 + self.n_subjects * self.tangent_regions**3 * 2e-8 if self.tangent_regions else 0

    @property
    def fold(self) -> float:
        return 0.1 + 3 * self.fit + self.n_subjects * self.n_features * 6e-8

    @property
    def beside_fold(self) -> float:
        """The method's own held-out tables, in one fold."""
        return 12 * self.fit + self.n_subjects * self.n_features * 2e-8

    @property
    def permuted(self) -> float:
        return self.screening + self.fit + self.tangent

    @property
    def total(self) -> float:
        design = self.design
        return (
            design.n_screenings * self.permuted
            + design.n_outer_folds * (self.fold + self.beside_fold)
            + self.extras
        )

    @property
    def peak_bytes(self) -> int:
        """Of a process that computes one unit at a time."""
        n, width = self.n_subjects, self.settings.elm.n_hidden
        network = 24 * n * width + 40 * min(n, width) ** 2
        return _PROCESS_BYTES + 40 * n * self.n_features + max(network, self.screening_bytes)
