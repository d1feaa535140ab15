"""The settings of a screening, and the two presets."""

from dataclasses import dataclass
from typing import Literal

from elmscreen.methods.settings import MethodSettings

TYPICAL_ROUNDS = 12
"""Under the paper's stopping rule."""


@dataclass(frozen=True, kw_only=True)
class KfsSettings(MethodSettings):
    """The defaults are the ``default`` preset. docs/methods.md explains each."""

    n_rounds: int | None = 100
    """None adds rounds until an ELM on the union of the masks stops improving."""
    max_rounds: int = 100
    n_candidates: int | None = 200
    """None follows the paper's Loop rule, with ``tolerance`` as its p."""
    tolerance: float = 0.0015
    candidates_per_layer: int | None = None
    """None lets all of a round's candidates share one layer; 1 is the paper to the letter."""
    round_people: int | None = 300
    """A round of a larger cohort draws this many people."""
    shuffle: bool = True
    block_size: int = 128
    selection: Literal["top", "union"] = "top"
    focus_steps: int = 6
    """At most so many steps of turning the inputs' gains towards the useful features."""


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
