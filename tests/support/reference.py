"""KFS-ELM's pruning as the paper words it: float64, one node at a time, everything recomputed."""

import numpy as np
from scipy.special import expit


def rounded(X):
    """Each row in 16-bit multiples of a power of two, as the CPU's products take it."""
    unit = 2.0 ** (np.frexp(np.abs(X).max(axis=1, keepdims=True))[1] - 15)
    return (np.rint(X / unit).clip(-32767, 32767) * unit).astype(np.float32)


def correct(X, y, W, b, beta, inputs, nodes, direct=None):
    outputs = expit(X[:, inputs] @ W[np.ix_(inputs, nodes)] + b[nodes]) @ beta[nodes]
    if direct is not None:
        outputs += X[:, inputs] @ direct[inputs]
    if outputs.shape[1] == 1:
        outputs = np.hstack([-outputs, outputs])
    of_label = outputs[np.arange(len(y)), y]
    outputs[np.arange(len(y)), y] = -np.inf
    return of_label > outputs.max(axis=1)


def prune(X, y, sample_weight, W, b, beta, order, direct=None):
    """Returns which inputs and which hidden nodes survive."""
    X, W, b = X.astype(float), W.astype(float), b.astype(float)
    inputs, nodes = np.ones(len(W), bool), np.ones(len(b), bool)

    def score():
        return sample_weight @ correct(X, y, W, b, beta, inputs, nodes, direct)

    def sweep(alive, candidates):
        n_before, best = alive.sum(), score()
        for index in candidates:
            if alive[index]:
                alive[index] = False
                if (without := score()) < best - 1e-9:
                    alive[index] = True
                else:
                    best = without
        return alive.sum() < n_before

    while True:
        while sweep(inputs, order):
            pass
        if not sweep(nodes, range(len(b))):
            return inputs, nodes
