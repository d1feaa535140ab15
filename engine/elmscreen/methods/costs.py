"""What a run's parts cost, in seconds on one core and in bytes. Loads without numba.

The constants are fitted to the machine of docs/performance.md; a server scales the seconds by how
its own workers have done.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from elmscreen.evaluation.design import Design
from elmscreen.methods.settings import MethodSettings

_PROCESS_BYTES = 400 * 2**20
_MOST_MEASURES = 1000
FEWEST_GPU_PRODUCTS = 3e10
"""In a Gram matrix of the subjects. With fewer, a run does not win back the start of a GPU."""


def _ridge(n: float, width: int) -> float:
    """A path of ridges on so many rows and columns, with its held-out outputs."""
    order = min(n, width)
    products = n * width * (1.4e-8 + order * (1.5e-11 if n <= width else 4.2e-11))
    return 0.002 + products + order**3 * 7e-11 + n * order * 3e-8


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
    def n_train(self) -> float:
        return self.n_subjects * (1 - 1 / self.design.n_folds)

    @property
    def fit(self) -> float:
        n, width = self.n_train, self.settings.elm.n_hidden
        order, reducing = min(n, width), 1 if n >= 3 * width else 5  # Leverages cost the rest.
        return 0.002 + n * width * (8e-9 + order * 1.6e-11) + reducing * order**3 * 7e-11

    @property
    def _layer_on_all(self) -> float:
        return self.n_subjects * self.n_features * self.settings.elm.n_hidden * 2e-11

    @property
    def tangent(self) -> float:
        return self.n_subjects * self.tangent_regions**3 * 8e-9 + 0.05 * bool(self.tangent_regions)

    @property
    def logarithms(self) -> float:
        """Of all subjects' matrices, once. So many features are taken to be connections."""
        p = self.n_features * (self.n_features > _MOST_MEASURES and not self.tangent_regions)
        return float(self.n_subjects * (p**1.5 * 3e-10 + p * 1e-7))

    def blend(self, n: float) -> float:
        """On ``n`` subjects."""
        p = self.n_features
        focused = min(p / 400, 1) * (0.04 + n * 4.5e-5)
        return 0.012 + _ridge(n, p) + _ridge(n, 2000 if p <= _MOST_MEASURES else p) + focused

    @property
    def headline(self) -> float:
        return self.fit if self.settings.model == "screened" else self.blend(self.n_train)

    @property
    def fold(self) -> float:
        baselines = _ridge(self.n_train, self.n_features) + min(self.n_subjects, 1000) ** 2 * 1.5e-7
        return 0.02 + 3 * self.fit + self._layer_on_all + baselines

    @property
    def half(self) -> float:
        return 0.8 * self.screening

    @property
    def model(self) -> float:
        return 1.4 * self.headline + self.fit

    def curve(self, divisors: Sequence[int] = (8, 4, 2)) -> float:
        """One fold's learning curve."""
        return sum(self.blend(self.n_train / divisor) for divisor in divisors)

    @property
    def findings(self) -> float:
        n_draws, n, p = self.design.n_feature_permutations, self.n_subjects, self.n_features
        pairs = min(n * p**2 / 2, 2e10) * 3e-11
        return 0.05 + pairs + n * p * 6e-8 + n_draws * (p * (1.2e-8 + n * 5.5e-11) + n * 3.5e-8)

    @property
    def beside_fold(self) -> float:
        """The method's own held-out tables, in one fold."""
        return 16 * self.fit + self._layer_on_all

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
        screenings = design.n_splits * (self.screening + self.tangent) + 2 * self.half
        folds = design.n_outer_folds * (self.headline + self.fold + self.beside_fold)
        once = self.findings + self.logarithms + self.model + self.extras
        curves = design.n_folds * self.curve()
        return screenings + folds + once + curves + design.n_permuted * self.permuted

    @property
    def unshared(self) -> float:
        """What more workers do not shorten: each one's loading and logarithms, and reducing."""
        return 1 + self.logarithms + self.n_subjects * (7e-4 + self.n_features * 1.5e-7)

    @property
    def peak_bytes(self) -> int:
        """Of a process that computes one unit at a time."""
        n, width = self.n_subjects, self.settings.elm.n_hidden
        network = 24 * n * width + 40 * min(n, width) ** 2
        hidden = 32 * n * 2000 * (self.n_features <= _MOST_MEASURES)
        values = (40 if self.tangent_regions else 26) * n * self.n_features
        return _PROCESS_BYTES + values + max(network, hidden, self.screening_bytes)
