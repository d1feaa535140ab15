"""The analyses that a grid asks for, each as a request of its own. Loads without numba."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields, replace
from itertools import product
from typing import Any

from elmscreen.evaluation.design import Design
from elmscreen.methods.costs import Costs
from elmscreen.methods.registry import METHODS
from elmscreen.methods.settings import MethodSettings
from elmscreen.problems import InputError, listing
from elmscreen.reading.rules import parse_rule
from elmscreen.reading.vocabulary import folded
from elmscreen.running import words
from elmscreen.running.spec import RunSpec, specify_run
from elmscreen.running.variations.axes import MAIN, OPTIONS, Axes, is_list, refusal

_REQUEST = ("method", "preset", "seed")
_DESIGN = {item.name for item in fields(Design)}
_OF_ANY_METHOD = (_DESIGN | {item.name for item in fields(MethodSettings)}) - {"n_hidden"}
"""The settings that mean the same under another method."""
_IMPLIED = {"connectivity": "pearson", "fisher_z": False}
_READING_SECONDS = 1e-6
"""For each value of a cohort."""


@contextmanager
def blamed_on(variation: str) -> Iterator[None]:
    """Say in which variation the input is at fault."""
    try:
        yield
    except InputError as error:
        first, *rest = (replace(p, option="vary") for p in error.problems if p.severity == "error")
        cause = f'The variation "{variation}" cannot be run. {first.cause}'
        raise InputError(replace(first, cause=cause), *rest) from None


@dataclass(frozen=True)
class Variation:
    values: dict[str, Any]
    """Of every name that the grid varies."""
    description: str
    options: dict[str, Any]
    """All of its cohort options."""
    request: RunSpec
    """With only the settings that depart from its preset."""
    may_use_gpu: bool

    def spec(self, description: Mapping[str, Any]) -> RunSpec:
        """Complete, and checked against its own cohort."""
        request, settings = self.request, self.request.settings
        if not description["covariates"] and "covariates" in self.values:
            settings = settings | {"reference_group": None}
        with blamed_on(self.description):
            return specify_run(
                description,
                request.method,
                request.preset,
                request.seed,
                settings,
                lambda: self.may_use_gpu,
            )


def column_of(rule: str) -> str:
    return folded(parse_rule(rule).column)


def _canonical(name: str, value: Any) -> Any:
    """Equal for two spellings of the same option."""
    if is_list(name):
        value = [str(parse_rule(rule)) for rule in value or []] if name == "where" else value
        return sorted(text.casefold() for text in value or [])
    return _IMPLIED.get(name) if value is None and name in _IMPLIED else value


def _departures(spec: RunSpec) -> dict[str, Any]:
    method = METHODS[spec.method]
    preset = asdict(method.presets[spec.preset]) | asdict(method.design)
    derived = ["device", *["n_folds", "n_repeats"] * (spec.settings["split"] == "sites")]
    return {n: v for n, v in spec.settings.items() if v != preset[n] and n not in derived}


class Grid:
    """``variations[0]`` is the main analysis: the request as it is without the grid.

    ``description`` and ``options`` are those of the main analysis's cohort.
    """

    def __init__(
        self, axes: Axes, main: RunSpec, description: Mapping[str, Any], options: Mapping[str, Any]
    ) -> None:
        self.axes, self.main = axes, main
        self._description, self._options = description, dict(options)
        known = {*_REQUEST, *OPTIONS, *words.SETTINGS, *main.settings}
        if unknown := [name for name in axes if name not in known]:
            fix = f"The settings are: {', '.join([*_REQUEST, *main.settings])}."
            raise refusal(f"There is no setting or cohort option {listing(unknown)}.", fix)
        rules = (rule for value in axes.get("where", []) if value != MAIN for rule in value)
        self._ruled = set(map(column_of, rules))
        self._main_values = self._values(main, self._options)
        distinct: dict[str, Variation] = {}
        for point in [[MAIN] * len(axes), *product(*axes.values())]:
            variation = self._at({n: v for n, v in zip(axes, point, strict=True) if v != MAIN})
            distinct.setdefault(
                repr([_canonical(*item) for item in variation.values.items()]), variation
            )
        self.variations = list(distinct.values())
        if len(self.variations) == 1:
            raise refusal("Every variation is the main analysis itself.", "Give other values.")

    @property
    def screens(self) -> bool:
        """Whether something varies that only the screening feels, so that each must screen."""
        return any(name not in (*OPTIONS, *_DESIGN) for name in self.axes)

    def is_reread(self, variation: Variation) -> bool:
        return variation.options != self._options

    def _is_varied(self, rule: str) -> bool:
        """Of the main analysis's rules, those on a column that the grid has rules for."""
        return not self._ruled or column_of(rule) in self._ruled

    def _values(self, spec: RunSpec, options: Mapping[str, Any]) -> dict[str, Any]:
        values = _IMPLIED | dict(options) | spec.settings | vars(spec)
        values["where"] = list(filter(self._is_varied, options.get("where", [])))
        return {name: values.get(name) for name in self.axes}

    def _rules_with(self, rules: list[str]) -> list[str]:
        """They replace the main analysis's rules on their columns; none lifts all that vary."""
        columns = set(map(column_of, rules))
        kept = [
            rule
            for rule in self._options.get("where", [])
            if (column_of(rule) not in columns if rules else not self._is_varied(rule))
        ]
        return [*kept, *rules]

    def _changed_options(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        options = dict(self._options)
        for name in filter(OPTIONS.__contains__, changes):
            value = self._rules_with(changes[name]) if name == "where" else changes[name]
            if _canonical(name, value) != _canonical(name, options.get(name)):
                options[name] = value
        return {name: value for name, value in options.items() if value not in (None, [])}

    def _difference(self, name: str, value: Any) -> str:
        if name == "where" and not value:
            return f"Without the rule {words.value_words(name, self._main_values[name])}"
        return words.in_words(name, value)

    def _at(self, changes: Mapping[str, Any]) -> Variation:
        main, asked = self.main, "; ".join(words.in_words(*item) for item in changes.items())
        method, preset, seed = (changes.get(name, getattr(main, name)) for name in _REQUEST)
        if not (str(seed).isascii() and str(seed).isdigit() and len(str(seed)) < 20):
            raise refusal(f"The seed {listing([seed])} is no whole number from 0 up.")
        settings = {
            name: value
            for name, value in _departures(main).items()
            if method == main.method or name in _OF_ANY_METHOD
        }
        settings |= {n: v for n, v in changes.items() if n not in (*OPTIONS, *_REQUEST)}
        request = RunSpec(method, preset, int(seed), settings | {"n_permutations": 0})
        options = self._changed_options(changes)
        draft = Variation(dict(changes), asked, options, request, main.settings["device"] == "gpu")
        values = self._values(self.expected_spec(draft), options)
        differences = [
            self._difference(name, value)
            for name, value in values.items()
            if _canonical(name, value) != _canonical(name, self._main_values[name])
        ]
        return replace(draft, values=values, description="; ".join(differences) or "Main analysis")

    def expected_spec(self, variation: Variation) -> RunSpec:
        """Before its cohort is read, the main analysis's stands in for it."""
        covariates = variation.options.get("covariates", []) if "covariates" in self.axes else None
        changed = {} if covariates is None else {"covariates": covariates}
        return variation.spec({**self._description, **changed})

    def expected_costs(self) -> list[Costs[Any]]:
        """Of each variation, without the main analysis."""
        costs = []
        for variation in self.variations[1:]:
            description = dict(self._description)
            if "connectivity" in self.axes:
                is_tangent = variation.values["connectivity"] == "tangent"
                description["tangent_regions"] = is_tangent * description["n_regions"]
            costs.append(self.expected_spec(variation).costs(description))
        return costs

    @property
    def _n_values(self) -> int:
        return int(self._description["n_subjects"] * self._description["n_features"])

    @property
    def reading_seconds(self) -> float:
        rereads = any(map(self.is_reread, self.variations))
        return rereads * (1 + _READING_SECONDS * self._n_values)

    @property
    def seconds(self) -> float:
        """On one core, besides the main analysis; less where variations share work."""
        costs = self.expected_costs()
        fits = sum(
            cost.design.n_outer_folds * (cost.permuted - cost.tangent)
            + cost.findings
            + self.screens * cost.screening
            for cost in costs
        )
        return self.reading_seconds + fits + max(c.design.n_splits * c.tangent for c in costs)

    @property
    def peak_bytes(self) -> int:
        """A process also holds the features of up to two variations, each in two forms."""
        costs = [self.main.costs(self._description), *self.expected_costs()]
        return max(cost.peak_bytes for cost in costs) + 32 * self._n_values * bool(
            self.reading_seconds
        )
