"""Forward selection: one path through the candidates, and a screening made of several."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.reproducibility import Purpose, stream
from elmscreen.data.subjects import Subjects
from elmscreen.learners.elm.layer import HiddenLayer
from elmscreen.learners.fscore import best_first, f_scores
from elmscreen.learners.selection import Selection
from elmscreen.methods.pairs import joint_pairs
from elmscreen.methods.sfs.narrow import NarrowElm
from elmscreen.methods.sfs.settings import SfsSettings

FIRST_PREFIXES = 50
"""The paper takes its candidates from among so many of the best-ranked features."""
POOL = 500
_PAIR_PRODUCTS = 1e8
_MOST_PAIRS = 3
MOST_RERANKED_STEPS = 30


@dataclass(frozen=True)
class Path:
    elm: NarrowElm
    ranking: Array
    """All features, by F-score."""
    steps: Array
    """The features in the order in which they entered."""
    size: int
    """How many of them give the best result."""


class _Unexplained:
    """Scores features by their partial correlation with the target, given the chosen ones."""

    def __init__(self, columns: Array, elm: NarrowElm) -> None:
        root, weights = np.sqrt(elm.sample_weight), elm.sample_weight / elm.sample_weight.sum()
        self._columns = ((columns - (columns @ weights)[:, None]) * root).astype(np.float32)
        self._target = ((elm.target - weights @ elm.target) * root[:, None]).astype(np.float32)
        self._along = self._columns @ self._target
        self._lengths = np.square(self._columns).sum(axis=1)
        self._floor = 1e-4 * self._lengths + 1e-30
        self._basis = np.empty((0, columns.shape[1]), np.float32)
        self._squares = float(np.square(self._target).sum())
        self._z, self._n_people = NormalDist().inv_cdf(0.025 / len(columns)), elm.subjects.n_people

    def candidates(self, left: Array, n: int) -> Array:
        """The best ``n`` of ``left``. One that ranks below the first few must be significant.

        Otherwise chance picks among hundreds of weak features, and another seed picks others.
        """
        scores = np.square(self._along).sum(axis=1) / np.maximum(self._lengths, self._floor)
        df = self._n_people - 1 - len(self._basis)
        significant = (df > self._z**2) & (df * scores[left] > self._z**2 * self._squares)
        left = left[significant | (left < max(FIRST_PREFIXES, n))]
        return np.asarray(left[best_first(scores[left])[:n]])

    def choose(self, index: int) -> None:
        direction = self._columns[index] - self._basis @ self._columns[index] @ self._basis
        if (length := direction @ direction) > self._floor[index]:
            direction /= np.sqrt(length)
            shared = self._columns @ direction
            explained = direction @ self._target
            self._along -= np.outer(shared, explained)
            self._squares -= explained @ explained
            self._lengths -= np.square(shared)
            self._basis = np.vstack([self._basis, direction])


def forward_path(
    X: Array,
    subjects: Subjects,
    layer: HiddenLayer,
    settings: SfsSettings,
    heartbeat: Callable[[], None],
    ranking: Array | None = None,
    first: Sequence[int] = (),
) -> Path:
    """Ties go to the better-ranked feature, and to the smaller subset.

    ``ranking`` is by default these subjects' F-scores'. The path opens with the places ``first``.
    """
    elm = NarrowElm(X, subjects, layer, settings)
    ranking = best_first(f_scores(X, subjects)) if ranking is None else ranking
    n_candidates = settings.n_candidates
    if n_candidates is None:
        n_candidates = int(elm.merit(elm.prefixes(ranking[:FIRST_PREFIXES])).argmax()) + 1
    pool = ranking[: POOL if settings.rerank else n_candidates]
    columns, weights, base = elm.columns(pool), elm.weights(pool), elm.base(pool[:0])
    unexplained = _Unexplained(columns, elm) if settings.rerank else None
    left = np.arange(pool.size)
    steps: list[int] = []
    merits: list[float] = []
    while left.size and not (unexplained and len(steps) == MOST_RERANKED_STEPS):
        heartbeat()
        if len(steps) < len(first):
            tried = np.array([first[len(steps)]])
        else:
            tried = unexplained.candidates(left, n_candidates) if unexplained else left
        merit = elm.merit(elm.with_each(base, len(steps), columns[tried], weights[tried]))
        best = tried[merit.argmax()]
        steps.append(pool[best])
        merits.append(merit.max())
        base, left = base + np.outer(weights[best], columns[best]), left[left != best]
        if unexplained:
            unexplained.choose(best)
        idle = len(steps) - max(int(np.argmax(merits)) + 1, len(first))
        if settings.patience and idle >= settings.patience:
            break
    return Path(elm, ranking, np.array(steps), int(np.argmax(merits)) + 1)


def search_layer(n_features: int, settings: SfsSettings, rng: np.random.Generator) -> HiddenLayer:
    return HiddenLayer.draw(n_features, settings.n_hidden, None, rng, coarse=False)


def _pool(X: Array, subjects: Subjects, scores: Array) -> tuple[Array, range]:
    """The features that paths choose from, and the places of those that open every path.

    Those are in pairs that matter jointly: adding one feature at a time would pass them by.
    """
    paired: list[int] = []
    for pair in joint_pairs(X, subjects, _PAIR_PRODUCTS)[0].tolist():
        if len(paired) < 2 * _MOST_PAIRS and set(pair).isdisjoint(paired):
            paired += pair
    order = best_first(scores)
    pool = np.array([*paired, *order[~np.isin(order, paired)][: POOL - len(paired)]])
    return pool, range(len(paired))


def screen(
    X: Array,
    subjects: Subjects,
    settings: SfsSettings,
    seed: int,
    key: int = 0,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Selection:
    """Each round follows one path, on its own layer and its own sample of the people.

    Features rank by the number of rounds that chose them, then by how early they entered, then by
    F-score, which is also the evidence.
    """
    scores = f_scores(X, subjects)
    pool, ranking, first = np.arange(X.shape[1]), None, range(0)
    if settings.rerank:
        pool, first = _pool(X, subjects, scores)
        X, ranking = X.take(pool, 1), np.arange(pool.size)
    masks, earliness = np.zeros((settings.n_rounds, scores.size), bool), np.zeros(scores.size)
    n_people = min(round(settings.round_share * subjects.n_people), settings.round_people or len(X))
    record = {"n_pairs": len(first) // 2, "n_people": subjects.n_people}
    for number, mask in enumerate(masks):
        rng = stream(seed, Purpose.ROUND, key, number)
        layer = search_layer(X.shape[1], settings, rng)
        rows = subjects.part(max(n_people, 4 * subjects.n_classes), rng)
        heartbeat = partial(on_progress, number / len(masks))
        path = forward_path(X[rows], subjects[rows], layer, settings, heartbeat, ranking, first)
        record["round_people"] = path.elm.subjects.n_people
        mask[pool[path.steps[: path.size]]] = True
        earliness[pool[path.steps]] += 1 / np.arange(1, path.steps.size + 1)
    weights = masks.sum(axis=0)
    ranks = np.argsort(np.lexsort((-scores, -earliness, -weights))) + 1
    return Selection(masks, ranks, weights > 0, weights, scores, record)
