"""An ELM's settings. They load without numba, which the site does not need."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ElmSettings:
    """See `elmscreen.ELMClassifier` for the meaning of each."""

    n_hidden: int
    weight_spread: float | None
    ridge: float | None
    balanced: bool
    direct_links: bool = False
