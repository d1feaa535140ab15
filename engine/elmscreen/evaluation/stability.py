"""Would other subjects, or more rounds, select other features?"""

from collections.abc import Sequence

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.tables import Table, table_of
from elmscreen.evaluation.metrics import Z_95
from elmscreen.evaluation.summary import Halves, StabilityIndex

FEWEST_ROUNDS = 4
_MOST_TOP = 100
_ORDERS = 10
_POINTS = 10


def nogueira(selected: Array) -> StabilityIndex | None:
    """The stability of ``selected`` (folds, features), with its asymptotic 95% interval.

    1 if every fold selects the same, 0 if they agree as random choices would (Nogueira, Sechidis
    and Brown 2018). None if every fold selects everything.
    """
    n_folds, frequency, share = len(selected), selected.mean(axis=0), selected.mean(axis=1)
    if not (by_chance := share.mean() * (1 - share.mean())):
        return None
    index = 1 - np.mean(frequency * (1 - frequency)) * n_folds / (n_folds - 1) / by_chance
    shared = selected @ frequency / frequency.size - share * share.mean()
    influence = (
        shared + index / 2 * (2 * share * share.mean() - share - share.mean() + 1)
    ) / by_chance
    half = Z_95 * 2 * influence.std() / n_folds**0.5
    return {"index": float(index), "interval": [float(index - half), min(1.0, float(index + half))]}


def convergence(masks: Array, n_selected: int, rng: np.random.Generator) -> Table:
    """How well two separate sets of so many rounds agree, averaged over random choices of them.

    ``overlap`` is the share of key features that both find; ``correlation`` is that of the weights.
    """
    rows, n_features = [], masks.shape[1]
    for size in np.unique(np.geomspace(1, len(masks) // 2, _POINTS).round().astype(int)):
        overlaps, correlations = [], []
        for _ in range(_ORDERS):
            halves = rng.permutation(len(masks))[: 2 * size].reshape(2, size)
            a, b = (masks[half].sum(axis=0) for half in halves)
            untied = (weights + rng.random(n_features) for weights in (a, b))
            tops = [np.argpartition(-weights, n_selected - 1)[:n_selected] for weights in untied]
            overlaps.append(np.isin(tops[0], tops[1]).mean())
            varied = a.std() and b.std()
            correlations.append(np.corrcoef(a, b)[0, 1] if varied else np.array_equal(a, b))
        means = {"overlap": float(np.mean(overlaps)), "correlation": float(np.mean(correlations))}
        rows.append({"n_rounds": int(size), **means})
    return table_of(rows)


def reliability(curve: Table) -> float:
    """The expected correlation of the weights with a rerun's, by the Spearman-Brown formula."""
    halves = max(0.0, float(curve["correlation"][-1]))
    return 2 * halves / (1 + halves)


def halves_agreement(ranks: Sequence[Array], n_key: int) -> Halves:
    """Among as many top features as there are key ones or, with none, among the top tenth."""
    first, second = ranks
    n_top = max(1, min(n_key or first.size // 10, first.size // 2, _MOST_TOP))
    n_shared = int(np.count_nonzero((first <= n_top) & (second <= n_top)))
    return {"n_top": n_top, "n_shared": n_shared, "n_by_chance": n_top**2 / first.size}
