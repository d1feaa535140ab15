"""The settings of a screening, and the two presets."""

from dataclasses import dataclass
from typing import Literal

from elmscreen.data.limits import bounded
from elmscreen.methods.settings import MethodSettings

TYPICAL_ROUNDS = 12
"""Under the paper's stopping rule."""
FEWEST_INPUTS, MOST_INPUTS = 10, 500
"""Of a focused round. The focus's steps, too, see only the strongest `MOST_INPUTS`."""
PAIR_PRODUCTS = 5e9
"""Allowed to the focus's search for pairs."""
FEWEST_GPU_NODES = 8192
"""A narrower round takes the CPU milliseconds, which a GPU could spend on launches alone."""
VALIDATION_PEOPLE = 400
"""The most on whom the focus chooses its number of steps."""


@dataclass(frozen=True, kw_only=True)
class KfsSettings(MethodSettings):
    """The defaults are the ``default`` preset. docs/methods.md explains each."""

    n_hidden: int = bounded(500, 1, 256_000)
    n_rounds: int | None = bounded(100, 1, 10_000)
    """None adds rounds until an ELM on the union of the masks stops improving."""
    max_rounds: int = bounded(100, 1, 10_000)
    n_candidates: int | None = bounded(20, 1, 10_000)
    """None follows the paper's Loop rule, with ``tolerance`` as its p."""
    tolerance: float = bounded(0.0015, 0, 1)
    candidates_per_layer: int | None = bounded(None, 1, 10_000)
    """None lets all of a round's candidates share one layer; 1 is the paper to the letter."""
    round_people: int | None = bounded(200, 4, 100_000)
    """A round of a larger cohort draws this many people."""
    shuffle: bool = True
    """Whether inputs of equal gain are tried in a random order."""
    block_size: int = bounded(128, 1, 1024)
    selection: Literal["top", "union"] = "top"
    focus_steps: int = bounded(6, 0, 20)
    """At most so many steps add to the gains what only shows jointly. 0 is no gains at all."""

    @property
    def most_rounds(self) -> int:
        return self.n_rounds or self.max_rounds

    @property
    def is_wide(self) -> bool:
        """Whether its rounds go to a GPU, if there is one."""
        return self.n_hidden >= FEWEST_GPU_NODES


PRESETS = {
    "default": KfsSettings(),
    "paper": KfsSettings(
        model="screened",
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
