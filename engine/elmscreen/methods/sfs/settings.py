"""The settings of a forward selection, and the two presets."""

from dataclasses import dataclass, replace
from typing import Literal

from elmscreen.learners.elm.settings import ElmSettings
from elmscreen.methods.settings import MethodSettings
from elmscreen.problems import InputError, Problem

MOST_CANDIDATES = 500
MOST_SEARCH_NODES = 500
GRID_PEOPLE, SVM_PEOPLE = 300, 1500
"""The most that an SVM is tuned on, and fitted on."""


@dataclass(frozen=True, kw_only=True)
class SfsSettings(MethodSettings):
    """The defaults are the ``default`` preset. docs/methods.md explains each."""

    n_hidden: int = 20
    """Of the ELM that scores the subsets."""
    search_ridge: float = 0.01
    final_hidden: int | None = 500
    """None keeps ``n_hidden``."""
    n_candidates: int | None = 30
    """None takes the prefix of the F-score ranking that scores best."""
    rerank: bool = True
    """Rank the candidates anew at each step, by what the chosen features leave unexplained."""
    criterion: Literal["error", "accuracy"] = "error"
    patience: int | None = 3
    """Stop after so many steps without gain. None goes through all candidates."""
    n_rounds: int = 10
    round_share: float = 0.7
    round_people: int | None = 1000
    svm: bool = True
    """Whether a run compares with SVMs."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, most in (("n_candidates", MOST_CANDIDATES), ("n_hidden", MOST_SEARCH_NODES)):
            if (value := getattr(self, name) or 0) > most:
                fix = f"Forward selection takes at most {most}."
                raise InputError(Problem(f"{name} is {value:,}.", fix, option=name))

    @property
    def elm(self) -> ElmSettings:
        return replace(super().elm, n_hidden=self.final_hidden or self.n_hidden)


PRESETS = {
    "default": SfsSettings(),
    "paper": SfsSettings(
        scaling="range",
        weight_spread=None,
        balanced=False,
        search_ridge=1e-6,
        final_hidden=None,
        ridge=1e-6,
        n_candidates=None,
        rerank=False,
        criterion="accuracy",
        patience=None,
        n_rounds=1,
        round_share=1,
        round_people=None,
    ),
}
