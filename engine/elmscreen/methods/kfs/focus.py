"""Input gains that turn the networks towards the features that matter (ours).

A random network spreads its attention evenly, so which of many weak inputs survive its pruning is
mostly chance. A gain therefore starts as the share of the label that its feature explains, alone or
in a pair. Steps of a recursive feature machine (Radhakrishnan et al. 2024) then raise the features
that help in other ways, but only if validation within the screening's subjects clearly favours it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from elmscreen.arrays import Array, Payload
from elmscreen.compute.kernels.cholesky import solve_shifted
from elmscreen.data.subjects import Subjects
from elmscreen.inference.regression import basis_of, dots, ratio
from elmscreen.learners.fscore import strongest
from elmscreen.methods.kfs.settings import (
    FEWEST_INPUTS,
    MOST_INPUTS,
    PAIR_PRODUCTS,
    VALIDATION_PEOPLE,
)
from elmscreen.methods.pairs import joint_pairs

_MOST_PEOPLE = 1000
_RIDGE, _PLAIN_RIDGES = 0.03, (0.03, 0.3, 3)
_DAMPING = 0.7
_FOLDS = 5
_CLEAR_Z = 3
_GOLDEN = (5**0.5 - 1) / 2
_TURN_FACTOR = 2.0
_ROUNDING = 1e-3
"""Features within this of standard scores are taken as they are, which spares a copy."""
_FLOOR = 1e-4
"""Of a gain, over the largest. It keeps products clear of denormal numbers, which are slow."""


@dataclass(frozen=True)
class Focus(Payload):
    gains: Array
    """(features,), on the scale of a squared z."""
    record: dict[str, int]
    """How many pairs and steps raised them."""


def _explained(X: Array, subjects: Subjects) -> Array:
    """Each feature's R^2 with the label. ``X`` is about centred."""
    target = subjects.target
    label = basis_of(ratio(target - target.mean(axis=0), target.std())).astype(np.float32)
    squares = dots(X.T, X.T) - len(X) * np.square(X.mean(axis=0))
    return ratio(np.square(label.T @ X).sum(axis=0), squares).astype(float)


def _floored(gains: Array) -> Array:
    return np.maximum(gains, _FLOOR * (gains.max() or 1)).astype(np.float32)


def _kernel(X: Array, gains: Array, n_train: int) -> Array:
    # In single precision, outliers could leave the kernel too far from positive definite.
    scaled = X * (gains / np.linalg.norm(gains)).astype(float)
    products = scaled @ scaled.T
    lengths = products.diagonal()
    kernel: Array = np.exp(products[:, :n_train] - (lengths[:, None] + lengths[:n_train]) / 2)
    return kernel


def _duals(kernel: Array, target: Array, sample_weight: Array, ridge: float) -> Array:
    return solve_shifted(kernel[: len(target)], ridge / sample_weight, target)


def _steps(X: Array, target: Array, sample_weight: Array) -> Iterator[tuple[Array, Array]]:
    """For ``X``, whose first ``len(target)`` rows train: gains, and the other rows' outputs.

    Each step rescales every input by the mean square of a kernel ELM's gradient along it.
    """
    n, gains = len(target), np.ones(X.shape[1], np.float32)
    while True:
        kernel = _kernel(X, gains, n)
        duals = _duals(kernel, target, sample_weight, _RIDGE)
        yield gains, kernel[n:] @ duals
        energy = np.zeros(X.shape[1])
        for dual in duals.T:
            pulls = (kernel[:n] * dual).astype(np.float32)
            pulls[np.diag_indices(n)] -= pulls.sum(axis=1)
            gradients = pulls @ X[:n]
            energy += dots(gradients.T, gradients.T)
        energy *= gains.astype(float) ** 4
        gains = _floored(ratio(energy, energy.max()) ** (_DAMPING / 2))


def _useful_steps(
    X: Array,
    subjects: Subjects,
    in_pair: Array,
    most_steps: int,
    balanced: bool,
    heartbeat: Callable[[], None],
) -> tuple[int, float]:
    """How many steps validate best, and their R^2; 0 unless they clearly beat taking none."""
    target, sample_weight = _target(subjects, balanced), subjects.sample_weight(balanced)
    fold_of = subjects.folds(_FOLDS, np.random.default_rng(0))
    outputs = np.empty((len(_PLAIN_RIDGES) + most_steps, *target.shape))
    for fold in np.unique(fold_of):
        heartbeat()
        train, test = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        gains = np.maximum(_explained(X[train], subjects[train]), in_pair)
        pool = strongest(gains, MOST_INPUTS)
        inputs, fitted = X[np.ix_(np.r_[train, test], pool)], (target[train], sample_weight[train])
        kernel = _kernel(inputs, _floored(gains[pool]), train.size)
        plain = [kernel[train.size :] @ _duals(kernel, *fitted, ridge) for ridge in _PLAIN_RIDGES]
        steps = islice(_steps(inputs, *fitted), 1, most_steps + 1)
        outputs[:, test] = plain + [step_outputs for _, step_outputs in steps]
    misses = np.clip(outputs, target.min(), target.max()) - target
    errors = np.square(misses).sum(axis=-1) * sample_weight
    plain_errors, step_errors = np.split(errors, [len(_PLAIN_RIDGES)])
    best = int(step_errors.sum(axis=1).argmin())
    lead = np.bincount(
        subjects.person, plain_errors[plain_errors.sum(axis=1).argmin()] - step_errors[best]
    )
    if lead.mean() <= _CLEAR_Z * lead.std() / np.sqrt(lead.size):
        return 0, 0
    return best + 1, 1 - step_errors[best].sum() / (dots(target, target) @ sample_weight)


def _target(subjects: Subjects, balanced: bool) -> Array:
    target = subjects.target
    mean = np.average(target, axis=0, weights=subjects.sample_weight(balanced))
    return np.asarray((target - mean) / (target.std() or 1))


def fit_focus(
    X: Array,
    subjects: Subjects,
    most_steps: int,
    balanced: bool,
    heartbeat: Callable[[], None] = lambda: None,
) -> Focus:
    """The gains are all 1 if ``most_steps`` is 0.

    They take no seed: a choice of steps that changed with it would change the whole ranking.
    """
    if not most_steps:
        return Focus(np.ones(X.shape[1], np.float32), {"n_pairs": 0, "n_steps": 0})
    mean = X.mean(axis=0, dtype=float).astype(np.float32)
    squares = dots(X.T, X.T) / len(X)
    if (
        np.abs(mean).max() > _ROUNDING
        or np.abs(squares[squares > 0] - 1).max(initial=0) > _ROUNDING
    ):
        X = X - mean
        X *= ratio(1, np.sqrt(dots(X.T, X.T) / len(X)))
    pairs, z = joint_pairs(X, subjects, PAIR_PRODUCTS)
    in_pair = np.zeros(X.shape[1])
    np.maximum.at(in_pair, pairs, np.square(z)[:, None] / subjects.n_people)
    gains = np.maximum(_explained(X, subjects), in_pair)
    rows = subjects.sample(VALIDATION_PEOPLE, np.random.default_rng(0))
    n_steps, explained = _useful_steps(
        X[rows], subjects[rows], in_pair, most_steps, balanced, heartbeat
    )
    if n_steps:
        rows, pool = (
            subjects.sample(_MOST_PEOPLE, np.random.default_rng(0)),
            strongest(gains, MOST_INPUTS),
        )
        fitted = _target(subjects[rows], balanced), subjects[rows].sample_weight(balanced)
        stepped, _ = next(islice(_steps(X[np.ix_(rows, pool)], *fitted), n_steps, None))
        gains[pool] = np.maximum(gains[pool], explained * np.square(stepped) / (stepped @ stepped))
    return Focus(_floored(subjects.n_people * gains), {"n_pairs": len(pairs), "n_steps": n_steps})


def round_gains(gains: Array, number: int) -> Array:
    """One round's: 0 for all but the strongest features, and a mean square of 1 over those.

    Rounds differ in how many they take, evenly on a log scale, so that the weights are graded.
    A rotating factor gives each of several interchangeable features its turn to be the strongest.
    Both follow multiples of irrational numbers, which spread evenly over any number of rounds.
    """
    most = min(MOST_INPUTS, gains.size)
    n_inputs = round(most * min(FEWEST_INPUTS / most, 1) ** (number * _GOLDEN % 1))
    taken = strongest(gains, n_inputs)
    turn = (np.arange(n_inputs) * _GOLDEN + number * 2**0.5) % 1
    turned = gains[taken] * _TURN_FACTOR**turn
    scaled = np.zeros_like(gains)
    scaled[taken] = turned / np.sqrt(np.mean(np.square(turned)))
    return scaled
