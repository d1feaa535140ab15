"""Matched cohorts: error rates where the label has no effect, and the balance of ABIDE.

./run python benchmarks/matching.py [findings] [verdicts] [permutations] [abide]
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from elmscreen import flow_table, participants_table, read_cohort
from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.data.cohort import Cohort
from elmscreen.evaluation import held_out, verdict
from elmscreen.evaluation.findings import findings_of
from elmscreen.evaluation.significance import p_value
from elmscreen.reading.selection.choice import chosen
from elmscreen.running.permutations import Permutations
from support.cohorts import headline_scores, plan_of
from support.studies import confounded, matched
from timing import heading, row

N_PEOPLE, N_FINDINGS, N_VERDICTS, N_PERMUTED = 100, 500, 200, 200


def curved(seed: int) -> Cohort:
    cohort, rng = confounded(seed, N_PEOPLE), np.random.default_rng([1, seed])
    motion = np.array(cohort.phenotypes["mean_fd"])
    return replace(cohort, X=np.exp(cohort.X / 3) + np.outer(motion**2, 50 * rng.normal(size=30)))


def repeated(seed: int) -> Cohort:
    cohort = confounded(seed, N_PEOPLE).take([*range(N_PEOPLE), *range(0, N_PEOPLE, 3)])
    X = cohort.X + np.random.default_rng([1, seed]).normal(0, 0.3, cohort.X.shape)
    return replace(cohort, X=X, people=cohort.subjects)


def three_groups(seed: int) -> Cohort:
    cohort = confounded(seed, 3 * N_PEOPLE // 2)
    labels = ["sibling" if n % 3 == 0 else label for n, label in enumerate(cohort.labels)]
    return replace(cohort, labels=labels)


DESIGNS = {
    "Pure noise": lambda seed: confounded(seed, N_PEOPLE, strength=0),
    "Features follow age, motion and site": lambda seed: confounded(seed, N_PEOPLE),
    "The same, five times as strongly": lambda seed: confounded(seed, N_PEOPLE, strength=5),
    "Skewed, and curved in motion": curved,
    "Repeated scans": repeated,
    "Three groups": three_groups,
}


def has_finding(cohort: Cohort, seed: int) -> bool:
    study = plan_of(cohort, seed=seed, n_feature_permutations=499).units.study
    return bool(findings_of(study, cohort.X, lambda _: None).confirmed().any())


def findings() -> None:
    heading(f"% of {N_FINDINGS} cohorts with a false finding", "unmatched", "matched")
    for name, design in DESIGNS.items():
        cohorts = enumerate(map(design, range(N_FINDINGS)))
        claims = [[has_finding(c, seed) for c in (one, matched(one))] for seed, one in cohorts]
        row(name, *100 * np.mean(claims, axis=0))


def figures_of(plan):
    scores = [headline_scores(plan, {}, s) for s in plan.units.samples.fold_numbers]
    return held_out.figures_of(plan.units.study, plan.units.study.gather(scores))


def verdicts() -> None:
    heading(f"{N_VERDICTS} matched cohorts each", "% above chance", "mean accuracy, %")
    for name in list(DESIGNS)[:3]:
        plans = (plan_of(matched(DESIGNS[name](seed)), seed=seed) for seed in range(N_VERDICTS))
        claims = [
            (verdict.predicts(f, 0.5), f["balanced_accuracy"]) for f in map(figures_of, plans)
        ]
        row(name, *100 * np.mean(claims, axis=0))


def permutations() -> None:
    heading(f"Of {N_PERMUTED} matched cohorts", "p <= 0.05", "p in each quarter")
    for name in list(DESIGNS)[:2]:
        p = []
        for seed in range(N_PERMUTED):
            plan = plan_of(matched(DESIGNS[name](seed)), seed=seed, n_folds=2, n_permutations=19)
            parts = Permutations(plan.units, plan.blender).compute(range(38), lambda _: None).parts
            p.append(
                p_value(parts.reshape(19, 2).sum(axis=1), figures_of(plan)["balanced_accuracy"])
            )
        quarters = np.histogram(np.array(p) - 1e-9, 4, (0, 1))[0]
        row(name, np.count_nonzero(np.array(p) <= 0.05), ", ".join(map(str, quarters)))


def abide() -> None:
    folder = Path(os.environ["ELMSCREEN_TEST_DATA"]) / "cohorts"
    labels = {"labels": folder / "abide-phenotypes.csv", "label_column": "DX_GROUP", "positive": 1}
    roster = read_cohort(folder / "abide-871", **labels).roster
    names = ["AGE_AT_SCAN", "func_mean_fd", "SEX"]
    heading("Under 18, func_mean_fd <= 0.2", "eligible", "kept", *names)
    for more in ([], ["SITE_ID != NYU"], ["SITE_ID = NYU"]):
        cohort = chosen(roster, ["AGE_AT_SCAN < 18", "func_mean_fd <= 0.2", *more], names[:2])
        table, left = participants_table(cohort), flow_table(cohort)["n_left"]
        places = map(table["characteristic"].index, names)
        gaps = (f"{abs(table['smd_before'][n]):.2f} to {abs(table['smd'][n]):.2f}" for n in places)
        row("".join(more) or "All sites", left[2 + len(more)], left[-1], *gaps)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (findings, verdicts, permutations, abide)}
    with one_blas_thread():
        for name in sys.argv[1:] or parts:
            parts[name]()
