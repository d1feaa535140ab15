"""Input gains that turn the networks towards the features that matter (ours).

A random network spreads its attention evenly, so it overlooks a few features among many, and those
that only help jointly. Each step fits a kernel ELM and rescales every input by the mean square of
the output's gradient, after the recursive feature machines of Radhakrishnan et al. (2024).
Validation within the screening's own subjects chooses the number of steps, which may be 0.
"""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects

_RIDGES = np.array([0.003, 0.03, 0.3, 3])
_GRADIENT_RIDGE = 1
"""A place in `_RIDGES`."""
_DAMPING = 0.7
_FOLDS = 5
_VALIDATION_PEOPLE, _MOST_PEOPLE = 400, 1000


def _steps(X: Array, target: Array, sample_weight: Array) -> Iterator[tuple[Array, Array]]:
    """For ``X``, whose first ``len(goal)`` rows train: squared gains, and the others' outputs.

    Outputs are (ridges, other rows, outputs).
    """
    n, root = len(target), np.sqrt(sample_weight)[:, None]
    squared = np.ones(X.shape[1], np.float32)
    while True:
        scaled = X * np.sqrt(squared / squared.sum())
        products = (scaled @ scaled.T).astype(float)
        lengths = products.diagonal()
        kernel = np.exp(products[:, :n] - (lengths[:, None] + lengths[:n]) / 2)
        power, vectors = np.linalg.eigh(root * kernel[:n] * root.T)
        shrunk = (vectors.T @ (root * target)) / (power[:, None] + _RIDGES[:, None, None])
        duals = root * (vectors @ shrunk)
        yield squared, kernel[n:] @ duals
        energy = np.zeros(X.shape[1])
        for dual in duals[_GRADIENT_RIDGE].T:
            pulls = kernel[:n] * dual
            pulls[np.diag_indices(n)] -= pulls.sum(axis=1)
            gradients = pulls.astype(np.float32) @ X[:n]
            energy += np.einsum("ij,ij->j", gradients, gradients)
        energy *= np.square(squared, dtype=float)
        if energy.max() > 0:
            # The floor keeps products clear of denormal numbers, which are slow.
            squared = np.maximum((energy / energy.max()) ** _DAMPING, 1e-8).astype(np.float32)


def focus_gains(
    X: Array,
    subjects: Subjects,
    most_steps: int,
    balanced: bool,
    rng: np.random.Generator,
    heartbeat: Callable[[], None] = lambda: None,
) -> Array:
    """(steps + 1, features), each row with a mean square of 1. The first row is all ones."""
    if not most_steps:
        return np.ones((1, X.shape[1]), np.float32)
    X = (X - X.mean(axis=0)) / (X.std() or 1)
    sample_weight, target = subjects.sample_weight(balanced), subjects.target
    target = (target - np.average(target, axis=0, weights=sample_weight)) / (target.std() or 1)
    rows = subjects.sample(_VALIDATION_PEOPLE, rng)
    fold_of = subjects[rows].folds(_FOLDS, rng)
    errors = np.zeros((most_steps + 1, _RIDGES.size))
    for fold in np.unique(fold_of):
        train, test = rows[fold_of != fold], rows[fold_of == fold]
        steps = _steps(X[np.r_[train, test]], target[train], sample_weight[train])
        for error, (_, outputs) in zip(errors, steps, strict=False):
            heartbeat()
            misses = np.clip(outputs, target.min(), target.max()) - target[test]
            error += np.square(misses).sum(axis=-1) @ sample_weight[test]
    n_steps = int(errors.min(axis=1).argmin())
    rows = subjects.sample(_MOST_PEOPLE, rng)
    steps = islice(_steps(X[rows], target[rows], sample_weight[rows]), n_steps + 1)
    return np.array([np.sqrt(squared / squared.mean()) for squared, _ in steps])
