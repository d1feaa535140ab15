"""KFS-ELM as a method of a run."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from elmscreen.methods.kfs.costs import KfsCosts
from elmscreen.methods.kfs.settings import PRESETS
from elmscreen.methods.method import Method

if TYPE_CHECKING:
    from elmscreen.methods.kfs.units import KfsUnits

_BEFORE_ROUNDS = ("tangent", "blend", "findings", "focus", "curve")


class Kfs(Method):
    title = "KFS-ELM"
    about = "Gives every feature a weight. Best for a map of all that differs between the groups."
    presets = PRESETS
    costs = KfsCosts
    tables: ClassVar[Mapping[str, str]] = {
        "thresholds": "Accuracy per weight",
        "contributions": "Contribution per weight",
        "rounds": "Each round",
    }

    @property
    def units(self) -> type[KfsUnits]:
        from elmscreen.methods.kfs.units import KfsUnits

        return KfsUnits

    def outlasts(self, key: str, setting: str, value: Any) -> bool:
        """More rounds build on those that are done."""
        kind, *numbers = key.split("/")
        is_wanted = kind == "rounds" and setting == "n_rounds" and int(numbers[-1]) <= (value or 0)
        return is_wanted or (setting == "n_rounds" and kind in _BEFORE_ROUNDS)
