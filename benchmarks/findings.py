"""The permutation tests: speed against nilearn and bctpy, error rates, and power.

    ./run python benchmarks/findings.py [speed] [size] [errors] [power]

Times are of the CPU, on one thread.
"""

import contextlib
import io
import os
import sys
import tracemalloc
from pathlib import Path

import numpy as np
from scipy import stats

from elmscreen import read_cohort
from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.data.subjects import Subjects
from elmscreen.inference.findings import COMPONENT_T, compute_findings
from problems import planted_cohorts
from support.simulated import Scenario, false_alarms
from timing import cpu_timed, heading, row

N_PERMUTATIONS, BCT_PERMUTATIONS, N_COHORTS = 5000, 20, 1000
MESSY = {"confounded": True, "scans": "same", "missing": True, "skewed": True}
SCENARIOS = {
    "30 against 30": Scenario(),
    "sites and covariates": Scenario(confounded=True),
    "the same, with missing and constant features": Scenario(confounded=True, missing=True),
    "repeated scans": Scenario(confounded=True, scans="same"),
    "before and after, 20 people": Scenario((10, 10), confounded=True, scans="paired"),
    "labels that change in some people": Scenario(confounded=True, scans="mixed", spread=2),
    "4 against 200": Scenario((4, 200)),
    "4 against 200, with three times the spread": Scenario((4, 200), spread=3),
    "4 against 200, messy": Scenario((4, 200), **MESSY),
    "4 against 200, messy, three times the spread": Scenario((4, 200), spread=3, **MESSY),
    "20 against 80, messy, three times the spread": Scenario((20, 80), spread=3, **MESSY),
    "20 against 20, three times the spread": Scenario((20, 20), spread=3),
    "30 against 30, three times the spread, skewed": Scenario(spread=3, skewed=True),
    "15 against 100, three times the spread": Scenario((15, 100), spread=3),
    "the same in a tenth of the features": Scenario((15, 100), spread=3, spread_share=0.1),
    "the same, skewed": Scenario((15, 100), spread=3, spread_share=0.1, skewed=True),
    "three groups of unequal size and spread": Scenario((10, 20, 40), confounded=True, spread=3),
    "a skewed score, noisier where high": Scenario((80,), confounded=True, spread=3),
}


def abide():
    folder = Path(os.environ["ELMSCREEN_TEST_DATA"]) / "cohorts"
    cohort = read_cohort(
        folder / "abide-871",
        labels=folder / "abide-phenotypes.csv",
        label_column="DX_GROUP",
        positive="1",
        covariates=["AGE_AT_SCAN", "SEX", "func_mean_fd"],
    )
    columns = [np.asarray(values) for values in cohort.covariates.values()]
    covariates = np.column_stack([c == c[0] if c.dtype.kind == "U" else c for c in columns])
    # The peers take no missing values.
    X = np.where(np.isnan(cohort.X), np.nanmean(cohort.X, axis=0), cohort.X)
    return X, Subjects.of(cohort.y == "1", site=cohort.sites), covariates, cohort.feature_regions


def speed() -> None:
    from bct import nbs_bct
    from nilearn.mass_univariate import permuted_ols

    X, subjects, covariates, ends = abide()

    def ours(subjects, covariates, search_pairs=False):
        options = {"feature_regions": ends, "search_pairs": search_pairs, "covariates": covariates}
        return cpu_timed(
            lambda: compute_findings(X, subjects, rng=np.random.default_rng(0), **options)
        )

    confounds = np.hstack([np.eye(subjects.site.max() + 1)[subjects.site, 1:], covariates])
    label = subjects.y[:, None].astype(float)
    theirs, peer = cpu_timed(
        lambda: permuted_ols(label, X, confounds, n_perm=N_PERMUTATIONS, random_state=0, verbose=0)
    )
    seconds, findings = ours(subjects, covariates)
    heading("ABIDE-871", "peer, s", "ours, s", "times as fast", "peer's result", "ours")
    n_significant = np.count_nonzero(10 ** -peer["logp_max_t"] <= 0.05)
    gap = np.abs(findings.features.statistic - peer["t"][0]).max()
    n_fwer, n_fdr = ((p <= 0.05).sum() for p in (findings.features.p_fwer, findings.features.p_fdr))
    said = f"{n_fwer} edges ({n_fdr} by FDR); t within {gap:.0e}"
    row("`permuted_ols`", theirs, seconds, theirs / seconds, f"{n_significant} edges", said)

    matrices = np.zeros((ends.max() + 1, ends.max() + 1, len(X)))
    matrices[ends[:, 0], ends[:, 1]] = matrices[ends[:, 1], ends[:, 0]] = X.T
    groups = matrices[..., subjects.y == 0], matrices[..., subjects.y == 1]
    with contextlib.redirect_stdout(io.StringIO()):
        theirs, (_, marks, _) = cpu_timed(
            lambda: nbs_bct(*groups, COMPONENT_T, BCT_PERMUTATIONS, "right", seed=0)
        )
    theirs *= (N_PERMUTATIONS + 1) / (BCT_PERMUTATIONS + 1)
    seconds, findings = ours(subjects.pooled(), None)
    largest = np.bincount(marks.astype(int).ravel())[1:].max() // 2
    sizes = (f"{n} edges" for n in (largest, findings.components.n_edges[0]))
    row(f"`nbs_bct`, scaled from {BCT_PERMUTATIONS}", theirs, seconds, theirs / seconds, *sizes)
    row("with the search for pairs", "", ours(subjects, covariates, True)[0], "", "", "")


def size() -> None:
    heading("subjects x features", "seconds", "peak MB, besides the cohort")
    for n_subjects, n_regions in ((40, 10), (200, 90), (10_000, 27), (1000, 400)):
        rng = np.random.default_rng(0)
        cohort = Scenario((n_subjects // 2,) * 2, n_regions, confounded=True).draw(rng)
        tracemalloc.start()
        seconds, _ = cpu_timed(compute_findings, **cohort, rng=rng)
        row(
            "{:,} x {:,}".format(*cohort["X"].shape),
            seconds,
            tracemalloc.get_traced_memory()[1] / 1e6,
        )
        tracemalloc.stop()


def errors() -> None:
    heading(
        f"% of {N_COHORTS:,} noise cohorts", "feature or pair", "FDR", "component", "block", "hub"
    )
    for number, (name, scenario) in enumerate(SCENARIOS.items(), 1):
        alarms = [false_alarms(scenario.findings((number, seed))) for seed in range(N_COHORTS)]
        row(name, *100 * np.mean(alarms, axis=0))


def power() -> None:
    heading(
        "% found of five shifts among 190 features", "shift, SD", "ours", "Welch and Bonferroni"
    )
    for sizes, effect in (((30, 30), 1.0), ((15, 100), 1.2), ((8, 100), 2.0), ((4, 200), 3.0)):
        ours, welch = [], []
        for rng in map(np.random.default_rng, range(200)):
            cohort = Scenario(sizes).draw(rng, effect)
            ours.append(compute_findings(**cohort, rng=rng, n_permutations=999).confirmed()[:5])
            groups = np.split(cohort["X"][:, :5], [sizes[0]])
            welch.append(stats.ttest_ind(*groups, equal_var=False).pvalue <= 0.05 / 190)
        row("{} against {}".format(*sizes), effect, 100 * np.mean(ours), 100 * np.mean(welch))
    heading("20 draws", "a planted pair is confirmed", "another feature is")
    planted = {"Suppressor": [[0, 3], [1, 4], [2, 5]], "Interaction": [[0, 1]]}
    for name, pairs in planted.items():
        counts = np.zeros(2, int)
        for seed in range(20):
            cohort, rng = dict(planted_cohorts(seed))[name], np.random.default_rng(seed)
            findings = compute_findings(cohort.X, Subjects.of(cohort.y), rng=rng)
            confirmed = findings.pairs.features[findings.pairs.p_fwer <= 0.05].tolist()
            others = np.delete(findings.confirmed(), np.ravel(pairs))
            counts += [any(pair in confirmed for pair in pairs), others.any()]
        row(name, *counts)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, size, errors, power)}
    with one_blas_thread():
        for name in sys.argv[1:] or parts:
            parts[name]()
