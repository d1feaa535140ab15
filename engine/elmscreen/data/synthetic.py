"""Made-up connectivity with a known answer, for the example cohort, tests and benchmarks."""

from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.atlases import atlas_regions
from elmscreen.data.cohort import Cohort
from elmscreen.data.features import edge_features

_TIME_POINTS = 150
_NETWORKS = 7


def planted_edges(
    n_subjects: int = 200,
    n_regions: int = 90,
    n_planted: int = 120,
    effect: float = 0.8,
    seed: int = 0,
) -> tuple[Array, Array, Array]:
    """Correlations of simulated time series, with some edges shifted in class 1.

    The shift, up or down, is ``effect`` standard deviations of Fisher's z; at the defaults an
    F-test ranks about 98% of the planted edges first. Returns ``X`` (subjects, edges) along the
    upper triangle, ``y`` (subjects,) and which edges were planted.
    """
    rng = np.random.default_rng(seed)
    upper = np.triu_indices(n_regions, 1)
    loadings = rng.normal(0.1, 0.3, (_NETWORKS, n_regions))
    z = np.empty((n_subjects, upper[0].size))
    for subject in z:
        series = rng.normal(size=(_TIME_POINTS, _NETWORKS)) @ loadings
        series += rng.normal(size=series.shape)
        correlations: Any = np.corrcoef(series.T)
        subject[:] = np.arctanh(correlations[upper])
    y = rng.permutation(n_subjects) % 2
    planted = np.zeros(z.shape[1], bool)
    planted[rng.choice(planted.size, n_planted, replace=False)] = True
    shift = effect * z.std(axis=0) * rng.choice([-1, 1], planted.size) * planted
    return np.tanh(z + np.outer(y, shift)), y, planted


def example_cohort(n_subjects: int = 200, n_regions: int = 90) -> Cohort:
    """Made-up subjects, of whom the patients differ in 3% of the edges, chosen at random.

    Parameters
    ----------
    n_subjects : int, default=200
    n_regions : int, default=90
        The first so many regions of the AAL atlas, at most 116.

    Returns
    -------
    Cohort
        Its ``X`` has shape (n_subjects, n_regions * (n_regions - 1) / 2).

    Examples
    --------
    >>> from elmscreen import example_cohort
    >>> example_cohort(n_subjects=40, n_regions=20).X.shape
    (40, 190)
    """
    features = edge_features(atlas_regions("aal116")[:n_regions])
    n_planted = round(0.03 * len(features.names))
    X, y, _ = planted_edges(n_subjects, len(features.regions), n_planted)
    return Cohort(
        X=X,
        subjects=[f"synthetic-{number + 1:03}" for number in range(len(X))],
        features=features.names,
        kind="matrix",
        regions=features.regions,
        feature_regions=features.ends,
        labels=[("control", "patient")[label] for label in y],
        positive="patient",
        synthetic=True,
    )
