"""The settings that every method has."""

from dataclasses import dataclass
from typing import Literal

from elmscreen.data.limits import Limited, bounded
from elmscreen.learners.elm.settings import ElmSettings
from elmscreen.preprocessing.scaling import Scaling


@dataclass(frozen=True, kw_only=True)
class MethodSettings(Limited):
    """docs/methods.md explains each."""

    model: Literal["blend", "screened"] = "blend"
    """What gives the headline, and is saved: kernel ELMs, or the ELM on the screened features."""
    scaling: Scaling = "standard"
    n_hidden: int = bounded(2000, 1, 256_000)
    weight_spread: float | None = bounded(2.0, 1e-3, 1e3)
    balanced: bool = True
    direct_links: bool = False
    ridge: float | None = bounded(None, 0, 1e6)
    """Of the final ELM. None chooses by leave-one-out; 0 is the pseudo-inverse."""

    @property
    def most_rounds(self) -> int:
        """Of one screening."""
        return 1

    @property
    def elm(self) -> ElmSettings:
        """The final ELM."""
        return ElmSettings(
            self.n_hidden, self.weight_spread, self.ridge, self.balanced, self.direct_links
        )
