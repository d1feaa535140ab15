"""Sharing a blend out among its members, by how well each predicts held-out inner folds.

The plain members start with nearly all of it. The others gain only as far as the evidence goes.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.special import softmax

from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects
from elmscreen.learners.blend.calibration import calibrate
from elmscreen.learners.blend.members import Candidates, focused, on_all_features, wide_layer
from elmscreen.learners.blend.model import Blend
from elmscreen.learners.ridge import Regression, inner_folds

PRIOR_SHARES = {
    "linear": 1.0,
    "geometric": 6.0,
    "non_linear": 1.0,
    "focused_linear": 0.15,
    "focused_non_linear": 0.02,
}
MOST_NON_LINEAR_FEATURES = 1000
"""On more, the layer's kernel is the linear one with noise added."""

# Inner folds share their training subjects, so their evidence is weaker than it looks.
_TEMPERATURE = 3.0
_LEAST_UNEXPLAINED = 1e-3
_LEAST_SHARE = 0.01
_NO_SPREAD = 1e-4


def _candidates(
    views: Sequence[Array], regression: Regression, fold_of: Array, rng: np.random.Generator
) -> Iterator[tuple[str, Candidates]]:
    X = views[0]
    for view, name in enumerate(("linear", "geometric")[: len(views)]):
        yield name, on_all_features(views[view], view, regression, fold_of)
    if X.shape[1] <= MOST_NON_LINEAR_FEATURES:
        yield "non_linear", on_all_features(X, 0, regression, fold_of, wide_layer(X.shape[1], rng))
    if fold_of.any():
        names = "focused_linear", "focused_non_linear"
        yield from zip(names, focused(X, regression, fold_of, rng), strict=True)


def _standardised(outputs: Array, regression: Regression) -> tuple[Array, Array]:
    """``outputs`` (..., rows, outputs) with mean 0 and spread 1, and the factors that gave that.

    Outputs that vary by no more than rounding become 0.
    """
    centred = outputs - regression.mean(outputs)[..., None, :]
    spread = np.sqrt(regression.mean(np.square(centred)).sum(axis=-1))
    factor = 1 / np.where(spread > _NO_SPREAD * regression.target.std(), spread, np.inf)
    return centred * factor[..., None, None], factor


def fit_blend(
    views: Sequence[Array],
    subjects: Subjects,
    rng: np.random.Generator,
    covariates: Array | None = None,
    heartbeat: Callable[[], None] = lambda: None,
) -> Blend:
    """Fit the headline model on training rows.

    ``views`` holds the standardised features, (rows, features) in float32, and then, where there
    is one, their log-Euclidean form, preprocessed likewise. The sites of ``subjects`` and the
    ``covariates`` (`Nuisance.design` of these rows) must be those that preprocessing removed.
    """
    if not 1 <= len(views) <= 2:
        raise ValueError(f"A blend takes one or two views, not {len(views)}.")
    regression, members = Regression.of(subjects, covariates), {}
    for name, candidates in _candidates(views, regression, inner_folds(subjects, rng), rng):
        members[name] = candidates
        heartbeat()
    held_out = np.concatenate([member.held_out for member in members.values()])
    # New subjects are centred on their site's plain mean, whatever its mix of classes.
    held_out = regression.adjusted(held_out)
    prior = np.concatenate([PRIOR_SHARES[n] * m.prior / m.prior.sum() for n, m in members.items()])
    member_of = np.repeat(np.arange(len(members)), [m.prior.size for m in members.values()])

    per_person = np.bincount(subjects.person, regression.sample_weight)
    n_effective = float(per_person.sum() ** 2 / np.square(per_person).sum())
    target = _standardised(regression.target, regression)[0]
    outputs, factors = _standardised(held_out, regression)
    correlations = regression.mean(outputs * target).sum(axis=-1)
    unexplained = 1 - correlations * np.abs(correlations) + _LEAST_UNEXPLAINED
    evidence = -n_effective * max(subjects.n_classes - 1, 1) / 2 * np.log(unexplained)
    shares = softmax(np.log(prior) + evidence / _TEMPERATURE)
    shares *= (np.bincount(member_of, shares) >= _LEAST_SHARE)[member_of]
    shares /= shares.sum()

    blended, factor = _standardised(np.tensordot(shares, outputs, 1), regression)
    factors *= factor * shares
    mixing, intercept = calibrate(blended, subjects, n_effective)
    places = {name: member_of == index for index, name in enumerate(members)}
    kept = {name: of for name, of in places.items() if shares[of].any()}
    return Blend(
        {name: members[name].fit().combined(factors[of], mixing) for name, of in kept.items()},
        {name: float(shares[of].sum()) for name, of in kept.items()},
        intercept - factors @ regression.mean(held_out) @ mixing,
        subjects.n_classes if subjects.value is None else 0,
    )
