"""The training groups' means and spreads, as a model sees the features."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from elmscreen.arrays import Array, Payload
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.subgroups import FEWEST_PEOPLE
from elmscreen.preprocessing.moments import SiteMoments
from elmscreen.preprocessing.nuisance import Nuisance

SCORE_GROUPS = ["lower half", "upper half"]


@dataclass(frozen=True)
class Profile(Payload):
    means: Array
    """(views, groups, features), as is ``spreads``. A score's groups are its two halves.

    All are NaN if any group is so small that they would give its members' values away.
    """
    spreads: Array
    pooled: Array
    """(views, features): everyone's spread."""

    @classmethod
    def of(cls, views: list[Array], subjects: Subjects) -> Self:
        subjects = subjects.cut_at(subjects.threshold(0.5))
        n_groups, rows = subjects.n_classes, np.arange(len(subjects))
        groups = Nuisance(subjects.y, n_groups, np.empty((rows.size, 0)))
        zeros, ones = np.zeros((1, views[0].shape[1])), np.ones(1)
        each = [
            SiteMoments.of(np.ascontiguousarray(view), rows, groups, zeros[0], zeros[:0])
            for view in views
        ]
        means, spreads = np.full((2, len(views), n_groups, zeros.size), np.nan, "f4")
        sizes = (np.unique(subjects.person[subjects.y == label]).size for label in range(n_groups))
        if min(sizes) >= FEWEST_PEOPLE:
            means[:] = [moments.mean[:-1] for moments in each]
            spreads[:] = [np.sqrt(m.squares[:-1] / (m.count[:-1] - 1)) for m in each]
        return cls(means, spreads, np.array([m.spread(zeros, ones, rows.size) for m in each], "f4"))

    @property
    def is_known(self) -> bool:
        return not np.isnan(self.means).all()
