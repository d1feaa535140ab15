"""ELMClassifier with its defaults, fit and predict, against scikit-elm and hpelm. All cores."""

from functools import partial

import hpelm
import numpy as np
import skelm

from elmscreen import ELMClassifier
from elmscreen.arrays import Array
from timing import heading, row, timed


def ours(X: Array, y: Array, n_hidden: int) -> Array:
    return ELMClassifier(n_hidden=n_hidden, random_state=0).fit(X, y).predict(X)


def scikit_elm(X: Array, y: Array, n_hidden: int) -> Array:
    return (
        skelm.ELMClassifier(n_neurons=n_hidden, ufunc="sigm", alpha=1e-3, random_state=0)
        .fit(X, y)
        .predict(X)
    )


def hp_elm(X: Array, y: Array, n_hidden: int) -> Array:
    elm = hpelm.ELM(X.shape[1], 2, classification="c", norm=1e-3, tprint=10**6)
    elm.add_neurons(n_hidden, "sigm")
    elm.train(X, np.eye(2)[y], "c")
    return elm.predict(X).argmax(axis=1)


def main() -> None:
    heading(
        "subjects x features x nodes",
        "ELMscreen, s",
        "scikit-elm, s",
        "hpelm, s",
        "ratio to the faster",
    )
    for n, n_features, n_hidden in ((180, 4005, 2000), (180, 4005, 8000), (10_000, 340, 1000)):
        y, X = np.arange(n) % 2, np.random.default_rng(n_hidden).normal(size=(n, n_features))
        X[:, :30] += y[:, None]
        seconds = []
        for fit in (ours, scikit_elm, hp_elm):
            took, decided = timed(partial(fit, X, y, n_hidden), 2 if n_hidden > 2000 else 5)
            assert np.mean(decided == y) > 0.9
            seconds.append(took)
        row(f"{n:,} x {n_features:,} x {n_hidden:,}", *seconds, min(seconds[1:]) / seconds[0])


if __name__ == "__main__":
    main()
