"""A round of KFS-ELM: choose a network, prune it, and keep the surviving inputs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.devices import beside
from elmscreen.data.subjects import Subjects
from elmscreen.learners.elm.network import Network
from elmscreen.methods.kfs.candidates import accuracy, best_candidate
from elmscreen.methods.kfs.pruning import prune
from elmscreen.methods.kfs.settings import KfsSettings
from elmscreen.methods.kfs.sweeps import Pruned, Task

# Pruning counts correct subjects, so each round cuts a continuous target between these quantiles.
_CUTS = (0.3, 0.7)


@dataclass(frozen=True)
class Round:
    mask: Array
    """(features,): the inputs that survived."""
    gains: Array
    """(features,): 0 for those that took no part."""
    full: Network
    pruned: Network
    record: dict[str, float]
    """The round's row of the paper's Tables 1 and 2, less the test columns."""
    trials: list[tuple[int, int]]
    threshold: float
    """Where this round cut a continuous target into low and high."""

    def inputs(self, X: Array) -> tuple[Array, Array]:
        """What ``full`` and ``pruned`` are given of these subjects' features."""
        given = self.gains > 0
        inputs = X[:, given] * self.gains[given]
        return inputs, inputs[:, self.mask[given]]


@dataclass(frozen=True)
class _Start:
    task: Task
    gains: Array
    train: Array
    n_people: int
    n_candidates: int
    threshold: float


def _start(
    X: Array,
    gains: Array,
    rng: np.random.Generator,
    subjects: Subjects,
    settings: KfsSettings,
    heartbeat: Callable[[], None],
) -> _Start:
    rows = subjects.sample(settings.round_people, rng)
    gains = np.broadcast_to(gains, X.shape[1])
    given = np.flatnonzero(gains)
    if rows.size < len(subjects):
        X, subjects = X[beside(rows, X)], subjects[rows]
    if given.size < gains.size:
        X = np.take(X, beside(given, X), axis=1)
    X = X * beside(gains[given], X)
    threshold = subjects.threshold(rng.uniform(*_CUTS))
    subjects, n_features = subjects.cut_at(threshold), X.shape[1]
    best, n_candidates = best_candidate(X, subjects, settings, rng, heartbeat)
    order = rng.permutation(n_features) if settings.shuffle else np.arange(n_features)
    task = Task(
        X,
        subjects.y,
        subjects.sample_weight(settings.balanced),
        best.network,
        best.z,
        order[np.argsort(gains[given][order], kind="stable")],
        settings.block_size,
    )
    return _Start(task, gains, best.train, subjects.n_people, n_candidates, threshold)


def _finish(start: _Start, pruned: Pruned) -> Round:
    full, sample_weight = start.task.network, start.task.sample_weight
    counts = {
        "n_people": start.n_people,
        "n_candidates": start.n_candidates,
        "n_inputs": pruned.inputs.size,
        "n_hidden": pruned.nodes.size,
    }
    record = {name: float(n) for name, n in counts.items()}
    for when, correct in (("before", pruned.before), ("after", pruned.after)):
        record[f"training_{when}"] = float(accuracy(correct, sample_weight * start.train))
        record[f"validation_{when}"] = float(accuracy(correct, sample_weight * ~start.train))
    kept, mask = np.sort(pruned.inputs), np.zeros(start.gains.size, bool)
    mask[np.flatnonzero(start.gains)[kept]] = True
    layer = full.layer.keep_inputs(kept).keep_nodes(pruned.nodes)
    left = Network(layer, full.beta[pruned.nodes], full.direct[kept])
    return Round(mask, start.gains, full, left, record, pruned.trials, start.threshold)


def run_rounds(
    X: Array,
    batch: Iterable[tuple[Array, np.random.Generator]],
    subjects: Subjects,
    settings: KfsSettings,
    heartbeat: Callable[[], None] = lambda: None,
) -> list[Round]:
    """``X`` is (subjects, features) in float32. Each round has its gains and its stream.

    Inputs are tried weakest first, and one with a gain of 0 takes no part. The rounds are pruned
    together, on the device of ``X``. ``heartbeat`` is called often and may raise.
    """
    starts = [_start(X, gains, rng, subjects, settings, heartbeat) for gains, rng in batch]
    return list(
        map(_finish, starts, prune([start.task for start in starts], heartbeat), strict=True)
    )
