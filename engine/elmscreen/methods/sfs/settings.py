"""The settings of a forward selection, and the two presets."""

from dataclasses import dataclass, replace
from typing import Literal

from elmscreen.data.limits import bounded
from elmscreen.learners.elm.settings import ElmSettings
from elmscreen.methods.settings import MethodSettings

GRID_PEOPLE, SVM_PEOPLE = 300, 1500
"""The most that an SVM is tuned on, and fitted on."""


@dataclass(frozen=True, kw_only=True)
class SfsSettings(MethodSettings):
    """The defaults are the ``default`` preset. docs/methods.md explains each."""

    n_hidden: int = bounded(20, 1, 500)
    """Of the ELM that scores the subsets."""
    search_ridge: float = bounded(0.01, 1e-8, 1e6)
    final_hidden: int | None = bounded(500, 1, 256_000)
    """None keeps ``n_hidden``."""
    n_candidates: int | None = bounded(4, 1, 500)
    """None takes the prefix of the F-score ranking that scores best."""
    rerank: bool = True
    """Rank the candidates anew at each step, by what the chosen features leave unexplained."""
    criterion: Literal["error", "accuracy"] = "error"
    patience: int | None = bounded(3, 1, 10_000)
    """Stop after so many steps without gain. None goes through all candidates."""
    n_rounds: int = bounded(10, 1, 10_000)
    round_share: float = bounded(0.7, 0.1, 1)
    round_people: int | None = bounded(1000, 4, 100_000)
    svm: bool = True
    """Whether a run compares with SVMs."""

    @property
    def most_rounds(self) -> int:
        return self.n_rounds

    @property
    def elm(self) -> ElmSettings:
        return replace(super().elm, n_hidden=self.final_hidden or self.n_hidden)


PRESETS = {
    "default": SfsSettings(),
    "paper": SfsSettings(
        model="screened",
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
