"""A cohort: the subjects' features, and what is known about the subjects and the features."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal, Self, TypedDict

import numpy as np

from elmscreen.arrays import Array, chunks, json_array, json_value, pack, unpack
from elmscreen.data.obstacles import Labelled
from elmscreen.problems import Problem

TRAITS = {"age": "age", "sex": "sex", "head_size": "head size", "motion": "head motion"}
"""The usual confounds, which are noticed without being asked for, and what to call them."""

type Reader = Callable[[Sequence[Mapping[str, Any]]], Iterator["Cohort"]]
"""Reads a cohort's files with each of these sets of cohort options."""
type StepKind = Literal["read", "labels", "rule", "matching"]


class Step(TypedDict):
    """One that removed subjects from a cohort, and who was left, in all and by group."""

    step: str
    kind: StepKind
    n_left: int
    left: dict[str, int]
    n_missing: int
    """How many it removed for an empty cell."""


@dataclass(frozen=True)
class Region:
    name: str
    lobe: str = ""
    """The network, in an atlas that has networks."""
    x: float | None = None
    """With ``y`` and ``z``, the centre in MNI millimetres."""
    y: float | None = None
    z: float | None = None
    as_read: str = ""
    """Its number or code in the files, if ``name`` is from an atlas that was recognised."""


@dataclass(frozen=True, kw_only=True)
class Cohort:
    """Everything given per subject follows the rows of ``X``."""

    X: Array
    """(subjects, features) in float64, as read. A missing value is NaN."""
    subjects: list[str]
    features: list[str]
    kind: str
    regions: list[Region] = field(default_factory=list)
    feature_regions: Array | None = None
    """(features, 2) indices into ``regions``. A measure of one region has -1 for the second."""
    tangent_regions: int = 0
    """If set, the first features are the shrunk correlations between this many regions, which a
    run maps to the tangent space at its training subjects' mean."""
    labels: list[str] | None = None
    """An empty text where the label is missing. Runs leave those subjects out."""
    continuous: bool = False
    """Whether the labels are numbers on a scale, such as age, rather than groups."""
    positive: str | None = None
    sites: list[str] | None = None
    people: list[str] | None = None
    covariates: dict[str, list[Any]] = field(default_factory=dict)
    """Each holds numbers or texts, and None where the value is missing."""
    demographics: dict[str, list[Any]] = field(default_factory=dict)
    """Those of `TRAITS` that the table has. Reviewed and used as baselines, never corrected for."""
    trait_columns: dict[str, str] = field(default_factory=dict)
    phenotypes: dict[str, list[Any]] = field(default_factory=dict)
    """The label table's columns and the data's quality, held as ``covariates`` are."""
    matched_sets: list[int] | None = None
    """Subjects of one number were matched with each other."""
    matched_on: list[str] = field(default_factory=list)
    calipers: dict[str, float] = field(default_factory=dict)
    """For each number that was matched on, in its own units. The other columns are equal."""
    before_matching: dict[str, dict[str, float | None]] = field(default_factory=dict)
    """The standardised differences, by column and level."""
    flow: list[Step] = field(default_factory=list)
    roster: Cohort | None = field(default=None, repr=False)
    """Everyone before rules and matching, without features. `to_bytes` leaves it out."""
    reread: Reader | None = field(default=None, repr=False, compare=False)
    """Set where it was read from files on this machine. `to_bytes` leaves it out."""
    options: dict[str, Any] = field(default_factory=dict)
    """The cohort options that it was read with."""
    all_labels: dict[str, int] = field(default_factory=dict)
    """The label column's values and their counts, before groups were chosen."""
    columns: dict[str, str] = field(default_factory=dict)
    """Which table column served as ``id_column``, ``label_column`` and so on."""
    table_columns: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    synthetic: bool = False

    @property
    def y(self) -> Array | None:
        """The labels as an array, for scikit-learn."""
        if self.labels and self.continuous:
            return np.array([float(label or "nan") for label in self.labels])
        return None if self.labels is None else np.array(self.labels)

    def by_region(self, values: Array) -> Array:
        """For each region, the sum of ``values`` over its features."""
        if (ends := self.feature_regions) is None:
            return np.empty(0)
        return np.bincount(ends.ravel() + 1, np.repeat(values, 2), len(self.regions) + 1)[1:]

    def labelled(self) -> Self:
        """The subjects who have a label."""
        return self.take([row for row, label in enumerate(self.labels or []) if label])

    def take(self, rows: list[int]) -> Self:
        if rows == list(range(len(self.subjects))):
            return self

        def pick(values: list[Any] | None) -> Any:
            return None if values is None else [values[row] for row in rows]

        return replace(
            self,
            X=self.X[rows],
            subjects=pick(self.subjects),
            labels=pick(self.labels),
            sites=pick(self.sites),
            people=pick(self.people),
            covariates={name: pick(values) for name, values in self.covariates.items()},
            demographics={name: pick(values) for name, values in self.demographics.items()},
            phenotypes={name: pick(values) for name, values in self.phenotypes.items()},
            matched_sets=pick(self.matched_sets),
        )

    def without_features(self) -> Self:
        return replace(self, X=np.empty((len(self.X), 0)), features=[], feature_regions=None)

    def obstacles(self) -> list[Problem]:
        """What about the labels, sites and covariates would make a run's answer wrong."""
        cohort = replace(self.without_features(), phenotypes={}).labelled()
        design = Labelled(cohort.labels or [], cohort.people or cohort.subjects, self.continuous)
        return list(design.obstacles(self.columns, cohort.sites, cohort.covariates))

    def describe(self) -> dict[str, Any]:
        """What a user checks before a run, and all that a run's settings are checked against."""
        people, labels = self.people or self.subjects, self.labels or [""] * len(self.subjects)
        labelled = {person for person, label in zip(people, labels, strict=True) if label}
        sites = self.sites or [""] * len(labels)
        groups = [""] * len(labels) if self.continuous else labels
        pairs, placed = set(zip(groups, people, strict=True)), set(zip(groups, sites, strict=True))
        return {
            "kind": self.kind,
            "synthetic": self.synthetic,
            "n_subjects": len(self.subjects),
            "n_people": len(set(people)),
            "n_features": len(self.features),
            "n_regions": len(self.regions),
            "tangent_regions": self.tangent_regions,
            "n_missing": int(np.isnan(self.X).sum()),
            "classes": dict(sorted(Counter(filter(None, groups)).items())),
            "class_people": dict(sorted(Counter(label for label, _ in pairs if label).items())),
            "class_sites": dict(Counter(label for label, _ in placed if label)),
            "continuous": self.continuous,
            "n_values": len(set(labels) - {""}),
            "n_labelled_people": len(labelled),
            "n_labelled_sites": len({s for s, label in zip(sites, labels, strict=True) if label}),
            "all_labels": self.all_labels,
            "positive": self.positive,
            "sites": dict(sorted(Counter(self.sites or []).items())),
            "covariates": list(self.covariates),
            "matched_on": self.matched_on,
            "n_matched_sets": len(set(self.matched_sets or [])),
            "columns": self.columns,
            "trait_columns": self.trait_columns,
            "table_columns": self.table_columns,
            "obstacles": [asdict(problem) for problem in self.obstacles()],
        }

    def digest(self) -> str:
        """SHA-256 of all that a run's figures depend on."""
        names = ("subjects", "features", "labels", "positive", "sites", "people", "covariates")
        digest = hashlib.sha256(json_array([getattr(self, name) for name in names]).data)
        for rows in chunks(len(self.X), self.X.shape[1]):
            values = self.X[rows]
            digest.update(
                np.ascontiguousarray(np.where(np.isnan(values), np.nan, values), "<f8").data
            )
        if self.matched_sets is not None:
            digest.update(json_array([self.matched_sets, self.matched_on]).data)
        return digest.hexdigest()

    def to_bytes(self) -> bytes:
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        del values["roster"], values["reread"]
        arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        rest = {name: value for name, value in values.items() if name not in arrays}
        for name in ("regions", "problems"):
            rest[name] = [asdict(item) for item in rest[name]]
        # Measured values hardly compress, and trying would take longer than reading them did.
        return pack({**arrays, "json": json_array(rest)}, compress=False)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = unpack(data)
        rest = json_value(arrays.pop("json"))
        rest["regions"] = [Region(**region) for region in rest["regions"]]
        rest["problems"] = [Problem.from_json(item) for item in rest["problems"]]
        values: dict[str, Any] = arrays | rest
        return cls(**values)
