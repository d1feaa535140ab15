"""The settings of a screening, and the two presets."""

from dataclasses import dataclass
from typing import Literal

from elmscreen.data.limits import bounded
from elmscreen.methods.settings import MethodSettings

TYPICAL_ROUNDS = 12
"""Under the paper's stopping rule."""


@dataclass(frozen=True, kw_only=True)
class KfsSettings(MethodSettings):
    """The defaults are the ``default`` preset. docs/methods.md explains each."""

    n_rounds: int | None = bounded(100, 1, 10_000)
    """None adds rounds until an ELM on the union of the masks stops improving."""
    max_rounds: int = bounded(100, 1, 10_000)
    n_candidates: int | None = bounded(200, 1, 10_000)
    """None follows the paper's Loop rule, with ``tolerance`` as its p."""
    tolerance: float = bounded(0.0015, 0, 1)
    candidates_per_layer: int | None = bounded(None, 1, 10_000)
    """None lets all of a round's candidates share one layer; 1 is the paper to the letter."""
    round_people: int | None = bounded(300, 4, 100_000)
    """A round of a larger cohort draws this many people."""
    shuffle: bool = True
    block_size: int = bounded(128, 1, 1024)
    selection: Literal["top", "union"] = "top"
    focus_steps: int = bounded(6, 0, 20)
    """At most so many steps of turning the inputs' gains towards the useful features."""

    @property
    def most_rounds(self) -> int:
        return self.n_rounds or self.max_rounds


PRESETS = {
    "default": KfsSettings(),
    "paper": KfsSettings(
        n_rounds=None,
        n_hidden=64_000,
        scaling="none",
        weight_spread=None,
        n_candidates=None,
        round_people=None,
        shuffle=False,
        balanced=False,
        selection="union",
        focus_steps=0,
        ridge=0.0,
    ),
}
