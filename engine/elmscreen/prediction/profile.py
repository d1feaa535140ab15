"""The training groups' means and spreads, as a model sees the features."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from elmscreen.arrays import Array, Payload
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.subgroups import FEWEST_PEOPLE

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
        groups = [subjects.y == label for label in range(subjects.n_classes)]
        means, spreads = np.full((2, len(views), len(groups), views[0].shape[1]), np.nan, "f4")
        if min(np.unique(subjects.person[rows]).size for rows in groups) >= FEWEST_PEOPLE:
            for view, group in np.ndindex(means.shape[:2]):
                values = views[view][groups[group]]
                means[view, group] = values.mean(axis=0, dtype=float)
                spreads[view, group] = values.std(axis=0, ddof=1)
        return cls(means, spreads, np.array([view.std(axis=0) for view in views]))

    @property
    def is_known(self) -> bool:
        return not np.isnan(self.means).all()
