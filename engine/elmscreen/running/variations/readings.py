"""The cohorts of a grid's variations, read again from the files and stored as results of units.

A row of values that the main cohort or another variation has is stored only once, so other
covariates or stricter rules take next to no room.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from elmscreen.arrays import Array, Payload, json_array
from elmscreen.compute.units import OnProgress, Results
from elmscreen.data.cohort import Cohort, Reader
from elmscreen.running.variations.axes import refusal
from elmscreen.running.variations.grid import Grid, Variation, blamed_on

READINGS = "readings/"
MOST_VALUES_IN_A_UNIT = 2**25
"""256 MB, which any database takes in one row. Each further unit reads the files anew."""


def fingerprint(*values: object) -> str:
    return hashlib.sha256(json_array(values).data).hexdigest()[:20]


def _row_digests(X: Array) -> list[str]:
    return [hashlib.sha256(row.tobytes()).hexdigest() for row in X]


@dataclass(frozen=True)
class Identity:
    """Fingerprints of a cohort's labelled subjects, which tell what work it can share."""

    people: str
    """Who is in it, with which labels, and who must stay together in a fold."""
    sites: str
    values: str
    whole: str

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        cohort = cohort.labelled()
        people = fingerprint(cohort.subjects, cohort.labels, cohort.people, cohort.matched_sets)
        values = fingerprint(_row_digests(cohort.X), cohort.features, cohort.tangent_regions)
        networks = [region.lobe for region in cohort.regions]
        whole = fingerprint(
            people, cohort.sites, values, cohort.covariates, cohort.matched_on, networks
        )
        return cls(people, fingerprint(cohort.sites), values, whole)


@dataclass(frozen=True)
class _Part(Payload):
    """The unit ``readings/GRID/P``. All but ``values`` is the same in each part."""

    values: Array
    """Its share of the rows that the main cohort lacks, end to end."""
    n_parts: int
    cohorts: dict[str, Array]
    """Each one's bytes, without its values."""
    starts: dict[str, Array]
    """Where each of its rows starts, counting on from the main cohort's values."""
    about: dict[str, Any]
    """Each one's description and identity."""


class Readings:
    def __init__(self, grid: Grid, main: Cohort, read: Reader | None) -> None:
        self._main, self._read = main, read
        self._wanted: dict[str, Variation] = {}
        for variation in filter(grid.is_reread, grid.variations):
            self._wanted.setdefault(fingerprint(variation.options), variation)
        self._prefix = f"{READINGS}{fingerprint(list(self._wanted))}/"
        self._of_main = main.describe(), Identity.of(main)

    def _part(self, results: Results, number: int = 0) -> _Part:
        return _Part.from_arrays(results[f"{self._prefix}{number}"])

    def keys_left(self, results: Results) -> list[str]:
        n_parts = (
            self._part(results).n_parts if f"{self._prefix}0" in results else bool(self._wanted)
        )
        return [key for n in range(n_parts) if (key := f"{self._prefix}{n}") not in results]

    def _cohorts(self) -> Iterator[tuple[str, Cohort]]:
        """The main analysis's options must give its cohort, or the variations would differ from
        it in more than they say."""
        if self._read is None:
            cause = "The cohort was not read from files, so its options cannot vary."
            raise refusal(cause, "Vary only settings.")
        cohorts = self._read([self._main.options, *(v.options for v in self._wanted.values())])
        if next(cohorts).digest() != self._main.digest():
            raise refusal(
                "The cohort is no longer what its files give, so its options cannot vary.",
                "Start a new run on the cohort as it is read now, or vary only settings.",
            )
        for name, variation in self._wanted.items():
            with blamed_on(variation.description):
                cohort = next(cohorts)
            variation.spec(cohort.describe())
            yield name, cohort

    def compute(self, key: str, on_progress: OnProgress) -> Payload:
        X = self._main.X
        start_of = {digest: row * X.shape[1] for row, digest in enumerate(_row_digests(X))}
        new, end = [np.empty(0)], X.size
        cohorts, starts, about = {}, {}, {}
        for index, (name, cohort) in enumerate(self._cohorts()):
            on_progress(index / len(self._wanted))
            digests = _row_digests(cohort.X)
            for digest, row in zip(digests, cohort.X, strict=True):
                if start_of.setdefault(digest, end) == end:
                    new.append(row.copy())
                    end += row.size
            starts[name] = np.array([start_of[digest] for digest in digests])
            cohorts[name] = np.frombuffer(replace(cohort, X=cohort.X[:0]).to_bytes(), np.uint8)
            about[name] = [cohort.describe(), vars(Identity.of(cohort))]
        parts = np.split(
            np.concatenate(new), range(MOST_VALUES_IN_A_UNIT, end - X.size, MOST_VALUES_IN_A_UNIT)
        )
        return _Part(parts[int(key.removeprefix(self._prefix))], len(parts), cohorts, starts, about)

    def about(self, results: Results, variation: Variation) -> tuple[dict[str, Any], Identity]:
        """The description of its cohort, and its identity."""
        if (name := fingerprint(variation.options)) not in self._wanted:
            return self._of_main
        description, identity = self._part(results).about[name]
        return description, Identity(**identity)

    def cohort(self, results: Results, variation: Variation) -> Cohort:
        if (name := fingerprint(variation.options)) not in self._wanted:
            return self._main
        first = self._part(results)
        cohort = Cohort.from_bytes(first.cohorts[name].tobytes())
        starts, width, known = first.starts[name], len(cohort.features), self._main.X.ravel()
        if starts.max() >= known.size:
            parts = (self._part(results, number).values for number in range(first.n_parts))
            known = np.concatenate([known, *parts])
        return replace(cohort, X=np.stack([known[start : start + width] for start in starts]))
