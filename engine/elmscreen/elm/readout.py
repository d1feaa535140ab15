"""Solving for the output weights."""

from dataclasses import dataclass

import numpy as np

from elmscreen.arrays import Array
from elmscreen.subjects import Subjects

# Ridges are given per hidden node, so that one value means the same at any width. The largest
# is about a node's variance: beyond it only the features' strongest common trend is left.
RIDGE_GRID = np.logspace(-6, -1, 11)
# Stands in for "no ridge" where many small systems are solved and each must be regular.
JITTER = 1e-6
# Gram eigenvalues below this share of the largest are rounding error of float32 activations.
_NULL = 1e-12


@dataclass(frozen=True)
class Readout:
    beta: Array
    """(nodes, outputs)"""
    ridge: float


def fit_readout(hidden: Array, subjects: Subjects, ridge: float | None, balanced: bool) -> Readout:
    """Weighted least squares of the targets on ``hidden`` (subjects, nodes).

    A ``ridge`` of 0 gives the pseudo-inverse. None takes the value of `RIDGE_GRID` with the
    least leave-one-person-out error, in closed form. The Gram matrix that is decomposed is the
    smaller of subjects x subjects and nodes x nodes.
    """
    n_subjects, n_nodes = hidden.shape
    root = np.sqrt(subjects.worth(balanced))[:, None]
    goal = root * subjects.goal
    hidden = root * hidden if balanced else hidden
    wide = n_subjects <= n_nodes
    power, vectors = np.linalg.eigh(hidden @ hidden.T if wide else hidden.T @ hidden)
    real = power > _NULL * power[-1]
    power, vectors = power[real], vectors[:, real]
    if ridge is None:
        left = vectors if wide else hidden @ (vectors / np.sqrt(power))
        errors = _leave_one_out_errors(left, power / n_nodes, goal, subjects.person)
        ridge = float(RIDGE_GRID[errors.argmin()])
    inverse = vectors / (power + ridge * n_nodes)
    if wide:
        return Readout(hidden.T @ (inverse @ (vectors.T @ goal)), ridge)
    return Readout(inverse @ (vectors.T @ (hidden.T @ goal)), ridge)


def _leave_one_out_errors(left: Array, power: Array, goal: Array, person: Array) -> Array:
    """Squared error at each ridge. Without the rows S, their residuals are (I - hat[S, S])^-1 e."""
    scans = np.bincount(person)[person]
    by_person = np.argsort(person, kind="stable")
    errors = np.zeros(RIDGE_GRID.size)
    projected = left.T @ goal
    for size in np.unique(scans):
        rows = by_person[scans[by_person] == size].reshape(-1, size)
        blocks = left[rows]
        for index, ridge in enumerate(RIDGE_GRID):
            kept = power / (power + ridge)
            residuals = goal[rows] - blocks @ (kept[:, None] * projected)
            hat = np.einsum("pik,k,pjk->pij", blocks, kept, blocks)
            errors[index] += np.square(np.linalg.solve(np.eye(size) - hat, residuals)).sum()
    return errors
