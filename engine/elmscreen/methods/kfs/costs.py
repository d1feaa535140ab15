"""What KFS-ELM's units cost."""

from elmscreen.methods.costs import Costs
from elmscreen.methods.kfs.settings import (
    MOST_INPUTS,
    PAIR_PRODUCTS,
    TYPICAL_ROUNDS,
    VALIDATION_PEOPLE,
    KfsSettings,
)

_GPU_GUESS = 20
"""Not measured. It sizes units; a server corrects its estimates as work is done."""


class KfsCosts(Costs[KfsSettings]):
    @property
    def suits_gpu(self) -> bool:
        return super().suits_gpu or self.settings.is_wide

    @property
    def gpu_units(self) -> tuple[str, ...]:
        of_rounds = "rounds", "union", "half", "by_weight", "protocol"
        return super().gpu_units + of_rounds * self.settings.is_wide

    @property
    def _round_subjects(self) -> int:
        return min(self.n_subjects, self.settings.round_people or self.n_subjects)

    @property
    def round(self) -> float:
        width, n = self.settings.n_hidden, min(self.n_train, self._round_subjects)
        n_tested = min(self.n_subjects - self.n_train, self._round_subjects)
        n_inputs = self.n_features
        if self.settings.focus_steps:
            n_inputs = min(n_inputs, MOST_INPUTS // 4)
        pruning = n * width * (n_inputs + 1000) * 4.3e-11
        solving = (self.settings.n_candidates or 200) * n**3 * 6e-12
        seconds = (
            0.001
            + min(n, 200) ** 2 * 1.5e-7
            + pruning
            + solving
            + n_tested * width * (n_inputs + 100) * 1.5e-11
        )
        return seconds / (_GPU_GUESS if self.device_of("rounds") == "gpu" else 1)

    @property
    def focus(self) -> float:
        if not (steps := self.settings.focus_steps):
            return 0.01
        n_values = self.n_subjects * self.n_features
        pairs = min(n_values * self.n_features / 2, PAIR_PRODUCTS) * 3e-11 + n_values * 2e-8
        return 0.02 + pairs + steps * min(self.n_subjects, VALIDATION_PEOPLE) ** 2 * 3e-7

    @property
    def screening(self) -> float:
        return self.focus + (self.settings.n_rounds or TYPICAL_ROUNDS) * self.round

    @property
    def extras(self) -> float:
        n, width = min(self.n_subjects, 1000), self.settings.n_hidden
        return 0.2 + n**3 * 4.4e-9 + n * width * (n * 5e-10 + self.n_features * 3e-11)

    @property
    def screening_bytes(self) -> int:
        n, width = self._round_subjects, self.settings.n_hidden
        return 24 * n * (width + n) + self.settings.block_size * width
