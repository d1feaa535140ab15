"""Small finished runs of each kind of cohort, computed once for all tests that draw them."""

from dataclasses import replace
from functools import cache

import numpy as np

import elmscreen
from elmscreen import example_cohort, predict
from elmscreen.data.atlases import atlas_regions
from elmscreen.data.cohort import Cohort, Region
from elmscreen.data.features import edge_features
from elmscreen.prediction.model import parse_model
from support.cohorts import QUICK, run, shifted, table_cohort

AWKWARD = ["$x_1$ and $\\beta", "<b>a&b</b>", "=1+1", "tab\there\x0b", "脳 größe"]
_QUICK = {"n_rounds": 4, "n_folds": 2, "n_feature_permutations": 99}


def _connectome():
    """Patients differ in connections of the first region, up, and of the last, down."""
    cohort = example_cohort(40, 90)
    a, b = cohort.feature_regions.T
    shift = 1 * ((a == 0) & (b < 12)) - 1 * ((b == 89) & (a > 75))
    rng = np.random.default_rng(0)
    return replace(
        cohort,
        X=cohort.X + 0.3 * np.outer(cohort.y == "patient", shift),
        sites=["north", "south"] * 20,
        demographics={"age": rng.normal(40, 9, 40).tolist(), "sex": ["F"] * 20 + ["M"] * 20},
    )


def _morphometry(sizes):
    regions = [*atlas_regions("desikan68"), *atlas_regions("aseg45")]
    X, y = shifted(sizes, len(regions), effect=3)
    X[:, regions.index(atlas_regions("aseg45")[11])] -= 3 * y  # The left hippocampus.
    names = [f"{r.name}_{'thickness' if n < 68 else 'volume'}" for n, r in enumerate(regions)]
    ends = np.column_stack([range(len(regions)), [-1] * len(regions)])
    cohort = table_cohort(X, y, regions=regions, feature_regions=ends)
    return replace(cohort, features=names, kind="freesurfer")


def _score(seed=0):
    X = np.random.default_rng(seed).normal(size=(60, 8))
    cohort = table_cohort(X, (30 + 5 * X[:, 0] - 4 * X[:, 1]).round(1), continuous=True)
    return replace(cohort, columns={"label_column": "age"})


def _awkward():
    features = edge_features([Region(name, name, n, 9 * n, 0) for n, name in enumerate(AWKWARD)])
    X, y = shifted((15, 15), 10, effect=4)
    return Cohort(
        X=X,
        subjects=list(map(str, range(30))),
        features=features.names,
        kind="matrix",
        regions=features.regions,
        feature_regions=features.ends,
        labels=[AWKWARD[label] for label in y],
        positive=AWKWARD[0],
        sites=AWKWARD[2:4] * 15,
    )


_RUNS = {
    "connectome": lambda: run(_connectome(), **_QUICK),
    "three groups": lambda: run(_morphometry((14, 14, 14)), **_QUICK),
    "score": lambda: run(_score(), **_QUICK),
    "varied": lambda: (
        elmscreen.run(
            _score(),
            vary={"scaling": ["standard", "range"]},
            n_jobs=1,
            progress=False,
            **QUICK | _QUICK,
        )._result
    ),
    "forward": lambda: run(
        table_cohort(*shifted((10, 10), 4, effect=3)),
        **_QUICK | {"method": "sfs", "svm": True, "n_permutations": 2, "n_rounds": 1},
    ),
    "prediction": lambda: predict(
        parse_model(result_of("score").model), _score(1), ids_are_new=True
    ),
    "noise": lambda: run(replace(_awkward(), X=shifted((15, 15), 10, effect=0)[0]), **_QUICK),
    "awkward": lambda: run(_awkward(), **_QUICK),
}


@cache
def result_of(kind):
    return _RUNS[kind]()
