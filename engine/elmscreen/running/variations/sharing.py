"""Naming a variation's units after what they depend on, so that equal work is done once.

A setting counts as affecting a unit unless it is listed here as not doing so.
"""

from dataclasses import asdict, dataclass
from typing import Any

from elmscreen.methods.costs import Costs
from elmscreen.running.spec import RunSpec
from elmscreen.running.variations.readings import Identity, fingerprint

VARIATION = "variation/"
FINDINGS, SCREENING = "findings", "screening"

_OF_FOLDS = ("split", "n_folds", "n_repeats")


@dataclass(frozen=True)
class Work:
    """One analysis, as far as it is known without its values."""

    spec: RunSpec
    identity: Identity
    costs: Costs[Any]
    has_covariates: bool

    def _design(self, *unfelt: str) -> dict[str, Any]:
        ignored = ("n_permutations", "device", *unfelt)
        return {n: v for n, v in asdict(self.costs.design).items() if n not in ignored}

    def _folds(self) -> list[Any]:
        """Sites only stratify the folds, unless they are the folds."""
        design = self._design()
        sites = self.identity.sites if design["split"] == "sites" else None
        return [self.identity.people, self.spec.seed, sites, *(design[n] for n in _OF_FOLDS)]

    def has_folds_of(self, other: Work) -> bool:
        return self._folds() == other._folds()

    def _signature(self, key: str, main: Work) -> list[Any]:
        spec, identity = self.spec, self.identity
        folds = [self._folds(), (main if self.has_folds_of(main) else self).identity.sites]
        method = [spec.method, spec.preset]
        screening = [method, asdict(self.costs.settings), self.costs.design.device]
        # The method decides who is in split 0, where the tangent space of the findings is fitted.
        reported = [folds, method] if self.costs.tangent_regions else None
        match key.split("/"):
            case ["tangent", s]:
                return [identity.values, reported if s == "0" else folds]
            case ["fold", _]:
                model = screening if self.costs.permutes_screening else None
                return [identity.whole, folds, self._design("n_feature_permutations"), model]
            case ["findings"]:
                # The tests always respect sites. The correction only shapes covariates' curves.
                curves = self.has_covariates and spec.settings["site_correction"] != "none"
                design = self._design(*_OF_FOLDS, "site_correction")
                return [identity.whole, spec.seed, design, curves, reported]
        design = self._design(*_OF_FOLDS, "n_feature_permutations")
        return [identity.whole, spec.seed, design, screening, reported]

    def shared_key(self, key: str, main: Work) -> str:
        """Where the main analysis does the same work, its own key."""
        signature = self._signature(key, main)
        if signature == main._signature(key, main):
            return key
        return f"{VARIATION}{fingerprint(signature)}/{key}"
