"""Pairs of features that matter only jointly.

Millions of pairs are too many to permute. So a pair is reduced to one sign for each scan, and
Hoeffding's inequality bounds the chance of its agreement with the label, whatever the features'
distribution. Bonferroni's correction counts every pair that could have been chosen.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from elmscreen.arrays import Array, chunks
from elmscreen.inference.regression import basis_of, dots, ratio, residuals
from elmscreen.inference.results import PAIR_SHARE, Pairs

_MOST_CANDIDATES = 200
_LEEWAY = 0.8
"""A candidate needs this share of the score at which it could count: gaps blur the search."""
_SUPPRESSOR_CORRELATION = (0.7, 0.9999)
"""Below the first, a partner with no effect cannot double a feature's; above it is a copy."""


@dataclass(frozen=True)
class PairSearch:
    X: Array
    """(scans, features)"""
    person: Array
    basis: Array
    """(scans, columns) of the nuisance."""
    labels: Array
    """(scans, columns). Each column is searched by itself."""
    n_products: float = 2e10
    """Multiplications allowed to each of the two searches."""

    @cached_property
    def _left(self) -> Array:
        """(features, scans): residuals of length 1."""
        left = np.empty(self.X.shape[::-1], np.float32)
        for part in chunks(len(left), len(self.X)):
            left[part] = _unit(residuals(self._values(part), self.basis))
        return left

    def _values(self, features: Array | slice) -> Array:
        return np.ascontiguousarray(self.X[:, features].T, float)

    @cached_property
    def _people(self) -> sparse.csr_array:
        scans = np.arange(self.person.size)
        return sparse.csr_array((np.ones(scans.size), (scans, self.person)))

    @property
    def _budget(self) -> float:
        """In pairs."""
        return self.n_products / self.labels.size

    @cached_property
    def _searched(self) -> Array:
        """All features, or those nearest to having two modes, whose signs say most."""
        nearness = [np.abs(self._left[part]).sum(axis=1) for part in chunks(*self._left.shape)]
        order = np.argsort(-np.concatenate(nearness), kind="stable")
        return np.sort(order[: int(np.sqrt(2 * self._budget))])

    def pairs(self, share: float = PAIR_SHARE) -> Pairs:
        """``share`` of the family-wise error is divided between the two kinds."""
        n_searched, n_features = self._searched.size, self.X.shape[1]
        candidates, scores, kinds = [], [], []
        for label in residuals(self.labels.T, self.basis):
            interacting, suppressing = self._interacting(label), self._suppressing(label)
            candidates += [interacting, suppressing]
            scores += [self._interaction(label, interacting), self._suppression(label, suppressing)]
            kinds += [np.zeros(len(interacting), bool), np.ones(len(suppressing), bool)]
        features, z, suppressor = (
            np.sort(np.vstack(candidates)),
            np.hstack(scores),
            np.hstack(kinds),
        )
        n_tests = self.labels.shape[1] * np.where(
            suppressor, n_features, n_searched * (n_searched - 1) / 2
        )
        log_p = np.log(2 * n_tests / (share / 2)) - np.square(z) / 2
        order = np.argsort(log_p, kind="stable")
        order = order[np.sort(np.unique(features[order], axis=0, return_index=True)[1])]
        order = order[log_p[order] < 0]
        p = np.maximum(np.exp(log_p[order]), np.finfo(float).tiny)
        return Pairs(features[order], suppressor[order], z[order], p, np.array(n_searched))

    def _interacting(self, label: Array) -> Array:
        """(candidates, 2): the pairs whose agreement in sign follows the label most closely."""
        signs = np.sign(self._left[self._searched])
        weighted = signs * ratio(label, self._bound(label[None])).astype(np.float32)
        pairs, scores = np.empty((0, 2), np.int64), np.empty(0)
        least = _LEEWAY * np.sqrt(4 * np.log(len(signs)))
        for part in chunks(len(signs), len(signs), 2_000_000):
            sizes = np.abs(weighted[part] @ signs[part.start :].T)
            places = np.column_stack(np.divmod(np.flatnonzero(sizes > least), sizes.shape[1]))
            places = places[places[:, 0] < places[:, 1]]
            pairs = np.vstack([pairs, places + part.start])
            scores = np.hstack([scores, sizes[places[:, 0], places[:, 1]]])
            best = np.argsort(-scores, kind="stable")[:_MOST_CANDIDATES]
            pairs, scores = pairs[best], scores[best]
            if best.size == _MOST_CANDIDATES:
                least = scores[-1]
        return np.asarray(self._searched[pairs])

    def _suppressing(self, label: Array) -> Array:
        """(candidates, 2): the strongest features, each with the one that is most like it.

        Partners are chosen without the label, so there is one possible pair for each feature.
        """
        left = self._left
        n_leads = min(_MOST_CANDIDATES, int(self._budget / len(left)) + 1)
        alone = left @ label.astype(np.float32)
        leads = np.argsort(-np.abs(alone), kind="stable")[:n_leads]
        low, high = _SUPPRESSOR_CORRELATION
        correlations = left[leads] @ left.T
        correlations[np.abs(correlations) > high] = 0
        partners = np.abs(correlations).argmax(axis=1)
        r = correlations[np.arange(leads.size), partners]
        given = np.abs(alone[partners] - r * alone[leads]) / np.sqrt(1 - np.square(r))
        promising = (np.abs(r) > low) & (given > _LEEWAY * np.abs(alone[leads]))
        return np.asarray(np.column_stack([leads, partners])[promising])

    def _on_shared_scans(self, label: Array, pairs: Array) -> tuple[Array, Array, Array]:
        """The label and the two features, (pairs, scans), missing wherever either feature is."""
        a, b = self._values(pairs[:, 0]), self._values(pairs[:, 1])
        gaps = np.where(np.isfinite(a) & np.isfinite(b), 0, np.nan)
        return label + gaps, a + gaps, b + gaps

    def _interaction(self, label: Array, pairs: Array) -> Array:
        """The product must follow the label too, once each feature's own effect is removed."""
        x, a, b = self._on_shared_scans(label, pairs)
        x, full = residuals(x, self.basis), basis_of(np.hstack([self.basis, self.labels]))
        signs = np.sign(residuals(a, self.basis) * residuals(b, self.basis))
        product = residuals(residuals(a, full) * residuals(b, full) + 0 * a, self.basis)
        return _weaker(self._bounded(x, signs), self._robust(x, product))

    def _suppression(self, label: Array, pairs: Array) -> Array:
        """Each feature, given the other, must say more than either says alone."""
        x, a, b = (
            _unit(residuals(part, self.basis)) for part in self._on_shared_scans(label, pairs)
        )
        alone = np.maximum(np.abs(self._robust(x, a)), np.abs(self._robust(x, b)))
        correlation, z = dots(a, b)[:, None], np.full(len(pairs), np.inf)
        for partial in (a - correlation * b, b - correlation * a):
            given = self._robust(x, partial)
            z = np.minimum(z, _weaker(self._bounded(x, np.sign(partial)), given))
            z[np.abs(given) <= alone] = 0
        return z

    def _bound(self, x: Array) -> Array:
        """People are independent, and each adds at most the size of their scans' labels."""
        return np.asarray(np.linalg.norm(np.abs(x) @ self._people, axis=1))

    def _bounded(self, x: Array, signs: Array) -> Array:
        """A z that exceeds t in size with a chance of at most 2 exp(-t^2 / 2)."""
        return ratio(dots(x, signs), self._bound(x))

    def _robust(self, x: Array, values: Array) -> Array:
        """The score test's z, with a variance that allows for unequal spread and for people."""
        by_person = (x * values) @ self._people
        return ratio(by_person.sum(axis=1), np.linalg.norm(by_person, axis=1))


def _unit(values: Array) -> Array:
    return ratio(values, np.sqrt(dots(values, values))[:, None])


def _weaker(a: Array, b: Array) -> Array:
    """The smaller size, or 0 where the signs disagree."""
    return np.asarray(np.minimum(np.abs(a), np.abs(b)) * (a * b > 0))
