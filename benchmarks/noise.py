"""What runs with the default settings claim about pure noise.

./run python benchmarks/noise.py [claims] [stability]
"""

import sys

import numpy as np

from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.data.cohort import Cohort
from elmscreen.evaluation import held_out, stability, verdict
from elmscreen.evaluation.findings import findings_of
from elmscreen.running.spec import specify_run
from support.cohorts import headline_scores, table_cohort
from timing import heading, row

N_COHORTS, N_FEATURES = 200, 50
DESIGNS = {
    "30 against 30": {"sizes": (30, 30)},
    "Three sites that differ in their share of patients": {"sizes": (30, 40), "n_sites": 3},
    "Sites, and an age that differs between groups": {"sizes": (30, 40), "n_sites": 3, "age": True},
    "Three scans of each person": {"sizes": (15, 15), "n_scans": 3},
    "4 against 200": {"sizes": (4, 200)},
}


def noise(
    rng: np.random.Generator,
    sizes: tuple[int, int],
    n_features: int = N_FEATURES,
    n_sites: int = 0,
    n_scans: int = 1,
    age: bool = False,
) -> Cohort:
    """Correlated features that follow the site and age, but not the label."""
    y, columns = np.repeat([1, 0], sizes), {}
    X = rng.normal(size=(y.size, 3)) @ rng.normal(size=(3, n_features)) / 3
    X += rng.normal(size=X.shape)
    if n_sites:
        site = np.where(rng.random(y.size) < 0.3, y, rng.integers(n_sites, size=y.size))
        X += rng.normal(size=(n_sites, n_features))[site]
        columns["sites"] = [f"site {number}" for number in site]
    if age:
        years = rng.normal(size=y.size) + y / 2
        X += np.outer(years, rng.normal(size=n_features))
        columns["covariates"] = {"age": (40 + 8 * years).tolist()}
    person = np.repeat(np.arange(y.size), n_scans)
    X = X[person] + 0.3 * rng.normal(size=(person.size, n_features))
    return table_cohort(X, y[person], people=[f"p{number}" for number in person], **columns)


def claims_of(cohort: Cohort, seed: int) -> tuple[bool, bool, float]:
    """Whether there is a key feature, whether the verdict is positive, and the accuracy."""
    n_folds = min(5, cohort.labels.count("1"))
    plan = specify_run(cohort.describe(), seed=seed, overrides={"n_folds": n_folds}).plan(cohort)
    units, study = plan.units, plan.units.study
    key = findings_of(study, cohort.X, lambda _: None).confirmed()
    if key.any():
        key &= units.screen(units.samples.get({}, 0), lambda _: None).selected
    scores = study.gather([headline_scores(plan, {}, s) for s in units.samples.fold_numbers])
    figures = held_out.figures_of(study, scores)
    return key.any(), verdict.predicts(figures, 0.5), figures["balanced_accuracy"]


def claims() -> None:
    heading(f"% of {N_COHORTS} cohorts each", "a key feature", "a positive verdict", "accuracy")
    table = []
    for number, (name, design) in enumerate(DESIGNS.items()):
        cohorts = (noise(np.random.default_rng([number, n]), **design) for n in range(N_COHORTS))
        table.append(
            100 * np.mean(list(map(claims_of, cohorts, range(N_COHORTS), strict=True)), axis=0)
        )
        row(name, *table[-1])
    row("All", *np.mean(table, axis=0))


def stable() -> None:
    heading("Nogueira's index over five folds, mean of three cohorts", "kfs", "sfs")
    for n_people, n_features in ((40, 200), (200, 200), (100, 4005)):
        indices = np.empty((3, 2))
        for seed, method in np.ndindex(indices.shape):
            cohort = noise(np.random.default_rng(seed), (n_people // 2,) * 2, n_features)
            units = specify_run(cohort.describe(), ("kfs", "sfs")[method]).plan(cohort).units
            samples = (units.samples.get({}, s) for s in units.samples.fold_numbers)
            selected = [units.screen(sample, lambda _: None).selected for sample in samples]
            indices[seed, method] = stability.nogueira(np.array(selected))["index"]
        row(f"{n_people} x {n_features:,}", *indices.mean(axis=0))


if __name__ == "__main__":
    parts = {"claims": claims, "stability": stable}
    with one_blas_thread():
        for name in sys.argv[1:] or parts:
            parts[name]()
