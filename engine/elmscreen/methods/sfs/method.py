"""Forward selection as a method of a run."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

from elmscreen.evaluation.design import Design
from elmscreen.methods.method import Method
from elmscreen.methods.sfs.costs import SfsCosts
from elmscreen.methods.sfs.settings import PRESETS

if TYPE_CHECKING:
    from elmscreen.methods.sfs.units import SfsUnits


class Sfs(Method):
    title = "F-score + forward selection"
    about = "Finds a few features that work together, and compares the ELM with SVMs."
    presets = PRESETS
    design = Design(n_permutations=99)
    costs = SfsCosts
    tables: ClassVar[Mapping[str, str]] = {
        "prefixes": "Accuracy along the ranking",
        "path": "Accuracy along the path",
        "timings": "Training times",
        "paper_permutations": "Permutations on the chosen features",
        "lobes": "Screened features by lobe",
        "sample_sizes": "Accuracy against sample size",
    }

    @property
    def units(self) -> type[SfsUnits]:
        from elmscreen.methods.sfs.units import SfsUnits

        return SfsUnits
