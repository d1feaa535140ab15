"""Repeated scans as uncorrelated rows: each person's mean, and contrasts within a person.

In a matched cohort the rows are contrasts between the people of a set, as in a paired test.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from elmscreen.arrays import Array, chunks
from elmscreen.data.subjects import Subjects, codes
from elmscreen.inference.regression import basis_of, dots, ratio, residuals

_SCORE_BANDS = 4


def nuisance_columns(subjects: Subjects, covariates: Array) -> Array:
    """(subjects, columns): each site's indicator, and the covariates on a like scale."""
    sites = np.eye(subjects.site.max() + 1)[subjects.site]
    varying = residuals(covariates.T, basis_of(sites))
    return np.hstack([sites, ratio(varying.T, np.abs(varying).max(axis=1))])


def label_columns(subjects: Subjects, positive: int) -> Array:
    """(subjects, columns): the score, the positive class's indicator, or each class's."""
    if subjects.value is not None:
        centred = subjects.value - subjects.value.mean()
        return ratio(centred, centred.std())[:, None]
    indicators: Array = np.eye(subjects.n_classes)[subjects.y]
    return indicators[:, [positive]] if subjects.n_classes == 2 else indicators


def members(group: Array) -> list[Array]:
    """The rows of each group, as one (groups, size) array for each size."""
    order, sizes = np.argsort(group, kind="stable"), np.bincount(group)
    return [
        order[sizes[group[order]] == size].reshape(-1, size) for size in np.unique(sizes[sizes > 0])
    ]


@dataclass(frozen=True)
class Stratum:
    """Rows that share one kind of error."""

    weights: sparse.csr_array
    """(rows, scans): how each row is made."""
    contrasts: sparse.csr_array | None
    """(rows, scans or people), if the rows are contrasts: of those whose labels are exchanged."""
    person: Array
    """For each row, the person or the matched set. Their signs are flipped as one."""
    block: Array
    """For each row, the site, matched set or person within which labels are exchanged."""
    band: Array
    """For each row, a class or a band of the score. Bands may differ in spread."""
    nuisance: Array
    """(scans, columns), as is ``labels``."""
    labels: Array

    def rows(self, values: Array) -> Array:
        """(features, rows) from (features, scans). A mean is of the scans that have a value."""
        if self.weights.shape[0] == self.weights.shape[1]:
            return values[:, self.weights.indices]
        if self.contrasts is not None:
            return np.asarray(values @ self.weights.T)
        observed = np.isfinite(values)
        share = observed @ self.weights.T
        means: Array = np.where(observed, values, 0) @ self.weights.T
        return means / np.where(share > 0, share, np.nan)

    @cached_property
    def basis(self) -> Array:
        return basis_of(self.weights @ self.nuisance)

    @cached_property
    def label(self) -> Array:
        """(columns, rows): what the nuisance leaves of the label."""
        return residuals((self.weights @ self.labels).T, self.basis)

    @property
    def df(self) -> int:
        return len(self.basis) - int(self.basis.shape[1])

    def permuted(self, label: Array, n_draws: int, rng: np.random.Generator) -> Array:
        """(draws, columns, rows) from (columns, rows)."""
        group, contrasts = self.block, self.contrasts
        if contrasts is not None:
            label = label @ contrasts
            # Scans that take no part make one more block, of zeros.
            group = np.full(label.shape[1], self.block.max() + 1)
            rows, scans = contrasts.nonzero()
            group[scans] = self.block[rows]
        drawn = np.empty((n_draws, *label.shape), np.float32)
        for places in members(group):
            donors = rng.permuted(np.broadcast_to(places, (n_draws, *places.shape)), axis=-1)
            for column, values in enumerate(label):
                drawn[:, column, places] = values[donors]
        if contrasts is not None:
            flat = drawn.reshape(-1, group.size) @ contrasts.T
            drawn = flat.reshape(n_draws, len(label), -1).astype(np.float32)
        return drawn

    def spreads(self, values: Array) -> Array:
        """Each feature's residual standard deviation."""
        left = (residuals(self.rows(values[part]), self.basis) for part in chunks(*values.shape))
        spreads: Array = np.sqrt(np.concatenate([dots(part, part) for part in left]) / self.df)
        return spreads


def _between(subjects: Subjects, nuisance: Array, labels: Array) -> Stratum:
    person, first = subjects.person, subjects.first_rows
    weights = sparse.csr_array((1 / np.bincount(person)[person], (person, np.arange(person.size))))
    band = subjects.y[first]
    if subjects.value is not None:
        score = weights @ subjects.value
        band = _SCORE_BANDS * np.sort(score).searchsorted(score) // score.size
    site = subjects.site[first]
    return Stratum(weights, None, person[first], site, codes(band), nuisance, labels)


def _within(group: Array, wanted: Array, nuisance: Array, labels: Array) -> Stratum:
    """Contrasts within each ``group``, among the ``wanted``."""
    places = np.flatnonzero(wanted)
    groups = members(group[places])
    blocks = [
        sparse.kron(sparse.eye(len(of_size)), linalg.helmert(of_size.shape[1]))
        for of_size in groups
    ]
    order = places[np.concatenate([of_size.ravel() for of_size in groups])]
    weights = sparse.csr_array(sparse.block_diag(blocks) @ sparse.eye(group.size).tocsr()[order])
    owner = group[places[np.concatenate([of_size[:, 1:].ravel() for of_size in groups])]]
    return Stratum(weights, weights, owner, owner, np.zeros_like(owner), nuisance, labels)


def _matched(subjects: Subjects, people: Stratum) -> list[Stratum]:
    """From the stratum of people's means. Someone whose match is not tested takes no part."""
    sets = subjects.block[subjects.first_rows]
    if not (has_match := np.bincount(sets)[sets] > 1).any():
        return []
    stratum = _within(sets, has_match, people.nuisance, people.labels)
    return [replace(stratum, weights=stratum.weights @ people.weights)]


def strata_of(subjects: Subjects, nuisance: Array, labels: Array) -> list[Stratum]:
    """Those in which the nuisance leaves something of the label to test."""
    person = subjects.person
    differs = (labels != labels[subjects.first_rows][person]).any(axis=1)
    strata = [_between(subjects, nuisance, labels)]
    if subjects.matched is not None:
        strata = _matched(subjects, strata[0])
    elif differs.any():
        strata.append(_within(person, np.bincount(person, differs)[person] > 0, nuisance, labels))
    return [stratum for stratum in strata if 0 < basis_of(stratum.label.T).shape[1] < stratum.df]
