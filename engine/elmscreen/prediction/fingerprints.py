"""Recognising a model's training subjects in a new cohort, without keeping their ids or values."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.cohort import Cohort
from elmscreen.preprocessing.preprocessor import Preprocessor
from elmscreen.reading.features.ids import id_key

_FEWEST_PROBES, _MOST_PROBES = 10, 64
_SIZE = 8
# Rounding to two digits moves a print by less than this; two people are some twenty times as far.
_NEAR = 0.2


def _hashed(ids: Iterable[str]) -> Array:
    digests = (hashlib.sha256(id_key(name).encode()).digest()[:8] for name in ids)
    return np.frombuffer(b"".join(digests), "<u8")


@dataclass(frozen=True)
class Fingerprints:
    id_hashes: Array
    probes: list[str]
    """The features that prints are made from."""
    probe_mean: Array
    projection: Array
    prints: Array

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        n_features = len(cohort.features)
        n_probes = min(n_features, _MOST_PROBES) * (n_features >= _FEWEST_PROBES)
        places = np.linspace(0, n_features - 1, n_probes).round().astype(int)
        scaler = Preprocessor.fit(cohort.X[:, places], scaling="standard")
        directions = (
            np.random.default_rng(0).normal(size=(n_probes, _SIZE)) / max(n_probes, 1) ** 0.5
        )
        return cls(
            np.unique(_hashed([*cohort.subjects, *(cohort.people or [])])),
            [cohort.features[place] for place in places],
            scaler.mean,
            scaler.gain[:, None] * directions,
            scaler.transform(cohort.X[:, places]) @ directions,
        )

    def same_id(self, cohort: Cohort) -> Array:
        subject, person = _hashed(cohort.subjects), _hashed(cohort.people or cohort.subjects)
        return np.isin(subject, self.id_hashes) | np.isin(person, self.id_hashes)

    def _offsets(self, cohort: Cohort) -> Array | None:
        """The probes' distances from the training mean; None if the cohort lacks any."""
        place = {name: index for index, name in enumerate(cohort.features)}
        if not self.projection.any() or not all(name in place for name in self.probes):
            return None
        offsets: Array = cohort.X[:, [place[name] for name in self.probes]] - self.probe_mean
        return np.nan_to_num(offsets)

    def distance(self, cohort: Cohort) -> float:
        """How far a typical subject lies from the training mean, in standard deviations."""
        if (offsets := self._offsets(cohort)) is None:
            return 0.0
        return float(np.median(np.abs(offsets @ self.projection)))

    def same_data(self, cohort: Cohort) -> Array:
        from scipy.spatial import KDTree

        if (offsets := self._offsets(cohort)) is None:
            return np.zeros(len(cohort.subjects), bool)
        tree = KDTree(self.prints)
        # Where few patterns are possible, as with yes-or-no features, only a closer match counts.
        usual = np.median(tree.query(self.prints, k=2)[0][:, 1])
        near: Array = tree.query(offsets @ self.projection)[0] < min(_NEAR, usual / 4)
        return near
