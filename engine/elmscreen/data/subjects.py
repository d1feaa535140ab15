"""Who is in a sample: targets, people and sites, and how they are split, weighted and scored."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from elmscreen.arrays import Array

MOST_CODES = 10
"""A label with more different numbers is a score."""
_BANDS = 5


def codes(values: object) -> Array:
    """Number the distinct values 0, 1, ... in sorted order."""
    return np.unique(np.asarray(values), return_inverse=True)[1].astype(np.int64)


def decide(outputs: Array) -> Array:
    """Class numbers from a network's outputs, which run along the last axis."""
    decided: Array = outputs[..., 0] > 0 if outputs.shape[-1] == 1 else outputs.argmax(axis=-1)
    return decided.astype(np.int64)


@dataclass(frozen=True)
class Subjects:
    """Class, person and site numbers, one of each for every row of a feature matrix.

    The `block` is the unit of every split, so that no scan is tested on a model that has seen
    another scan of the same head, or the person that it was matched with.
    """

    y: Array
    n_classes: int
    person: Array
    site: Array
    value: Array | None = None
    """A continuous target. Everyone is then of one class."""
    matched: Array | None = None
    """Each row's matched set."""

    @classmethod
    def of(
        cls,
        labels: object,
        person: object = None,
        site: object = None,
        *,
        continuous: bool = False,
        matched: object = None,
    ) -> Self:
        value = np.asarray(labels, float) if continuous else None
        y = codes(labels) * (not continuous)
        return cls(
            y,
            int(y.max()) + 1,
            np.arange(y.size) if person is None else codes(person),
            np.zeros(y.size, np.int64) if site is None else codes(site),
            value,
            None if matched is None else codes(matched),
        )

    def __len__(self) -> int:
        return self.y.size

    def __getitem__(self, rows: Array) -> Self:
        person, site = codes(self.person[rows]), self.site[rows]
        matched = None if self.matched is None else codes(self.matched[rows])
        return replace(self.relabelled(rows), person=person, site=site, matched=matched)

    def relabelled(self, rows: Array) -> Self:
        """With the targets of these rows, such as one of `permutations`."""
        value = None if self.value is None else self.value[rows]
        return replace(self, y=self.y[rows], value=value)

    def pooled(self) -> Self:
        """As if all came from one site."""
        return replace(self, site=np.zeros_like(self.site))

    def site_offsets(self, n_sites: int) -> Array:
        """How far each site's mean score lies from everyone's, then a 0 for any other site.

        All are 0 for classes, and for sites that have nobody here.
        """
        if self.value is None:
            return np.zeros(n_sites + 1)
        sums = np.bincount(self.site, self.value - self.offset, n_sites + 1)
        offsets: Array = sums / np.maximum(np.bincount(self.site, minlength=n_sites + 1), 1)
        return offsets

    def lowered(self, offsets: Array) -> Self:
        """With each row's offset taken off its score."""
        return self if self.value is None else replace(self, value=self.value - offsets)

    def centred_within_sites(self) -> Self:
        """With every site's mean score moved to everyone's."""
        return self.lowered(self.site_offsets(self.site.max() + 1)[self.site])

    def cut_at(self, threshold: float) -> Self:
        """A continuous target as two classes, low and high. Classes stay as they are."""
        if self.value is None:
            return self
        return replace(self, y=(self.value > threshold).astype(np.int64), n_classes=2, value=None)

    def threshold(self, quantile: float) -> float:
        """Where to cut so that both classes have members, whatever the ties."""
        if self.value is None:
            return np.nan
        below_top = self.value[self.value < self.value.max()]
        return float(min(np.quantile(self.value, quantile), below_top.max(initial=-np.inf)))

    @cached_property
    def first_rows(self) -> Array:
        """Each person's first row."""
        return np.unique(self.person, return_index=True)[1]

    @property
    def n_people(self) -> int:
        return self.first_rows.size

    @property
    def block(self) -> Array:
        """Each row's matched set or, without matching, its person."""
        return self.person if self.matched is None else self.matched

    @property
    def n_blocks(self) -> int:
        return int(self.block.max(initial=-1)) + 1

    @property
    def offset(self) -> float:
        """What is added to a network's outputs to give predictions."""
        return 0.0 if self.value is None else float(self.value.mean())

    @property
    def target(self) -> Array:
        """(subjects, outputs) to fit: the centred value, -1 and +1 for two classes, or one-hot."""
        if self.value is not None:
            return (self.value - self.offset)[:, None]
        if self.n_classes == 2:
            return (2.0 * self.y - 1)[:, None]
        return np.eye(self.n_classes)[self.y]

    def scores(self, outputs: Array) -> Array:
        """One column for each class, the largest being the decision; or the predicted value."""
        return np.concatenate([-outputs, outputs], -1) if self.n_classes == 2 else outputs

    @cached_property
    def share(self) -> Array:
        """Each row's part in a held-out figure: classes count equally, and so do their people."""
        pair = codes(self.person * self.n_classes + self.y)
        share: Array = 1 / np.bincount(pair)[pair]
        share /= np.bincount(self.y, share)[self.y]
        share /= share.sum()
        return share

    @cached_property
    def deviation(self) -> Array:
        """Each value's squared distance from the mean."""
        value = self.y if self.value is None else self.value
        squares: Array = np.square(value - self.share @ value)
        return squares

    def correctness(self, outputs: Array, rows: Array | slice = slice(None)) -> Array:
        """How good each prediction is, from (..., rows, outputs).

        Weighted by `share`, it sums to balanced accuracy or, for a continuous target, to R^2.
        """
        if self.value is None:
            return np.asarray(decide(outputs) == self.y[rows])
        variance = self.share @ self.deviation or 1
        return np.asarray(1 - np.square(outputs[..., 0] - self.value[rows]) / variance)

    def sample_weight(self, balanced: bool) -> Array:
        """Training weights with mean 1. If ``balanced``, classes count equally within each site.

        Nothing about a site then predicts the class. These are the overlap weights of Li, Morgan
        and Zaslavsky (2018), with one more subject in each site so that none is 0.
        """
        return self._balanced_weight if balanced else np.ones(len(self))

    @cached_property
    def _balanced_weight(self) -> Array:
        y = codes(self.y)
        counts = np.zeros((self.site.max() + 1, y.max() + 1))
        np.add.at(counts, (self.site, y), 1)
        counts += counts.sum(axis=0) / len(self)
        odds = counts.sum(axis=1, keepdims=True) / counts
        weights: Array = (odds / odds.sum(axis=1, keepdims=True))[self.site, y]
        weights /= np.bincount(y, weights)[y]
        weights /= weights.mean()
        return weights

    def turns(self, rng: np.random.Generator, n_draws: int = 1) -> Array:
        """Each subject's place, (draws, subjects), in a queue of people by class, then site.

        Dealing people out in this order gives parts that are even in both. Bands of a continuous
        target stand in for classes. A matched set holds every class, and takes one place.
        """
        first = self.first_rows
        band = self.y[first]
        if self.matched is not None:
            first, band = np.unique(self.matched, return_index=True)[1], np.zeros(1, np.int64)
        if self.value is not None:
            band = _BANDS * np.sort(self.value[first]).searchsorted(self.value[first]) // first.size
        stratum = band * (self.site.max() + 1) + self.site[first]
        queue = np.argsort(stratum + rng.random((n_draws, first.size)), axis=1)
        np.put_along_axis(places := np.empty_like(queue), queue, np.arange(first.size), axis=1)
        return places[:, self.block]

    def folds(self, n_folds: int, rng: np.random.Generator) -> Array:
        """Each subject's fold, stratified by class and site."""
        fold: Array = self.turns(rng)[0] % n_folds
        return fold

    def sample(self, n_people: int | None, rng: np.random.Generator) -> Array:
        """The rows of at most ``n_people`` people, taken as evenly from the classes as can be."""
        if n_people is None or self.n_people <= n_people:
            return np.arange(len(self))
        if self.matched is not None:
            n_sets = max(1, n_people // self.n_classes)
            return np.flatnonzero(np.isin(self.matched, rng.permutation(self.n_blocks)[:n_sets]))
        y = self.y[self.first_rows]
        place = np.empty(y.size)
        for label in np.unique(y):
            place[y == label] = rng.permutation(np.count_nonzero(y == label))
        chosen = np.argsort(place, kind="stable")[:n_people]
        return np.flatnonzero(np.isin(self.person, chosen))

    def part(self, n_people: int, rng: np.random.Generator) -> Array:
        """The rows of about ``n_people`` people, in the proportions of the classes and sites."""
        if (share := n_people / self.n_people) >= 1:
            return np.arange(len(self))
        return np.flatnonzero((self.turns(rng)[0] * share + rng.random()) % 1 < share)

    def permutations(self, rng: np.random.Generator, n_draws: int = 1) -> Array:
        """(draws, subjects) for `relabelled`: permutations that keep people whole.

        People swap targets within their matched set, or else their site. Where a person's scans
        differ in target, those scans swap among themselves instead.
        """
        first, target = self.first_rows, self.y if self.value is None else self.value
        varies = np.bincount(self.person, target != target[first][self.person]) > 0
        # A row stands for itself, or for its whole person.
        stands_for = np.where(varies[self.person], np.arange(len(self)), first[self.person])
        units, unit_of = np.unique(stands_for, return_inverse=True)
        peers = self.site if self.matched is None else self.matched
        block = np.where(varies[self.person], -1 - self.person, peers)[units]
        swapped = np.empty((n_draws, units.size), np.int64)
        drawn = np.argsort(block + rng.random(swapped.shape), axis=1)
        swapped[:, np.argsort(block, kind="stable")] = units[drawn]
        return swapped[:, unit_of]
