"""What a model needs of a new cohort."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from elmscreen.arrays import json_value
from elmscreen.data.balance import cell_text
from elmscreen.data.cohort import Cohort
from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading.vocabulary import find_name, same_word


def _connectivity(cohort: Cohort) -> str | None:
    """None where the files held finished features, which could be of any kind."""
    given: str | None = cohort.options.get("connectivity")
    return given or ("pearson" if cohort.kind == "timeseries" else None)


@dataclass(frozen=True)
class Requirements:
    features: list[str]
    covariates: dict[str, list[str]]
    """Each one's levels; none for a number."""
    connectivity: str | None
    n_numbered_regions: int
    """Regions known only by number mean the same only in an atlas of the same size."""
    fisher_z: bool = False
    """Whether the cohort was read with that option."""
    codes: dict[str, list[float]] = field(default_factory=dict)
    """The two numbers of each covariate that has only two, such as a sex coded 1 and 2."""
    scales: dict[str, list[float]] = field(default_factory=dict)
    """The mean and the standard deviation of each other numeric covariate."""

    @classmethod
    def of(cls, cohort: Cohort, features: Iterable[int]) -> Self:
        levels = {
            name: sorted({value for value in values if isinstance(value, str)})
            for name, values in cohort.covariates.items()
        }
        n_numbered = sum(region.name.isdecimal() for region in cohort.regions)
        names = [cohort.features[i] for i in features]
        fisher_z = bool(cohort.options.get("fisher_z"))
        codes, scales = {}, {}
        for name, values in cohort.covariates.items():
            numbers = [] if levels[name] else [value for value in values if value is not None]
            if len(set(numbers)) == 2:
                codes[name] = sorted(set(map(float, numbers)))
            elif len(set(numbers)) > 2:
                scales[name] = [float(np.mean(numbers)), float(np.std(numbers))]
        return cls(names, levels, _connectivity(cohort), n_numbered, fisher_z, codes, scales)

    @classmethod
    def in_file(cls, content: bytes) -> Self:
        """Of a ``model.npz``, without opening the rest of it."""
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            return cls(**json_value(archive["names"])["needs"])

    def choices(self, covariate: str) -> list[str]:
        """The values that it took in training; none if it is a measurement."""
        return self.covariates[covariate] or list(map(cell_text, self.codes.get(covariate, [])))

    def match(self, cohort: Cohort) -> tuple[list[int], dict[str, list[Any]]]:
        """The features' columns in the cohort, and its covariates as the model spells them."""
        problems = []
        if self.features and self.features[0] not in cohort.features:
            cohort = _as_numbered(cohort, self.features[0])
        place = {name.casefold(): index for index, name in enumerate(cohort.features)}
        place |= {name: index for index, name in enumerate(cohort.features)}
        places = [
            next(
                (place[key] for key in (name, name.casefold(), _reversed(name)) if key in place), -1
            )
            for name in self.features
        ]
        theirs = type(self).of(cohort, [])
        if absent := [name for name, at in zip(self.features, places, strict=True) if at < 0]:
            cause = (
                f"The cohort lacks {counted(len(absent), 'feature')} of the model's: "
                f"{listing(absent, 4)}. It has {listing(cohort.features, 3)}."
            )
            problems.append(
                Problem(
                    cause, "Read it with the atlas and measures of the run.", items=tuple(absent)
                )
            )
        elif self.n_numbered_regions and theirs.n_numbered_regions != self.n_numbered_regions:
            sizes = self.n_numbered_regions, theirs.n_numbered_regions
            cause = f"The model has {sizes[0]} unnamed regions, and the cohort {sizes[1]}."
            problems.append(Problem(cause, "Use the same atlas for both."))
        kinds = {self.connectivity, theirs.connectivity}
        if len(kinds) > 1 and (None not in kinds or "tangent" in kinds):
            wanted, given = self.connectivity or "plain", theirs.connectivity or "plain"
            cause = f"The model takes {wanted} connectivity, and the cohort has {given}."
            problems.append(Problem(cause, "Read the cohort with the run's connectivity."))
        if self.fisher_z != theirs.fisher_z:
            cause = (
                f"Only {'the model' if self.fisher_z else 'the cohort'} has the option fisher_z."
            )
            problems.append(Problem(cause, "Read the cohort as the run's was read."))
        covariates = {}
        for name, levels in self.covariates.items():
            if (column := find_name(name, cohort.covariates)) is None:
                cause = f"The model corrects for {name}, which the cohort lacks."
                problems.append(Problem(cause, "Map one of its columns to that covariate."))
                continue
            spelled = {same_word(level): level for level in levels}
            values = cohort.covariates[column]
            covariates[name] = [
                spelled.get(same_word(cell_text(v))) if levels else v for v in values
            ]
            strange = {
                cell_text(given)
                for given, taken in zip(values, covariates[name], strict=True)
                if given is not None and (taken is None or (not levels and isinstance(given, str)))
            }
            if strange:
                held = listing(levels) or "numbers"
                cause = f"The covariate {name} holds {listing(sorted(strange))}, not {held}."
                problems.append(Problem(cause, "Recode those values, or leave their cells empty."))
        if problems:
            raise InputError(*problems)
        return places, covariates


def _as_numbered(cohort: Cohort, feature: str) -> Cohort:
    """With the files' own region numbers, if the model knows ``feature`` by those.

    Its training files need not have told their atlas, as these do.
    """
    if cohort.feature_regions is None or not any(region.as_read for region in cohort.regions):
        return cohort
    regions = [replace(region, name=region.as_read or region.name) for region in cohort.regions]
    features = [
        f"{regions[a].name}--{regions[b].name}" if b >= 0 else name
        for name, (a, b) in zip(cohort.features, cohort.feature_regions.tolist(), strict=True)
    ]
    return replace(cohort, regions=regions, features=features) if feature in features else cohort


def _reversed(name: str) -> str:
    """A connection has no direction, so its regions may come in either order."""
    return "--".join(name.casefold().split("--")[::-1])
