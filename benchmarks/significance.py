"""Error rates and power of the permutation tests, by simulation.

Cohorts have 60 subjects and 100 features; the planted ones have four shifted by 1.2 SD. With 19
permutations, a test at 0.05 rejects only if the real labels beat them all.
"""

import sys

import numpy as np
from scipy import stats

from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.evaluation import significance
from elmscreen.evaluation.metrics import skill
from elmscreen.running.spec import specify_run
from support.cohorts import table_cohort
from timing import heading, row

N_PERMUTATIONS, N_PLANTED = 19, 4
SETTINGS = {"kfs": {"n_rounds": 20, "n_hidden": 200, "n_candidates": 20}, "sfs": {"n_rounds": 1}}


def plan_for(method: str, seed: int, effect: float):
    y, X = np.arange(60) % 2, np.random.default_rng(seed).normal(size=(60, 100))
    X[:, :N_PLANTED] += effect * y[:, None]
    cohort = table_cohort(X, y)
    return specify_run(cohort.describe(), method, "default", seed, SETTINGS[method]).plan(cohort)


def permuted(plan, s: int, name: str) -> list:
    """One array of split ``s`` from each permutation."""
    jobs = np.arange(N_PERMUTATIONS) * len(plan.units.samples.splits) + s
    return [plan.compute(f"permuted/{j}/{j + 1}", {}, lambda _: None)[f"{name}.{j}"] for j in jobs]


def found(plan) -> np.ndarray:
    evidence = plan.units.screen(plan.units.samples.get({}, 0), lambda _: None).evidence
    digests = [{"strongest": own} for own in permuted(plan, 0, "strongest")]
    return np.array(significance.feature_p_values(evidence, digests)["p_fwer"]) <= 0.05


def held_out(plan) -> tuple[float, float]:
    folds = range(1, len(plan.units.samples.splits))
    samples = [plan.units.samples.get({}, s) for s in folds]
    scores = [
        plan.units.final_elm.scores(own, plan.units.screen(own, lambda _: None)) for own in samples
    ]
    figure = skill(
        plan.units.study.subjects.correctness(plan.units.study.gather(scores)),
        plan.units.study.subjects,
    )
    return figure, significance.p_value(
        np.sum([permuted(plan, s, "part") for s in folds], 0), figure
    )


def main(n_cohorts: int = 500) -> None:
    heading("method", "data", "cohorts with a false finding", "planted features found")
    for method in SETTINGS:
        for data, effect in (("noise", 0), ("planted", 1.2)):
            hits = np.array([found(plan_for(method, seed, effect)) for seed in range(n_cohorts)])
            false = hits[:, N_PLANTED * bool(effect) :].any(axis=1).sum()
            power = f"{hits[:, :N_PLANTED].mean():.0%}" if effect else ""
            row(method, data, f"{false} of {n_cohorts}", power)
    figures, p = np.transpose([held_out(plan_for("sfs", seed, 0)) for seed in range(n_cohorts)])
    quarters = np.histogram(p - 0.025, 4, (0, 1))[0]
    heading("sfs on noise: mean accuracy", "p of 0.05", "p-values by quarter", "chi-squared p")
    row(
        figures.mean(),
        f"{(p <= 0.05).sum()} of {n_cohorts}",
        quarters,
        stats.chisquare(quarters).pvalue,
    )


if __name__ == "__main__":
    with one_blas_thread():
        main(*map(int, sys.argv[1:]))
