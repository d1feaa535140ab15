"""The settings of a screening, and the two presets."""

from dataclasses import dataclass
from typing import Literal

from elmscreen.elm.network import ElmSettings
from elmscreen.problems import InputError, Problem

_LIMITS: dict[str, tuple[float, float]] = {
    "n_rounds": (1, 10_000),
    "max_rounds": (1, 10_000),
    "n_hidden": (1, 256_000),
    "weight_spread": (1e-3, 1e3),
    "n_candidates": (1, 10_000),
    "candidates_per_layer": (1, 10_000),
    "tolerance": (0, 1),
    "round_people": (4, 100_000),
    "block_size": (1, 1024),
    "ridge": (0, 1e6),
    "n_folds": (2, 100),
    "n_repeats": (1, 100),
}


@dataclass(frozen=True, kw_only=True)
class KfsSettings:
    """The defaults are the ``default`` preset. docs/methods.md explains each."""

    n_rounds: int | None = 100
    """None adds rounds until an ELM on the union of the masks stops improving."""
    max_rounds: int = 100
    n_hidden: int = 2000
    standardise: bool = True
    weight_spread: float | None = 2.0
    n_candidates: int | None = 200
    """None follows the paper's Loop rule, with ``tolerance`` as its p."""
    tolerance: float = 0.0015
    candidates_per_layer: int | None = None
    """None lets all of a round's candidates share one layer; 1 is the paper to the letter."""
    round_people: int | None = 300
    """A round of a larger cohort draws this many people."""
    shuffle: bool = True
    balanced: bool = True
    block_size: int = 64
    selection: Literal["top", "union"] = "top"
    ridge: float | None = None
    """Of the final ELM. None chooses by leave-one-out; 0 is the pseudo-inverse."""

    def __post_init__(self) -> None:
        problems = [
            Problem(f"{name} is {value}.", f"Give a value from {low:,} to {high:,}.", option=name)
            for name, (low, high) in _LIMITS.items()
            if (value := getattr(self, name, None)) is not None and not low <= value <= high
        ]
        if problems:
            raise InputError(*problems)

    @property
    def elm(self) -> ElmSettings:
        return ElmSettings(self.n_hidden, self.weight_spread, self.ridge, self.balanced)


@dataclass(frozen=True, kw_only=True)
class KfsRunSettings(KfsSettings):
    """A whole run: screenings in outer folds, and one more whose weights are reported."""

    n_folds: int = 5
    n_repeats: int = 1
    n_permutations: int = 0
    device: str = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n_permutations:
            cause, fix = "This version has no permutation test.", "Leave n_permutations at 0."
            raise InputError(Problem(cause, fix, option="n_permutations"))


PRESETS = {
    "default": KfsSettings(),
    "paper": KfsSettings(
        n_rounds=None,
        n_hidden=64_000,
        standardise=False,
        weight_spread=None,
        n_candidates=None,
        round_people=None,
        shuffle=False,
        balanced=False,
        selection="union",
        ridge=0.0,
    ),
}
