"""Solving for the output weights."""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import reduce
from operator import iadd

import numpy as np

from elmscreen.arrays import Array, chunks
from elmscreen.compute.devices import beside, fetch, product
from elmscreen.compute.reproducibility import in_parts, one_blas_thread, thread_count
from elmscreen.compute.tridiagonal import Tridiagonal
from elmscreen.data.subjects import Subjects

# Ridges are given per hidden node, so that one value means the same at any width. The largest
# is about a node's variance: beyond it only the features' strongest common trend is left.
RIDGE_GRID = np.logspace(-6, -1, 11)
# Stands in for "no ridge" where many small systems are solved and each must be regular.
JITTER = 1e-6
# Gram eigenvalues below this share of the largest are rounding error of float32 activations.
_NULL = 1e-12
_FEWEST_TALL = 1000
_CACHED_CELLS = 30_000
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
        if ridge is not None:
            return Readout(_at_ridge(hidden, gram, target, ridge), ridge, None)
        floor = max(float(np.finfo(hidden.dtype).eps), _NULL) * gram.trace()
        ridges = np.maximum(RIDGE_GRID, floor / n_nodes)
        system = Tridiagonal(gram, ridges * n_nodes)
        if is_tall(subjects, n_nodes):
            best, beta = _by_generalised_validation(hidden, system, target)
            return Readout(beta, float(ridges[best]), "generalised cross-validation")
        best, beta = _by_leaving_out(hidden, system, target, subjects.block)
        return Readout(beta, float(ridges[best]), "leave-one-out")


def _at_ridge(hidden: Array, gram: Array, target: Array, ridge: float) -> Array:
    power, vectors = np.linalg.eigh(gram)
    real = power > _NULL * power[-1]
    power, vectors = power[real], vectors[:, real]
    inverse = vectors / (power + ridge * hidden.shape[1])
    if len(gram) == len(hidden):
        return product(hidden.T, inverse @ (vectors.T @ target))
    return np.asarray(inverse @ (vectors.T @ product(hidden.T, target)))


def is_tall(subjects: Subjects, n_nodes: int) -> bool:
    return subjects.n_people >= max(3 * n_nodes, _FEWEST_TALL)


def _by_generalised_validation(
    hidden: Array, system: Tridiagonal, target: Array
) -> tuple[int, Array]:
    """With many more people than nodes, all leverages are near their mean (Golub et al. 1979)."""
    from scipy.linalg import eigvalsh_tridiagonal

    along = product(hidden.T, target.astype(hidden.dtype)).astype(float)
    solved, penalties = system.solved(along), system.penalties
    power = eigvalsh_tridiagonal(system.diagonal, system.beside[:-1], lapack_driver="sterf")
    explained = np.sum(solved * (along + penalties[:, None, None] * solved), axis=(1, 2))
    freedom = len(target) - np.sum(power / (power + penalties[:, None]), axis=1)
    best = ((np.square(target).sum() - explained) / freedom**2).argmin()
    return int(best), solved[best]


def _by_leaving_out(
    hidden: Array, system: Tridiagonal, target: Array, person: Array
) -> tuple[int, Array]:
    """Without the rows S, their residuals are (I - hat[S, S])^-1 e[S]."""
    wide, penalties = system.diagonal.size == len(hidden), system.penalties[:, None, None]
    solved = system.solved(target if wide else product(hidden.T, target))
    turned, residuals = system.basis.T, penalties * solved
    if not wide:
        turned, fitted = product(hidden, turned), product(hidden, np.hstack(list(solved)))
        residuals = target - np.array(np.hsplit(fitted, len(solved)))
    scans, by_person = np.bincount(person)[person], np.argsort(person, kind="stable")
    errors = np.zeros(len(solved))
    for size in np.unique(scans):
        people = by_person[scans[by_person] == size].reshape(-1, size)
        for part in chunks(len(people), size * turned.shape[1], _CACHED_CELLS):
            rows = people[part]
            roots = system.roots(turned[rows.T.ravel()].T).reshape(len(solved), -1, *rows.T.shape)
            inverse = np.einsum("rkap,rkbp->rpab", roots, roots)
            rest = penalties[..., None] * inverse if wide else np.eye(size) - inverse
            own = residuals[:, rows]
            errors += np.square(own / rest if size == 1 else np.linalg.solve(rest, own)).sum(
                (1, 2, 3)
            )
    best = errors.argmin()
    return int(best), product(hidden.T, solved[best]) if wide else solved[best]
