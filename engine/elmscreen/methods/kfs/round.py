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
    full: Network
    pruned: Network
    """Takes the masked features only."""
    record: dict[str, float]
    """The round's row of the paper's Tables 1 and 2, less the test columns."""
    trials: list[tuple[int, int]]
    threshold: float
    """Where this round cut a continuous target into low and high."""


@dataclass(frozen=True)
class _Start:
    task: Task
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
    if rows.size < len(subjects):
        X, subjects = X[beside(rows, X)], subjects[rows]
    X = X * beside(gains, X)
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
        order,
        settings.block_size,
    )
    return _Start(task, best.train, subjects.n_people, n_candidates, threshold)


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
    mask = np.zeros(start.task.order.size, bool)
    mask[pruned.inputs] = True
    layer = full.layer.keep_inputs(mask).keep_nodes(pruned.nodes)
    left = Network(layer, full.beta[pruned.nodes], full.direct[mask])
    return Round(mask, full, left, record, pruned.trials, start.threshold)


def run_rounds(
    X: Array,
    batch: Iterable[tuple[Array, np.random.Generator]],
    subjects: Subjects,
    settings: KfsSettings,
    heartbeat: Callable[[], None] = lambda: None,
) -> list[Round]:
    """``X`` is (subjects, features) in float32. Each round has its own gains and stream.

    They are pruned together, on the device of ``X``. ``heartbeat`` is called often and may raise.
    """
    starts = [_start(X, gains, rng, subjects, settings, heartbeat) for gains, rng in batch]
    return list(map(_finish, starts, prune([start.task for start in starts], heartbeat)))
