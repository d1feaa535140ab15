"""Forward selection: one path through the candidates, and a screening made of several."""

from collections.abc import Callable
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
from elmscreen.methods.sfs.narrow import NarrowElm
from elmscreen.methods.sfs.settings import SfsSettings

FIRST_PREFIXES = 50
"""The paper takes its candidates from among so many of the best-ranked features."""
_POOL = 500
_MOST_RERANKED_STEPS = 30


@dataclass(frozen=True)
class Path:
    elm: NarrowElm
    ranking: Array
    """All features, by F-score."""
    steps: Array
    """The features in the order in which they entered."""
    size: int
    """How many of them give the best result."""
    began_with_pair: bool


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

    def scores(self) -> Array:
        scores: Array = np.square(self._along).sum(axis=1) / np.maximum(self._lengths, self._floor)
        return scores

    def choose(self, index: int) -> None:
        direction = self._columns[index] - self._basis @ self._columns[index] @ self._basis
        if (length := direction @ direction) > self._floor[index]:
            direction /= np.sqrt(length)
            shared = self._columns @ direction
            self._along -= np.outer(shared, direction @ self._target)
            self._lengths -= np.square(shared)
            self._basis = np.vstack([self._basis, direction])


def _interacting_pair(columns: Array, elm: NarrowElm) -> list[int]:
    """Two features whose product predicts the target, even allowing for all the pairs; or none.

    Neither need gain anything alone, so adding one feature at a time would pass them by.
    """
    weights = elm.sample_weight / elm.sample_weight.sum()
    centred = (columns - (columns @ weights)[:, None]).astype(np.float32)
    squares, best, pair = np.square(centred), 0.0, (0, 0)
    for target in ((elm.target - weights @ elm.target).T * elm.sample_weight).astype(np.float32):
        spread = squares * np.abs(target)
        z_squared = np.square((centred * target) @ centred.T) / (spread @ spread.T + 1e-30)
        np.fill_diagonal(z_squared, 0)
        if z_squared.max() > best:
            best, pair = z_squared.max(), divmod(int(z_squared.argmax()), len(columns))
    n_tests = max(1, len(columns) * (len(columns) - 1) // 2 * elm.target.shape[1])
    return sorted(pair) if best > NormalDist().inv_cdf(0.025 / n_tests) ** 2 else []


def forward_path(
    X: Array,
    subjects: Subjects,
    layer: HiddenLayer,
    settings: SfsSettings,
    heartbeat: Callable[[], None],
) -> Path:
    """Ties go to the better-ranked feature, and to the smaller subset."""
    elm, ranking = NarrowElm(X, subjects, layer, settings), best_first(f_scores(X, subjects))
    n_candidates = settings.n_candidates
    if n_candidates is None:
        n_candidates = int(elm.merit(elm.prefixes(ranking[:FIRST_PREFIXES])).argmax()) + 1
    pool = ranking[: max(_POOL, n_candidates) if settings.rerank else n_candidates]
    columns, weights, base = elm.columns(pool), elm.weights(pool), elm.base(pool[:0])
    unexplained = _Unexplained(columns, elm) if settings.rerank else None
    left, first = np.arange(pool.size), _interacting_pair(columns, elm) if settings.rerank else []
    began_with_pair = bool(first)
    steps: list[int] = []
    merits: list[float] = []
    while left.size and not (unexplained and len(steps) == _MOST_RERANKED_STEPS):
        heartbeat()
        tried = left[best_first(unexplained.scores()[left])[:n_candidates]] if unexplained else left
        if first:
            tried = np.array([first.pop(0)])
        merit = elm.merit(elm.with_each(base, len(steps), columns[tried], weights[tried]))
        best = tried[merit.argmax()]
        steps.append(pool[best])
        merits.append(merit.max())
        base, left = base + np.outer(weights[best], columns[best]), left[left != best]
        if unexplained:
            unexplained.choose(best)
        if settings.patience and len(merits) - 1 - np.argmax(merits) >= settings.patience:
            break
    return Path(elm, ranking, np.array(steps), int(np.argmax(merits)) + 1, began_with_pair)


def search_layer(n_features: int, settings: SfsSettings, rng: np.random.Generator) -> HiddenLayer:
    return HiddenLayer.draw(n_features, settings.n_hidden, None, rng, coarse=False)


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
    masks = np.zeros((settings.n_rounds, X.shape[1]), bool)
    earliness = np.zeros(X.shape[1])
    n_people = min(round(settings.round_share * subjects.n_people), settings.round_people or len(X))
    record = {"n_pairs": 0, "n_people": subjects.n_people}
    for number, mask in enumerate(masks):
        rng = stream(seed, Purpose.ROUND, key, number)
        layer = search_layer(X.shape[1], settings, rng)
        rows = subjects.part(max(n_people, 4 * subjects.n_classes), rng)
        heartbeat = partial(on_progress, number / len(masks))
        path = forward_path(X[rows], subjects[rows], layer, settings, heartbeat)
        record["n_pairs"] += path.began_with_pair
        record["round_people"] = path.elm.subjects.n_people
        mask[path.steps[: path.size]] = True
        earliness[path.steps] += 1 / np.arange(1, path.steps.size + 1)
    weights, scores = masks.sum(axis=0), f_scores(X, subjects)
    ranks = np.argsort(np.lexsort((-scores, -earliness, -weights))) + 1
    return Selection(masks, ranks, weights > 0, weights, scores, record)
