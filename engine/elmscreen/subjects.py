"""Who is in a sample: classes, people, and how they are split and weighted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from elmscreen.arrays import Array


def codes(values: object) -> Array:
    """Number the distinct values 0, 1, ... in sorted order."""
    return np.unique(np.asarray(values), return_inverse=True)[1].astype(np.int64)


@dataclass(frozen=True)
class Subjects:
    """Class, person and site numbers, one of each for every row of a feature matrix.

    The person is the unit of every split, so that no scan is tested on a model that has seen
    another scan of the same head.
    """

    y: Array
    n_classes: int
    person: Array
    site: Array

    @classmethod
    def of(cls, labels: object, person: object = None, site: object = None) -> Self:
        y = codes(labels)
        return cls(
            y,
            int(y.max()) + 1,
            np.arange(y.size) if person is None else codes(person),
            np.zeros(y.size, np.int64) if site is None else codes(site),
        )

    def __len__(self) -> int:
        return self.y.size

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(self.y[rows], self.n_classes, codes(self.person[rows]), self.site[rows])

    @cached_property
    def _first_rows(self) -> Array:
        return np.unique(self.person, return_index=True)[1]

    @property
    def n_people(self) -> int:
        return self._first_rows.size

    def worth(self, balanced: bool) -> Array:
        """Subject weights with mean 1; if ``balanced``, every class has the same total."""
        if not balanced:
            return np.ones(len(self))
        weights: Array = 1 / np.bincount(self.y)[self.y]
        weights /= weights.mean()
        return weights

    def turns(self, rng: np.random.Generator, n_draws: int = 1) -> Array:
        """Each subject's place, (draws, subjects), in a queue of people by class, then site.

        Dealing people out in this order gives parts that are even in both.
        """
        first = self._first_rows
        stratum = self.y[first] * (self.site.max() + 1) + self.site[first]
        queue = np.argsort(stratum + rng.random((n_draws, first.size)), axis=1)
        return np.argsort(queue, axis=1)[:, self.person]

    def folds(self, n_folds: int, rng: np.random.Generator) -> Array:
        """Each subject's fold, stratified by class and site."""
        fold: Array = self.turns(rng)[0] % n_folds
        return fold

    def sample(self, n_people: int | None, rng: np.random.Generator) -> Array:
        """The rows of at most ``n_people`` people, taken as evenly from the classes as can be."""
        if n_people is None or self.n_people <= n_people:
            return np.arange(len(self))
        y = self.y[self._first_rows]
        place = np.empty(y.size)
        for label in np.unique(y):
            place[y == label] = rng.permutation(np.count_nonzero(y == label))
        chosen = np.argsort(place, kind="stable")[:n_people]
        return np.flatnonzero(np.isin(self.person, chosen))
