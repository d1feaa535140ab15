"""Made-up cohorts from several scanners, with an age and a sex that move the features."""

from dataclasses import replace

import numpy as np

from elmscreen.prediction.model import parse_model
from support.cohorts import lines, run, table_cohort, write

N_PLANTED = 4
LIGHT = {"n_rounds": 3, "n_folds": 3, "n_feature_permutations": 199}


def scanned(sites, n=40, effect=1.5, site_effect=2.0, n_features=30, seed=0, share=0.5):
    """``n`` subjects a site. Patients are higher in the first `N_PLANTED` features."""
    rng = np.random.default_rng([seed, *map(ord, "".join(sites))])
    site = np.repeat(np.arange(len(sites)), n)
    y = np.concatenate([rng.permutation(n) < share * n for _ in sites]).astype(int)
    age, sex = rng.uniform(20, 60, y.size).round(1), rng.choice(["F", "M"], y.size)
    X = rng.normal(size=(y.size, n_features)) + (age / 20 + (sex == "M"))[:, None]
    X += site_effect * rng.normal(size=(len(sites), n_features))[site]
    X[:, :N_PLANTED] += np.outer(y, np.broadcast_to(effect, N_PLANTED))
    traits = {"age": age.tolist(), "sex": sex.tolist()}
    cohort = table_cohort(
        X,
        y,
        sites=[sites[number] for number in site],
        covariates=traits,
        demographics=traits | {"motion": rng.lognormal(-2, 0.5, y.size).tolist()},
        trait_columns={"age": "age", "sex": "sex", "motion": "fd"},
    )
    return replace(cohort, subjects=[f"{name}-{row}" for row, name in enumerate(cohort.sites)])


def model_of(cohort, **settings):
    return parse_model(run(cohort, **LIGHT | settings).model)


def controls_of(cohort, n):
    return [name for name, y in zip(cohort.subjects, cohort.labels, strict=True) if y == "0"][:n]


def write_scanned(folder, cohort, columns=("age", "sex"), sexes=("F", "M")):
    """A table of features in ``folder``, and its label table beside it."""
    values = ([name, *row] for name, row in zip(cohort.subjects, cohort.X.round(4), strict=True))
    write(folder / "features.csv", lines(["id", *cohort.features], *values))
    labels = [("control", "patient")[int(label)] for label in cohort.labels]
    sex = [sexes[value == "M"] for value in cohort.covariates["sex"]]
    rows = zip(cohort.subjects, labels, cohort.sites, cohort.covariates["age"], sex, strict=True)
    table = lines(["id", "diagnosis", "site", *columns], *rows)
    return folder, write(folder.with_suffix(".csv"), table)
