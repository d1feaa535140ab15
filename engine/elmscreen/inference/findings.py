"""All the tests of a cohort, in one pass over the permutations."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse, special

from elmscreen.arrays import Array, chunks
from elmscreen.compute.devices import place
from elmscreen.data.subjects import Subjects
from elmscreen.inference.components import label_edges, largest_components
from elmscreen.inference.corrections import PooledNull, StepDown, p_values
from elmscreen.inference.model import Fit, LinearModel, scores_under
from elmscreen.inference.pairs import PairSearch
from elmscreen.inference.regression import basis_of
from elmscreen.inference.results import (
    FEATURE_SHARE,
    Components,
    FeatureTests,
    Findings,
    Pairs,
    SetTests,
)
from elmscreen.inference.sets import Sets, sets_of
from elmscreen.inference.strata import label_columns, nuisance_columns, strata_of

COMPONENT_T = 3.1
_BATCH_CELLS, _MOST_BATCH_DRAWS = 16_000_000, 1000


def compute_findings(
    X: Array,
    subjects: Subjects,
    *,
    rng: np.random.Generator,
    covariates: Array | None = None,
    positive: int = 1,
    feature_regions: Array | None = None,
    networks: Array | None = None,
    n_permutations: int = 5000,
    component_t: float = COMPONENT_T,
    search_pairs: bool = True,
    on_progress: Callable[[float], None] = lambda _: None,
) -> Findings:
    """Test every feature, set of features and pair. docs/methods.md has the method.

    Parameters
    ----------
    X : (subjects, features)
        As read, with NaN where a value is missing.
    covariates : (subjects, columns)
        They may be collinear. A subject with a NaN is left out, unless the column is all NaN.
    positive
        With two classes, the number of the one that a positive t says is higher.
    feature_regions : (features, 2)
        An edge has two regions, a regional measure has -1 for the second, and any other for both.
    networks : (regions,)
        Each region's network or lobe, or -1.
    n_permutations
        As many sign flips are drawn besides.
    component_t
        The t beyond which an edge joins a component. For F, the same tail probability is used.
    on_progress
        Is called often with the share done, and may raise.
    """
    if n_permutations < 1:
        raise ValueError(f"n_permutations must be at least 1, not {n_permutations}.")
    ends = np.full((X.shape[1], 2), -1) if feature_regions is None else feature_regions
    sets = sets_of(ends, np.full(ends.max() + 1, -1) if networks is None else networks)
    covariates = np.empty((len(X), 0)) if covariates is None else covariates
    covariates = covariates[:, np.isfinite(covariates).any(axis=0)].astype(float)
    tested = np.asarray(np.isfinite(covariates).all(axis=1))
    if not tested.any():
        return _nothing_to_test(X.shape[1], sets, component_t, len(tested))
    if not tested.all():
        X, subjects, covariates = X[tested], subjects[np.flatnonzero(tested)], covariates[tested]
    nuisance, labels = nuisance_columns(subjects, covariates), label_columns(subjects, positive)
    if not (strata := strata_of(subjects, nuisance, labels)):
        return _nothing_to_test(X.shape[1], sets, component_t, len(tested))

    pairs = _no_pairs()
    if search_pairs:
        pairs = PairSearch(X, subjects.person, basis_of(nuisance), labels).pairs()
    on_progress(0.2)
    model = LinearModel.of(strata, X)
    fits = [model.steadied(fit) for fit in _fit(model, X, sets)]
    threshold = _threshold(model, component_t)
    limit = model.score_at(threshold**2 if model.n_columns == 1 else threshold)
    widenings = [model.widening(fit.squares) for fit in fits]
    fits[0] = replace(fits[0], errors=place(fits[0].errors))
    permuted, flipped = (
        _Null(fits, ends, limit, widenings),
        _Null(fits, ends, limit, [1] * len(fits)),
    )
    width = max(X.shape[1], 4 * len(X) * model.n_columns, _BATCH_CELLS // _MOST_BATCH_DRAWS)
    for batch in chunks(n_permutations, width, _BATCH_CELLS):
        on_progress(0.3 + 0.7 * batch.start / n_permutations)
        permuted.add(model.permuted(batch.stop - batch.start, rng))
        flipped.add(model.flipped(batch.stop - batch.start, rng))

    p_fwer = [
        np.maximum(one.p_fwer(), other.p_fwer())
        for one, other in zip(permuted.maxima, flipped.maxima, strict=True)
    ]
    p_fwer[0] = np.minimum(p_fwer[0] / FEATURE_SHARE, 1)
    fdr = np.maximum(permuted.pooled.p_fdr(), flipped.pooled.p_fdr())
    features = FeatureTests(fits[0].statistic, p_fwer[0], np.minimum(fdr, p_fwer[0]))
    components = _components(fits[0].score, [permuted, flipped], threshold, model.n_columns == 1)
    blocks, hubs, regions, lobes = map(
        _set_tests, sets, (fit.statistic for fit in fits[1:]), p_fwer[1:], strict=True
    )
    on_progress(1)
    return Findings(features, pairs, components, blocks, hubs, regions, lobes, tested)


class _Null:
    """What is kept of one null distribution. ``fits`` are as `_fit` gives them."""

    def __init__(
        self, fits: list[Fit], ends: Array, limit: float, widenings: Sequence[float]
    ) -> None:
        self.fits, self.ends, self.limit, self.widenings = fits, ends, limit, widenings
        self.maxima = [StepDown(fit.score) for fit in fits]
        self.pooled = PooledNull(fits[0].score)
        self.largest = [np.empty(0, np.int64)]

    def add(self, draws: Array) -> None:
        for fit, maxima, widening in zip(self.fits, self.maxima, self.widenings, strict=True):
            scores = scores_under(widening * draws, fit.errors)
            sizes = np.abs(scores)
            maxima.add(sizes)
            if fit is self.fits[0]:
                self.pooled.add(sizes)
                if (self.ends[:, 1] >= 0).any():
                    self.largest.append(largest_components(scores, sizes > self.limit, self.ends))


def _fit(model: LinearModel, X: Array, sets: list[Sets]) -> list[Fit]:
    """Of the features, then of each kind of set."""
    n_features = X.shape[1]
    errors = np.empty((n_features, model.n_rows), np.float32)
    whole = Fit(
        np.empty(n_features),
        np.empty(n_features),
        errors,
        np.zeros(model.n_rows),
        np.empty((n_features, model.n_bands)),
    )
    members = sparse.vstack([kind.members for kind in sets], format="csc")
    sums = np.zeros((members.shape[0], model.n_rows))
    for part in chunks(n_features, len(X)):
        left, observed = model.standardised(np.ascontiguousarray(X[:, part].T, float))
        fit = model.fit(left, observed)
        whole.statistic[part], whole.score[part], errors[part] = (
            fit.statistic,
            fit.score,
            fit.errors,
        )
        whole.band_squares[part] = fit.band_squares
        whole.squares[:] += fit.squares
        sums += members[:, part] @ left
    kinds = np.split(model.scaled(sums), np.cumsum([len(kind.names) for kind in sets[:-1]]))
    return [whole, *(model.fit(left, np.ones(left.shape, bool)) for left in kinds)]


def _threshold(model: LinearModel, t: float) -> float:
    if model.n_columns == 1:
        return t
    df = model.df - model.n_columns
    return float(special.fdtri(model.n_columns, df, 1 - 2 * special.stdtr(df, -t)))


def _components(score: Array, nulls: list[_Null], threshold: float, signed: bool) -> Components:
    ends, limit = nulls[0].ends, nulls[0].limit
    edges = np.flatnonzero((np.abs(score) > limit) & (ends >= 0).all(axis=1))
    component = label_edges(ends[edges], score[edges] > 0)
    _, first, n_edges = np.unique(component, return_index=True, return_counts=True)
    order = np.argsort(-n_edges, kind="stable")
    of_feature = np.full(score.size, -1)
    of_feature[edges] = np.argsort(order)[component]
    direction = signed * np.sign(score[edges[first[order]]]).astype(np.int64)
    p = np.max([p_values(n_edges[order], np.hstack(null.largest)) for null in nulls], axis=0)
    return Components(direction, n_edges[order], p, of_feature, np.array(threshold))


def _set_tests(kind: Sets, statistic: Array, p_fwer: Array) -> SetTests:
    return SetTests(kind.names, kind.members.sum(axis=1).astype(np.int64), statistic, p_fwer)


def _no_pairs() -> Pairs:
    return Pairs(
        np.empty((0, 2), np.int64), np.empty(0, bool), np.empty(0), np.empty(0), np.array(0)
    )


def _nothing_to_test(
    n_features: int, sets: list[Sets], threshold: float, n_subjects: int
) -> Findings:
    """Where sites and covariates explain the label wholly, or leave no degree of freedom."""
    features = FeatureTests(np.zeros(n_features), np.ones(n_features), np.ones(n_features))
    none = np.empty(0, np.int64)
    components = Components(none, none, np.empty(0), np.full(n_features, -1), np.array(threshold))
    blocks, hubs, regions, lobes = (
        _set_tests(kind, np.zeros(len(kind.names)), np.ones(len(kind.names))) for kind in sets
    )
    return Findings(
        features, _no_pairs(), components, blocks, hubs, regions, lobes, np.zeros(n_subjects, bool)
    )
