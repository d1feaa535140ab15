"""The kernel ELMs that a blend may hold. Each is fitted as several candidates, such as its ridges.

The focused ones choose their own features, anew in every inner fold. A screening's choice has seen
the inner folds' labels, and would win the validation even on noise.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.devices import using
from elmscreen.compute.kernels.cholesky import solve_shifted
from elmscreen.learners.blend.model import MOST_DEVIATIONS, Member, winsorised
from elmscreen.learners.elm.layer import HiddenLayer
from elmscreen.learners.fscore import strongest
from elmscreen.learners.ridge import RIDGES, Regression, RidgePath

_SPREAD = 2.0
_NODES, _FOCUSED_NODES = 2000, 200
_USUAL_RIDGE = 2.0
_FOCUSED_FOLDS = 5
_SHORTLIST = 400
_REWEIGHTINGS = ((2.0, 3), (0.3, 7))
"""A ridge and a number of steps: a gentle focus on many features, and a sharp one on few."""
_STEEPNESS = 0.75
_MOST_JOINT_INPUTS, _FEWEST_JOINT_INPUTS = 16, 4
_JOINT_RIDGES = np.array([0.03, 0.3, 3])
_NO_GAINS = np.empty(0, np.float32)


@dataclass(frozen=True)
class Candidates:
    held_out: Array
    """(candidates, rows, outputs)"""
    prior: Array
    """(candidates,), in any unit."""
    fit: Callable[[], Member]
    """On all rows."""


def on_all_features(
    X: Array, view: int, regression: Regression, fold_of: Array, layer: HiddenLayer | None = None
) -> Candidates:
    """Tuning on a few hundred subjects is noisy, so the prior favours a strong ridge."""
    if layer is None:
        path, gains = RidgePath(X, regression, bound=MOST_DEVIATIONS), _NO_GAINS
    else:
        path = RidgePath(layer.transform(winsorised(X), widen=False), regression)
        gains = np.ones(X.shape[1], np.float32)
    member = Member(view, np.arange(X.shape[1]), gains, layer, *path.weights())
    prior = np.minimum(RIDGES / _USUAL_RIDGE, _USUAL_RIDGE / RIDGES)
    return Candidates(path.held_out(fold_of), prior, lambda: member)


def wide_layer(n_inputs: int, rng: np.random.Generator) -> HiddenLayer:
    return HiddenLayer.draw(n_inputs, _NODES, _SPREAD, rng)


def _reweighted(columns: Array, response: Array) -> Iterator[Array]:
    """Ridge weights, with each input scaled by its weight in the step before.

    That keeps an input that only cancels another's noise, which no test of it alone would.
    """
    wide, response = len(columns) <= columns.shape[1], response.astype(columns.dtype)
    if not wide:
        products, along = columns.T @ columns, columns.T @ response
    for ridge, n_steps in _REWEIGHTINGS:
        variance = np.ones(columns.shape[1])
        for step in range(n_steps + 1):
            variance /= variance.sum()
            if wide:
                scaled = columns * np.sqrt(variance).astype(columns.dtype)
                duals = solve_shifted(scaled @ scaled.T, ridge, response)
                weights = variance[:, None] * (columns.T @ duals.astype(columns.dtype))
            else:
                weights = solve_shifted(products, ridge / variance, along)
            if step:
                yield weights
            energy = np.square(weights).sum(axis=1)
            variance = np.maximum(energy / (energy.max() or 1), 1e-12) ** _STEEPNESS


def _focused_linear(inputs: Array, columns: Array, regression: Regression) -> Member:
    beta = np.array(list(_reweighted(regression.residuals(columns), regression.response)))
    return Member(0, inputs, _NO_GAINS, None, beta, -columns.mean(axis=0, dtype=float) @ beta)


def _joint_evidence(columns: Array, regression: Regression, n_features: int) -> tuple[Array, Array]:
    """Each column's squared z alone; and how far it and its best product exceed what noise gives.

    A z is a sum over the root of its terms' squares, which one outlier cannot make large.
    """
    columns = columns - regression.mean(columns)
    squares, alone, paired = np.square(columns), np.zeros(1), np.zeros(1)
    response = regression.root_weight * regression.response
    for pull in (response / (np.abs(response).max() or 1)).astype(np.float32).T:
        # As products of a matrix with itself, which cost half.
        rising, falling = (
            columns[side] * np.sqrt(np.abs(pull[side]))[:, None] for side in (pull > 0, pull < 0)
        )
        spread = squares * np.abs(pull)[:, None]
        alone = np.maximum(alone, np.square(pull @ columns) / (np.square(pull) @ squares + 1e-9))
        products = np.square(rising.T @ rising - falling.T @ falling)
        products /= spread.T @ spread + np.float32(1e-9)
        paired = np.maximum(paired, products.max(axis=1))
    n_pairs = alone.size * (alone.size + 1) / 2
    excess = np.maximum(alone - 2 * np.log(n_features), 0)
    return alone, excess + np.maximum(paired - 2 * np.log(n_pairs), 0)


def _focused_non_linear(
    inputs: Array,
    columns: Array,
    regression: Regression,
    *,
    n_features: int,
    rng: np.random.Generator,
) -> Member:
    alone, excess = _joint_evidence(columns, regression, n_features)
    excess -= np.sort(excess)[:-_MOST_JOINT_INPUTS].max(initial=0)
    if excess.max() <= 0:
        excess[np.argsort(-alone)[:_FEWEST_JOINT_INPUTS]] = 1
    kept = np.flatnonzero(excess > 0)
    gains = np.sqrt(excess[kept] / excess[kept].mean()).astype(np.float32)
    layer = HiddenLayer.draw(kept.size, _FOCUSED_NODES, _SPREAD, rng)
    hidden = layer.transform(columns[:, kept] * gains)
    with using("cpu"):  # Too small for a GPU. So strong a ridge needs only single precision.
        path = RidgePath(hidden.astype(np.float32), regression, _JOINT_RIDGES)
        return Member(0, inputs[kept], gains, layer, *path.weights())


def focused(
    X: Array, regression: Regression, fold_of: Array, rng: np.random.Generator
) -> tuple[Candidates, Candidates]:
    """The linear and the non-linear member, on the features that differ most in each fold."""

    def shortlisted(rows: Array) -> tuple[Array, Array, Regression]:
        part, pull = regression[rows], np.zeros(regression.target.shape, np.float32)
        pull[rows] = part.root_weight * part.response / (np.abs(part.response).max() or 1)
        evidence = np.square(pull.T @ X).sum(axis=0)
        inputs = np.sort(strongest(evidence, _SHORTLIST))
        return inputs, winsorised(X.take(inputs, axis=1)[rows]), part

    fold_of = fold_of % _FOCUSED_FOLDS
    folds = [fold_of == fold for fold in np.unique(fold_of)]
    shortlists = [shortlisted(np.flatnonzero(~held_out)) for held_out in folds]
    place = np.argsort(np.argsort(fold_of, kind="stable"))

    def validated(fit: Callable[[Array, Array, Regression], Member]) -> Candidates:
        parts = [fit(*each).outputs(X[rows]) for each, rows in zip(shortlists, folds, strict=True)]
        outputs = np.concatenate(parts, axis=1)[:, place]
        return Candidates(
            outputs, np.ones(len(outputs)), lambda: fit(*shortlisted(np.arange(len(X))))
        )

    non_linear = partial(_focused_non_linear, n_features=X.shape[1], rng=rng)
    return validated(_focused_linear), validated(non_linear)
