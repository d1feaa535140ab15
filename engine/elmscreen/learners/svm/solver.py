"""The SVM's dual problem on a precomputed kernel.

A grid search solves hundreds of small problems, on which LIBSVM spends its time in call overhead,
and a few with a large C, on which it takes millions of steps. So the easy ones take LIBSVM's own
steps here, and the rest go to an interior-point method, whose cost does not depend on C.

The unknowns are ``coef`` = alpha y, which sum to 0 and lie between ``low`` and ``high``.
"""

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.kernels import cholesky, kernel

_TOLERANCE = 1e-3
_FAR = 1e300
_ROUNDING = 1e-13
_LOW_RANK = 0.25
"""Of the rows. Few features, or a wide RBF, give a kernel of less."""


@kernel
def _pairwise_steps(
    gram: Array, y: Array, low: Array, high: Array, coef: Array
) -> tuple[bool, float]:
    """Sequential minimal optimisation with second-order choice (Fan, Chen and Lin 2005).

    Returns whether it converged before it had cost as much as the other method, and the intercept.
    """
    n, diagonal = y.size, np.diag(gram)
    slack = y.copy()  # y less the outputs without intercept.
    for support in np.flatnonzero(coef):
        cholesky.subtract(slack, coef[support], gram[support])
    # Adding these shuts out the coefficients that cannot rise, or fall, with no branch.
    no_rise, no_fall = np.where(coef < high, 0, -_FAR), np.where(coef > low, 0, _FAR)
    keys = np.empty(n)
    for _ in range(2000 + n * n // 10):
        for t in range(n):
            keys[t] = slack[t] + no_rise[t]
        i = _last_largest(keys)
        top, first, bottom = keys[i], gram[i], _FAR
        for t in range(n):
            bottom = min(bottom, slack[t] + no_fall[t])
        if top - bottom < _TOLERANCE:
            free = (no_rise == 0) & (no_fall == 0)
            return True, slack[free].mean() if free.any() else (top + bottom) / 2
        for t in range(n):
            gap = max(top - slack[t] - no_fall[t], 0)
            keys[t] = gap * gap / max(diagonal[i] + diagonal[t] - 2 * first[t], 1e-12)
        j = _last_largest(keys)
        second, room_i, room_j = gram[j], high[i] - coef[i], coef[j] - low[j]
        step = (top - slack[j]) / max(diagonal[i] + diagonal[j] - 2 * first[j], 1e-12)
        step = min(step, room_i, room_j)
        coef[i] = high[i] if step == room_i else coef[i] + step
        coef[j] = low[j] if step == room_j else coef[j] - step
        for t in (i, j):
            no_rise[t], no_fall[t] = (
                0 if coef[t] < high[t] else -_FAR,
                0 if coef[t] > low[t] else _FAR,
            )
        for t in range(n):
            slack[t] -= step * (first[t] - second[t])
    return False, 0.0


@kernel
def _last_largest(values: Array) -> int:
    """Two passes that vectorise beat one that does not."""
    largest, place = -2 * _FAR, 0
    for t in range(values.size):
        largest = max(largest, values[t])
    for t in range(values.size):
        place = max(place, t if values[t] == largest else 0)
    return place


@kernel
def _longest_step(values: Array, changes: Array) -> float:
    fastest = 1e-9
    for t in range(values.size):
        fastest = max(fastest, -changes[t] / values[t])
    return 1 / fastest


@kernel
def _thin_root(gram: Array) -> Array:
    """F (rank, rows) with F'F = gram, by Cholesky's pivots; with no row if the rank is not low."""
    root, left = np.empty((int(_LOW_RANK * len(gram)), len(gram))), np.diag(gram).copy()
    negligible = _ROUNDING * left.max()
    for rank in range(len(root)):
        pivot = _last_largest(left)
        if left[pivot] <= negligible:
            return root[:rank]
        row, scale = root[rank], 1 / np.sqrt(left[pivot])
        for t in range(row.size):
            row[t] = gram[pivot, t]
        for earlier in root[:rank]:
            cholesky.subtract(row, earlier[pivot], earlier)
        for t in range(row.size):
            row[t] *= scale
            left[t] -= row[t] * row[t]
    return root[:0]


@kernel
def _factored(gram: Array, root: Array, diagonal: Array) -> Array:
    """Of ``gram + diag(diagonal)`` or, with a `_thin_root`, of Woodbury's smaller system."""
    if len(root):
        system, diagonal = (root / diagonal) @ root.T, np.ones(len(root))
    else:
        system = gram.copy()
    for t in range(diagonal.size):
        system[t, t] += diagonal[t]
    cholesky.lapack_factor(system)
    return np.asarray(system)


@kernel
def _solve(upper: Array, root: Array, diagonal: Array, values: Array) -> None:
    """In place, with what `_factored` gave."""
    if not len(root):
        cholesky.lapack_solve(upper, values)
        return
    along = root @ (values / diagonal)
    cholesky.lapack_solve(upper, along)
    values -= along @ root
    values /= diagonal


@kernel
def _interior_point(gram: Array, y: Array, low: Array, high: Array, coef: Array) -> float:
    """Mehrotra's predictor-corrector. Sets ``coef``, and returns the intercept."""
    n, intercept = y.size, 0.0
    coef[:] = (low + high) / 2
    # Distances from the two bounds, and those bounds' multipliers.
    room = np.concatenate((coef - low, high - coef))
    force = np.full(2 * n, 1 + np.abs(gram @ coef).max())
    floor, root = _ROUNDING * n * np.diag(gram).max(), _thin_root(gram)
    for _ in range(100):
        gap, residual = room * force, y - gram @ coef - intercept
        if gap.mean() < 1e-8 * high.max() and abs(coef.sum()) < 1e-9 * high.max():
            break
        stiffness, ones = force / room, np.ones(n)
        diagonal = stiffness[:n] + stiffness[n:] + floor
        upper = _factored(gram, root, diagonal)
        _solve(upper, root, diagonal, ones)
        aim = np.zeros(2 * n)
        for corrected in (False, True):
            move = residual + aim[:n] - aim[n:]
            _solve(upper, root, diagonal, move)
            shift = (move.sum() + coef.sum()) / ones.sum()
            move -= shift * ones
            d_room = np.concatenate((move, -move))
            d_force = aim - force - stiffness * d_room
            step = min(1.0, 0.995 * min(_longest_step(room, d_room), _longest_step(force, d_force)))
            if not corrected:
                reached = ((room + step * d_room) * (force + step * d_force)).mean()
                aim = (reached**3 / gap.mean() ** 2 - d_room * d_force) / room
        coef += step * move
        room += step * d_room
        force += step * d_force
        intercept += step * shift
    return intercept


@kernel
def _seeded(last: Array, bound: Array) -> Array:
    """A feasible start from the solution for a smaller C, and that C's bounds (2, rows)."""
    coef = last[0].copy()
    if coef.any() and (np.abs(coef) > 0.999 * np.abs(last[1])).any():
        return np.asarray(coef / last[1] * bound)
    return np.asarray(coef)


@kernel
def class_scores(
    gram: Array, train: Array, y: Array, n_classes: int, costs: Array, hard: Array, last: Array
) -> Array:
    """Everyone's scores (rows of ``gram``, classes), from SVMs fitted on the ``train`` rows.

    One against one, as in LIBSVM: votes decide, and the summed outputs, shrunk below one vote, only
    grade a class's subjects. ``costs`` is each row's C. For a next call with a larger C, ``hard``
    (classes, classes) remembers the pairs that needed the interior-point method, and ``last``
    (2, classes, rows) each row's coefficient and bound against each other class.
    """
    votes, margins = np.zeros((len(gram), n_classes)), np.zeros((len(gram), n_classes))
    for a in range(n_classes):
        for b in range(a + 1, n_classes):
            first, second = train[y[train] == a], train[y[train] == b]
            rows = np.concatenate((first, second))
            sign = np.where(y[rows] == a, 1.0, -1.0)
            outputs = np.full(len(gram), 1.0 if first.size else -1.0)
            if first.size and second.size:
                pair_gram = np.empty((rows.size, rows.size))
                for i in range(rows.size):
                    whole = gram[rows[i]]
                    for j in range(rows.size):
                        pair_gram[i, j] = whole[rows[j]]
                bound, before = sign * costs[rows], np.empty((2, rows.size))
                for i in range(rows.size):
                    before[:, i] = last[:, a + b - y[rows[i]], rows[i]]
                coef = _seeded(before, bound)
                low, high = np.minimum(bound, 0), np.maximum(bound, 0)
                solved, intercept = (
                    (False, 0.0)
                    if hard[a, b]
                    else _pairwise_steps(pair_gram, sign, low, high, coef)
                )
                if not solved:
                    hard[a, b], intercept = True, _interior_point(pair_gram, sign, low, high, coef)
                for i in range(rows.size):
                    last[0, a + b - y[rows[i]], rows[i]] = coef[i]
                    last[1, a + b - y[rows[i]], rows[i]] = bound[i]
                outputs[:] = intercept
                for support in np.flatnonzero(coef):
                    cholesky.subtract(outputs, -coef[support], gram[rows[support]])
            for t in range(len(gram)):
                votes[t, a if outputs[t] > 0 else b] += 1
                margins[t, a] += outputs[t]
                margins[t, b] -= outputs[t]
    if n_classes == 2:
        return margins
    # LIBSVM gives a tied vote to the first class.
    scores: Array = (
        votes - np.arange(n_classes) / n_classes + margins / (1 + np.abs(margins)) / (2 * n_classes)
    )
    return scores
