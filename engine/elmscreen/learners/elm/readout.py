"""Solving for the output weights."""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import reduce
from operator import iadd

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.devices import beside, fetch, product
from elmscreen.compute.reproducibility import in_parts, one_blas_thread, thread_count
from elmscreen.data.subjects import Subjects

# Ridges are given per hidden node, so that one value means the same at any width. The largest
# is about a node's variance: beyond it only the features' strongest common trend is left.
RIDGE_GRID = np.logspace(-6, -1, 11)
# Stands in for "no ridge" where many small systems are solved and each must be regular.
JITTER = 1e-6
# Gram eigenvalues below this share of the largest are rounding error of float32 activations.
_NULL = 1e-12
_FEWEST_TALL = 1000
# Up to this order, BLAS's threads save less than they cost: once woken they spin for tens of
# milliseconds, on the cores that the next projection needs.
_ONE_BLAS_THREAD_UP_TO = 1500


@dataclass(frozen=True)
class Readout:
    beta: Array
    """(nodes, outputs)"""
    ridge: float
    chosen_by: str | None
    """How the ridge was chosen, in words; None if it was given."""


def fit_readout(hidden: Array, subjects: Subjects, ridge: float | None, balanced: bool) -> Readout:
    """Weighted least squares of the targets on ``hidden`` (subjects, nodes).

    A ``ridge`` of 0 gives the pseudo-inverse. None takes the value of `RIDGE_GRID` with the
    least leave-one-person-out error, in closed form. The Gram matrix that is decomposed is the
    smaller of subjects x subjects and nodes x nodes.
    """
    n_subjects, n_nodes = hidden.shape
    root = np.sqrt(subjects.sample_weight(balanced))[:, None]
    target = root * subjects.target
    if (root != 1).any():
        hidden = beside(root.astype(hidden.dtype), hidden) * hidden
    tall, order = hidden.T if n_subjects <= n_nodes else hidden, min(hidden.shape)
    small = order <= _ONE_BLAS_THREAD_UP_TO
    n_parts = min(thread_count(hidden.size * order), len(tall) // order) if small else 1

    def part_of_gram(part: int) -> Array:
        rows = tall[len(tall) * part // n_parts : len(tall) * (part + 1) // n_parts]
        return fetch(rows.T @ rows).astype(float, copy=False)

    with one_blas_thread() if small else nullcontext():
        gram = reduce(iadd, in_parts(part_of_gram, n_parts))
        if ridge is None and is_tall(subjects, n_nodes):
            return _by_generalised_validation(hidden, gram, target)
        return _by_eigenvectors(hidden, gram, target, ridge, subjects.block)


def _by_eigenvectors(
    hidden: Array, gram: Array, target: Array, ridge: float | None, person: Array
) -> Readout:
    wide, n_nodes = len(gram) == len(hidden), hidden.shape[1]
    power, vectors = np.linalg.eigh(gram)
    real = power > _NULL * power[-1]
    power, vectors = power[real], vectors[:, real]
    chosen_by = None
    if ridge is None:
        chosen_by = "leave-one-out"
        left = vectors if wide else product(hidden, vectors / np.sqrt(power))
        errors = _leave_one_out_errors(left, power / n_nodes, target, person)
        ridge = float(RIDGE_GRID[errors.argmin()])
    inverse = vectors / (power + ridge * n_nodes)
    if wide:
        return Readout(product(hidden.T, inverse @ (vectors.T @ target)), ridge, chosen_by)
    return Readout(inverse @ (vectors.T @ product(hidden.T, target)), ridge, chosen_by)


def is_tall(subjects: Subjects, n_nodes: int) -> bool:
    return subjects.n_people >= max(3 * n_nodes, _FEWEST_TALL)


def _by_generalised_validation(hidden: Array, gram: Array, target: Array) -> Readout:
    """With many more people than nodes, all leverages are near their mean (Golub et al. 1979).

    That needs no eigenvectors: in tridiagonal form, each ridge costs one banded solve.
    """
    from scipy.linalg import eigvalsh_tridiagonal, lapack, solve_banded

    n_nodes = len(gram)
    along = product(hidden.T, target.astype(hidden.dtype)).astype(float)
    floor = max(float(np.finfo(hidden.dtype).eps), _NULL) * gram.trace()
    packed, diagonal, beside_it, tau, _ = lapack.dsytrd(
        gram.T, lower=1, lwork=32 * n_nodes, overwrite_a=1
    )
    reflectors = np.asfortranarray(packed[1:, :-1])

    def turned(values: Array, way: str) -> Array:
        rest = (
            lapack.dormqr("L", way, reflectors, tau, values[1:], values.shape[1])[0]
            if tau.size
            else values[1:]
        )
        return np.vstack([values[:1], rest])

    along, power = (
        turned(along, "T"),
        eigvalsh_tridiagonal(diagonal, beside_it, lapack_driver="sterf"),
    )
    tried = []
    for penalty in np.maximum(RIDGE_GRID * n_nodes, floor):
        bands = np.array([np.r_[0, beside_it], diagonal + penalty, np.r_[beside_it, 0]])
        solved = solve_banded((1, 1), bands, along)
        error = np.square(target).sum() - np.sum(solved * (along + penalty * solved))
        tried.append(
            (error / (len(target) - np.sum(power / (power + penalty))) ** 2, penalty, solved)
        )
    _, penalty, solved = min(tried, key=lambda trial: trial[0])
    return Readout(turned(solved, "N"), float(penalty / n_nodes), "generalised cross-validation")


def _leave_one_out_errors(left: Array, power: Array, target: Array, person: Array) -> Array:
    """Squared error at each ridge. Without the rows S, their residuals are (I - hat[S, S])^-1 e."""
    scans = np.bincount(person)[person]
    by_person = np.argsort(person, kind="stable")
    errors = np.zeros(RIDGE_GRID.size)
    projected = left.T @ target
    for size in np.unique(scans):
        rows = by_person[scans[by_person] == size].reshape(-1, size)
        blocks = left[rows]
        squares = np.square(blocks)
        for index, ridge in enumerate(RIDGE_GRID):
            kept = power / (power + ridge)
            residuals = (target - left @ (kept[:, None] * projected))[rows]
            hat = (squares @ kept)[..., None] if size == 1 else blocks * kept @ blocks.mT
            errors[index] += np.square(np.linalg.solve(np.eye(size) - hat, residuals)).sum()
    return errors
