"""Step 1 of a round: the best of many ELMs, each trained on a random half of the subjects."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from elmscreen.arrays import Array
from elmscreen.elm.layer import activations
from elmscreen.elm.network import Network, draw_layer, linked
from elmscreen.elm.readout import JITTER
from elmscreen.kfs.settings import KfsSettings
from elmscreen.subjects import Subjects

# The paper bounds Loop on neither side; at its p the rule may not be met for thousands.
FIRST_LOOP, LAST_LOOP = 10, 1000
_BATCH = 100
_BATCH_CELLS = 2_000_000


@dataclass(frozen=True)
class Candidate:
    network: Network
    z: Array
    """``X W + b``, (subjects, nodes) in float32."""
    train: Array
    """Which subjects trained it; the others validated it."""
    validation_accuracy: float


def draw_halves(subjects: Subjects, n: int, rng: np.random.Generator) -> Array:
    """(n, subjects): whether each subject trains, in ``n`` stratified splits of the people."""
    train: Array = subjects.turns(rng, n) % 2 == rng.integers(2, size=(n, 1))
    return train


def solve_halves(gram: Array, subjects: Subjects, train: Array, n_nodes: int) -> Array:
    """Dual weights (splits, subjects, outputs) for each split, 0 outside its training half."""
    goal = subjects.goal
    # The second term keeps the systems regular where direct links carry huge raw values.
    system = gram + max(JITTER * n_nodes, 1e-12 * gram.max()) * np.eye(len(gram))
    duals = np.zeros((*train.shape, goal.shape[1]))
    sizes = train.sum(axis=1)
    for size in np.unique(sizes):
        splits = np.flatnonzero(sizes == size)
        step = max(1, _BATCH_CELLS // size**2)
        for batch in np.split(splits, range(step, splits.size, step)):
            rows = np.nonzero(train[batch])[1].reshape(-1, size)
            systems = system[rows[:, :, None], rows[:, None, :]]
            duals[batch[:, None], rows] = np.linalg.solve(systems, goal[rows])
    return duals


def accuracy(correct: Array, worth: Array) -> Array:
    """The weighted share of correct subjects, along the last axis."""
    share: Array = (correct * worth).sum(axis=-1) / worth.sum(axis=-1)
    return share


def loop_stop(accuracies: Array, tolerance: float, checked: int = 0) -> int | None:
    """The least 2 x Loop above ``checked`` at which all means of Loop in a row agree."""
    sums = np.concatenate([[0], np.cumsum(accuracies)])
    for loop in range(max(FIRST_LOOP, checked // 2 + 1), accuracies.size // 2 + 1):
        if np.ptp(sums[loop : 2 * loop + 1] - sums[: loop + 1]) <= tolerance * loop:
            return 2 * loop
    return None


def best_candidate(
    X: Array,
    subjects: Subjects,
    settings: KfsSettings,
    rng: np.random.Generator,
    pulse: Callable[[], None],
) -> tuple[Candidate, int]:
    """The first candidate with the best validation accuracy, and how many were drawn."""
    wanted = settings.n_candidates or 2 * LAST_LOOP
    per_layer = settings.candidates_per_layer or wanted
    worth = subjects.worth(settings.balanced)
    accuracies = np.empty(0)
    while (drawn := accuracies.size) < wanted:
        pulse()
        if drawn % per_layer == 0:
            layer = draw_layer(X.shape[1], settings.elm, rng)
            z = layer.project(X)
            hidden = linked(activations(z), X, layer, settings.elm)
            gram = hidden @ hidden.T
        train = draw_halves(
            subjects, min(_BATCH, wanted - drawn, per_layer - drawn % per_layer), rng
        )
        duals = solve_halves(gram, subjects, train, settings.n_hidden)
        scores = accuracy(subjects.credit(gram @ duals), worth * ~train)
        accuracies = np.concatenate([accuracies, scores])
        if settings.n_candidates is None:
            wanted = loop_stop(accuracies, settings.tolerance, drawn) or wanted
        top = int(accuracies[:wanted].argmax()) - drawn
        if top >= 0:
            network = Network.of(layer, hidden.T @ duals[top])
            best = Candidate(network, z, train[top], float(scores[top]))
    return best, wanted
