"""A narrow ELM's leave-one-person-out outputs for many feature subsets, with no refitting.

With Q an orthonormal basis of the weighted hidden layer (shrunk by the ridge), the hat matrix is
Q'Q, and without the rows S their residuals are (I - hat[S, S])^-1 times those of the full fit.
"""

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.kernels import kernel
from elmscreen.compute.kernels.cholesky import dot, factor, solve, subtract
from elmscreen.compute.kernels.sigmoids import sigmoid


@kernel
def _orthonormalise(hidden: Array, penalty: float, gram: Array) -> None:
    """Replace ``hidden`` (nodes, subjects) by L^-1 hidden, where L L' is its Gram matrix."""
    for a in range(len(hidden)):
        for b in range(a + 1):
            gram[a, b] = dot(hidden[a], hidden[b])
        gram[a, a] += penalty
    factor(gram)
    for a in range(len(hidden)):
        row, whole = hidden[a], a - a % 4
        for b in range(0, whole, 4):  # Four at a time saves three of four stores.
            p, q, r, s = gram[a, b], gram[a, b + 1], gram[a, b + 2], gram[a, b + 3]
            u, v, w, x = hidden[b], hidden[b + 1], hidden[b + 2], hidden[b + 3]
            for i in range(row.size):
                row[i] -= p * u[i] + q * v[i] + r * w[i] + s * x[i]
        for b in range(whole, a):
            subtract(row, gram[a, b], hidden[b])
        inverse = 1 / gram[a, a]
        for i in range(row.size):
            row[i] *= inverse


@kernel
def _leave_out(basis: Array, starts: Array, residuals: Array) -> None:
    """Turn the full fit's ``residuals`` (outputs, subjects) into those without each person."""
    free = np.ones(basis.shape[1])
    for node in basis:
        for i in range(free.size):
            free[i] -= node[i] * node[i]
    for person in range(starts.size - 1):
        first, end = starts[person], starts[person + 1]
        if end - first == 1:
            for k in range(len(residuals)):
                residuals[k, first] /= free[first]
            continue
        of_person = basis[:, first:end].T.copy()
        block = np.eye(end - first)
        for a in range(end - first):
            for b in range(a + 1):
                block[a, b] -= dot(of_person[a], of_person[b])
        factor(block)
        for k in range(len(residuals)):
            solve(block, residuals[k, first:end])


@kernel
def left_out_outputs(
    base: Array,
    columns: Array,
    weights: Array,
    scales: Array,
    bias: Array,
    target: Array,
    root: Array,
    starts: Array,
    penalty: float,
    cumulative: bool,
) -> Array:
    """(subsets, subjects, outputs), for ``base`` plus each of ``columns``, or plus each prefix.

    ``base`` is (nodes, subjects): the chosen features' X W. ``columns`` is (subsets, subjects),
    ``weights`` (subsets, nodes), ``target`` (outputs, subjects), and ``root`` the square root of
    the subjects' weights. A person's scans are the rows from one of ``starts`` to the next.
    """
    n_nodes, n_subjects = base.shape
    outputs = np.empty((len(columns), n_subjects, len(target)))
    hidden, gram = np.empty((n_nodes, n_subjects)), np.empty((n_nodes, n_nodes))
    z, moved, weighted = base.copy(), np.empty_like(base), target * root
    for c in range(len(columns)):
        x, scale = columns[c], scales[c]
        for h in range(n_nodes):
            before, after, node, w, b = z[h], moved[h], hidden[h], weights[c, h], bias[h]
            for i in range(n_subjects):
                after[i] = before[i] + w * x[i]
            for i in range(n_subjects):
                node[i] = root[i] * sigmoid(scale * after[i] + b)
        if cumulative:
            z, moved = moved, z
        _orthonormalise(hidden, penalty, gram)
        residuals = weighted.copy()
        for k in range(len(target)):
            for node in hidden:
                subtract(residuals[k], dot(node, weighted[k]), node)
        _leave_out(hidden, starts, residuals)
        for k in range(len(target)):
            for i in range(n_subjects):
                outputs[c, i, k] = target[k, i] - residuals[k, i] / root[i]
    return outputs
