"""From rounds to weights: when to stop, and which features to select."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from elmscreen.arrays import Array
from elmscreen.elm.readout import decide
from elmscreen.kfs.candidates import accuracy, draw_halves, solve_halves
from elmscreen.kfs.round import Round, run_round
from elmscreen.kfs.settings import KfsSettings
from elmscreen.reproducibility import Purpose, stream
from elmscreen.subjects import Subjects

PATIENCE = 3
_UNION_SPLITS = 100


@dataclass(frozen=True)
class Screening:
    """One screening of one set of subjects. ``X`` is preprocessed; ``key`` names its streams."""

    X: Array
    subjects: Subjects
    settings: KfsSettings
    seed: int
    key: int = 0

    def round(self, number: int, pulse: Callable[[], None] = lambda: None) -> Round:
        rng = stream(self.seed, Purpose.ROUND, self.key, number)
        return run_round(self.X, self.subjects, self.settings, rng, pulse)

    def union_accuracy(self, masks: Array) -> float:
        """Mean training + validation accuracy of ELMs on the union of ``masks``.

        Every call uses the same weights and splits, so only the features differ.
        """
        rng = stream(self.seed, Purpose.UNION, self.key)
        rows = self.subjects.sample(self.settings.round_people, rng)
        subjects, union = self.subjects[rows], masks.sum(axis=0) > 0
        layer = self.settings.elm.layer(union.size, rng).keep_inputs(union)
        hidden = layer.transform(self.X[np.ix_(rows, union)])
        gram = hidden @ hidden.T
        train = draw_halves(subjects, _UNION_SPLITS, rng)
        correct = decide(gram @ solve_halves(gram, subjects, train, hidden.shape[1])) == subjects.y
        return float(accuracy(correct, subjects.worth(self.settings.balanced)).mean())


def rounds_wanted(union_accuracies: Sequence[float], settings: KfsSettings) -> int:
    """How many rounds the screening needs at least, given the union's accuracy after each.

    It is complete once that many are done. Later ones are ignored, so rounds may run ahead.
    """
    if settings.n_rounds is not None:
        return settings.n_rounds
    best = 0
    for index, value in enumerate(union_accuracies):
        if index > best + PATIENCE:
            break
        if value > union_accuracies[best]:
            best = index
    return min(best + 1 + PATIENCE, settings.max_rounds)


@dataclass(frozen=True)
class Ranking:
    weights: Array
    ranks: Array
    """1 is best."""
    selected: Array


def rank_features(masks: Array, settings: KfsSettings, seed: int) -> Ranking:
    """Ties are broken by the seed: column order would favour one part of the brain."""
    weights = masks.sum(axis=0)
    order = np.lexsort((stream(seed, Purpose.TIES).permutation(weights.size), -weights))
    ranks = np.argsort(order) + 1
    n_selected = int(np.count_nonzero(weights))
    if settings.selection == "top":
        n_selected = min(n_selected, round(2 * weights.sum() / len(masks)), weights.size // 2)
    return Ranking(weights, ranks, ranks <= max(n_selected, 1))
