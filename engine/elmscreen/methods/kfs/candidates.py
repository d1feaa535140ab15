"""Step 1 of a round: the best of many ELMs, each trained on a random half of the subjects."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import iadd

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.devices import beside, fetch, on_gpu, product
from elmscreen.compute.kernels import cholesky
from elmscreen.data.subjects import Subjects
from elmscreen.learners.elm.layer import HiddenLayer, panels
from elmscreen.learners.elm.network import Network, draw_layer
from elmscreen.learners.elm.readout import JITTER
from elmscreen.learners.elm.settings import ElmSettings
from elmscreen.methods.kfs.settings import KfsSettings

# The paper bounds Loop on neither side; at its p the rule may not be met for thousands.
FIRST_LOOP, LAST_LOOP = 10, 1000
_BATCH = 200
_BATCH_CELLS = 20_000_000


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


def gram_matrix(z: Array, X: Array, layer: HiddenLayer, settings: ElmSettings) -> Array:
    """The subjects' products of what the readout sees, on the device of ``z``."""
    gram: Array = reduce(iadd, (hidden @ hidden.T for hidden in panels(z)))
    if settings.direct_links:
        links = layer.link_gain * X.astype(float)
        gram += links @ links.T
    return gram


def _solve_subsets(system: Array, rows: Array, target: Array) -> Array:
    if not on_gpu(system):
        return cholesky.solve_subsets(system, rows, target)
    there, solved = beside(rows, system), []
    step = max(1, _BATCH_CELLS // rows.shape[1] ** 2)
    for batch in (slice(first, first + step) for first in range(0, len(rows), step)):
        systems = system[there[batch, :, None], there[batch, None, :]]
        solved.append(fetch(np.linalg.solve(systems, beside(target[rows[batch]], system))))
    return np.concatenate(solved)


def solve_marked(system: Array, marked: Array, target: Array) -> Array:
    """(sets, subjects, outputs): ``system`` solved on whom each row marks, and 0 for the rest."""
    solved, sizes = np.zeros((*marked.shape, target.shape[1])), marked.sum(axis=1)
    for size in set(sizes.tolist()):
        sets = np.flatnonzero(sizes == size)
        rows = np.flatnonzero(marked[sets]).reshape(-1, size) % marked.shape[1]
        solved[sets[:, None], rows] = _solve_subsets(system, rows, target)
    return solved


def fit_halves(gram: Array, subjects: Subjects, train: Array, n_nodes: int) -> tuple[Array, Array]:
    """For each split: dual weights (subjects, outputs), 0 outside its half; and who is correct."""
    # The second term keeps the systems regular where direct links carry huge raw values.
    jitter = max(JITTER * n_nodes, 1e-11 * float(gram.max()))
    system = gram + beside(np.diag(np.full(len(gram), jitter)), gram)
    duals = solve_marked(system, train, subjects.target)
    outputs = product(duals.mT.reshape(-1, len(gram)), gram).reshape(len(train), -1, len(gram)).mT
    return duals, subjects.correctness(outputs)


def accuracy(correct: Array, sample_weight: Array) -> Array:
    """The weighted share of correct subjects, along the last axis."""
    share: Array = (correct * sample_weight).sum(axis=-1) / sample_weight.sum(axis=-1)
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
    heartbeat: Callable[[], None],
) -> tuple[Candidate, int]:
    """The first candidate with the best validation accuracy, and how many were drawn."""
    wanted = settings.n_candidates or 2 * LAST_LOOP
    per_layer = settings.candidates_per_layer or wanted
    sample_weight = subjects.sample_weight(settings.balanced)
    accuracies = np.empty(0)
    while (drawn := accuracies.size) < wanted:
        heartbeat()
        if drawn % per_layer == 0:
            layer = draw_layer(X.shape[1], settings.elm, rng)
            z = layer.project(X)
            gram = gram_matrix(z, X, layer, settings.elm)
        train = draw_halves(
            subjects, min(_BATCH, wanted - drawn, per_layer - drawn % per_layer), rng
        )
        duals, correct = fit_halves(gram, subjects, train, settings.n_hidden)
        scores = accuracy(correct, sample_weight * ~train)
        accuracies = np.concatenate([accuracies, scores])
        if settings.n_candidates is None:
            wanted = loop_stop(accuracies, settings.tolerance, drawn) or wanted
        top = int(accuracies[:wanted].argmax()) - drawn
        if top >= 0:
            best = layer, z, duals[top], train[top], float(scores[top])
    layer, z, dual, _, _ = best
    solved = [product(hidden.T, dual) for hidden in panels(z)]
    if settings.direct_links:
        solved.append(layer.link_gain * product(X.T, dual))
    return Candidate(Network.of(layer, np.vstack(solved)), z, *best[3:]), wanted
