"""What a run's parts cost, in seconds on one core and in bytes. Loads without numba.

The constants are fitted to the machine of docs/performance.md; a server scales the seconds by how
its own workers have done.
"""

from dataclasses import dataclass

from elmscreen.evaluation.design import Design
from elmscreen.methods.settings import MethodSettings

_PROCESS_BYTES = 400 * 2**20
FEWEST_GPU_PRODUCTS = 3e10
"""In a Gram matrix of the subjects. With fewer, a run does not win back the start of a GPU."""


@dataclass(frozen=True)
class Costs[S: MethodSettings]:
    n_subjects: int
    n_features: int
    tangent_regions: int
    settings: S
    design: Design

    @property
    def suits_gpu(self) -> bool:
        """Whether the device ``auto`` should take one."""
        n = self.n_subjects
        return n * self.n_features * min(n, self.n_features) >= FEWEST_GPU_PRODUCTS

    @property
    def gpu_units(self) -> tuple[str, ...]:
        """The kinds of unit whose large products go to the run's GPU."""
        return "blend", "findings", "model", "fold", "curve", "permuted"

    def device_of(self, key: str) -> str:
        return self.design.device if key.partition("/")[0] in self.gpu_units else "cpu"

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
        return self.n_subjects * self.tangent_regions**3 * 8e-9 + 0.05 * bool(self.tangent_regions)

    def _ridge(self, width: int) -> float:
        """Decomposing the Gram matrix of so many columns."""
        n, order = self.n_subjects, min(self.n_subjects, width)
        products = n * width * order * (1.5e-11 if n <= width else 1e-10)
        return 0.002 + products + order**3 * 2e-10 + n * order * 1e-7

    @property
    def ridge(self) -> float:
        return self._ridge(self.n_features) + self.n_subjects * self.n_features * 3e-8

    @property
    def headline(self) -> float:
        if self.settings.model == "screened":
            return self.fit
        second = self._ridge(2000) if self.n_features <= 1000 else self.ridge
        focus = min(self.n_features / 400, 1) * min(self.n_subjects, 700) * 5e-4
        return 0.012 + self.ridge + second + focus

    @property
    def fold(self) -> float:
        return 0.1 + 3 * self.fit + 2 * self.ridge

    @property
    def half(self) -> float:
        return self.screening

    @property
    def model(self) -> float:
        return self.headline + self.fit

    @property
    def curve(self) -> float:
        """One fold's learning curve."""
        return 0.8 * self.headline

    @property
    def findings(self) -> float:
        n_draws, n = self.design.n_feature_permutations, self.n_subjects
        pairs = min(n * self.n_features**2 / 2, 2e10) * 2e-11
        return 0.05 + pairs + n_draws * (self.n_features * (2e-8 + n * 3e-11) + n * 1e-7)

    @property
    def beside_fold(self) -> float:
        """The method's own held-out tables, in one fold."""
        return 12 * self.fit + self.n_subjects * self.n_features * 2e-8

    @property
    def permutes_screening(self) -> bool:
        """A blend does not depend on the screening."""
        return self.settings.model == "screened"

    @property
    def permuted(self) -> float:
        return self.permutes_screening * self.screening + self.headline + self.tangent

    @property
    def n_screenings(self) -> int:
        """Those of the splits, of two halves, and of permuted labels."""
        return self.design.n_splits + 2 + self.permutes_screening * self.design.n_permuted

    @property
    def total(self) -> float:
        design = self.design
        screenings = (design.n_splits + 2) * self.screening + design.n_splits * self.tangent
        folds = design.n_outer_folds * (self.fold + self.beside_fold)
        folds += design.n_splits * self.headline + design.n_folds * self.curve
        return screenings + folds + self.findings + design.n_permuted * self.permuted + self.extras

    @property
    def peak_bytes(self) -> int:
        """Of a process that computes one unit at a time."""
        n, width = self.n_subjects, self.settings.elm.n_hidden
        network = 24 * n * width + 40 * min(n, width) ** 2
        return _PROCESS_BYTES + 52 * n * self.n_features + max(network, self.screening_bytes)
