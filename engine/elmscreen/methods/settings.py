"""The settings that every method has, and the limits of all numeric settings."""

from dataclasses import dataclass
from typing import Literal

from elmscreen.learners.elm.settings import ElmSettings
from elmscreen.preprocessing.preprocessor import Scaling
from elmscreen.problems import InputError, Problem

LIMITS: dict[str, tuple[float, float]] = {
    "n_rounds": (1, 10_000),
    "max_rounds": (1, 10_000),
    "n_hidden": (1, 256_000),
    "final_hidden": (1, 256_000),
    "weight_spread": (1e-3, 1e3),
    "n_candidates": (1, 10_000),
    "candidates_per_layer": (1, 10_000),
    "tolerance": (0, 1),
    "round_people": (4, 100_000),
    "round_share": (0.1, 1),
    "block_size": (1, 1024),
    "focus_steps": (0, 20),
    "patience": (1, 10_000),
    "ridge": (0, 1e6),
    "search_ridge": (1e-8, 1e6),
    "n_folds": (2, 100),
    "n_repeats": (1, 100),
    "n_permutations": (0, 9999),
}


@dataclass(frozen=True, kw_only=True)
class Limited:
    def __post_init__(self) -> None:
        problems = [
            Problem(f"{name} is {value}.", f"Give a value from {low:,} to {high:,}.", option=name)
            for name, (low, high) in LIMITS.items()
            if (value := getattr(self, name, None)) is not None and not low <= value <= high
        ]
        if problems:
            raise InputError(*problems)


@dataclass(frozen=True, kw_only=True)
class MethodSettings(Limited):
    """docs/methods.md explains each."""

    scaling: Scaling = "standard"
    n_hidden: int = 2000
    weight_spread: float | None = 2.0
    balanced: bool = True
    direct_links: bool = False
    ridge: float | None = None
    """Of the final ELM. None chooses by leave-one-out; 0 is the pseudo-inverse."""

    @property
    def elm(self) -> ElmSettings:
        """The final ELM."""
        return ElmSettings(
            self.n_hidden, self.weight_spread, self.ridge, self.balanced, self.direct_links
        )


@dataclass(frozen=True, kw_only=True)
class Design(Limited):
    """How a run holds subjects out, and what it corrects for."""

    n_folds: int = 5
    n_repeats: int = 1
    n_permutations: int = 0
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
    def n_screenings(self) -> int:
        return self.n_splits * (self.n_permutations + 1)
