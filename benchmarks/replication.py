"""Error rates and gains of what a result says about for whom it works, and where else.

replication.py noise [N]    false claims in N small cohorts without signal (300)
replication.py planted [N]  adapting to a new scanner, and the learning curve's verdict (12)
replication.py abide        large sites of ABIDE-871 kept aside in turn
    replication.py cost         the learning curve's part in a default run
"""

import os
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from elmscreen import example_cohort, predict, read_cohort
from elmscreen.data.cohort import Cohort
from elmscreen.prediction.model import Model, parse_model
from elmscreen.running.result import Result
from elmscreen.running.spec import specify_run
from support.cohorts import run
from support.sites import LIGHT, controls_of, model_of, scanned
from timing import cpu_timed, heading, row

WAYS = ("none", "unlabelled", "controls")
N_CONTROLS = 20
LARGE_SITES = ("NYU", "UM_1", "USM", "UCLA_1", "PITT")


def adapted(model: Model, cohort: Cohort, way: str, controls: list[str]) -> Result:
    """Every way is judged on the same people: those who are not named as controls."""
    if way == "controls":
        return predict(model, cohort, controls=controls)
    labels = [y * (s not in controls) for s, y in zip(cohort.subjects, cohort.labels, strict=True)]
    return predict(model, replace(cohort, labels=labels), adapt=way)


def noise(n_cohorts: int = 300) -> None:
    """The groups differ nowhere. A second model has real key features, which new sites lack."""
    claims, accuracies = Counter(), defaultdict(list)
    keyed = model_of(scanned("AB", n=60))
    for seed in range(n_cohorts):
        correction = ("means", "combat")[seed % 2]
        result = run(scanned("AB", 30, 0, seed=seed), **LIGHT, site_correction=correction)
        p_values = filter(None, result.tables["subgroups"]["p_differs"])
        claims["a run: subgroups differ"] += min(p_values) <= 0.05
        claims["a run: more subjects would help"] += (
            result.summary["learning_curve"]["trend"] == "rising"
        )
        new = scanned("N", 60, 0, seed=seed, share=(0.5, 0.5, 0.3, 0.6)[seed % 4])
        for way in WAYS:
            summary = adapted(parse_model(result.model), new, way, controls_of(new, 10)).summary
            claims[f"above chance, adapt={way}"] += summary["verdict"]["above_chance"]
            accuracies[way].append(summary["held_out"]["balanced_accuracy"])
        checked = predict(keyed, new, adapt="unlabelled")
        outcomes = checked.tables["replication"]["outcome"]
        claims["a key feature replicates, or is reversed"] += any(
            outcome.startswith(("replicates", "reversed")) for outcome in outcomes
        )
        claims["the key features together"] += checked.summary["replication"]["p_together"] <= 0.05
    heading("False claim", "Cohorts", "Share")
    for claim, count in claims.items():
        row(claim, f"{count} of {n_cohorts}", f"{count / n_cohorts:.1%}")
    heading("adapt", "Mean balanced accuracy")
    for way, values in accuracies.items():
        row(way, f"{np.mean(values):.1%}")


def planted(n_cohorts: int = 12) -> None:
    heading("Signal", "Patients at the new site", "At a known site", *WAYS)
    trends, sizes = {}, Counter()
    for name, effect, n_features in (("weak", 0.7, 200), ("clear", 1.5, 30), ("strong", 3, 30)):
        figures, trends[name] = defaultdict(list), Counter()
        for seed in range(n_cohorts):
            cohort = scanned("AB", 200, effect, n_features=n_features, seed=seed)
            result = run(cohort.take(list(range(100, 300))), **LIGHT)
            model = parse_model(result.model)
            trends[name][result.summary["learning_curve"]["trend"]] += 1
            known = predict(model, cohort).summary["held_out"]["balanced_accuracy"]
            for share in (0.5, 0.8):
                new = scanned("N", 200, effect, 1, n_features, seed, share)
                results = [adapted(model, new, w, controls_of(new, N_CONTROLS)) for w in WAYS]
                held_out = (one.summary["held_out"]["balanced_accuracy"] for one in results)
                figures[share].append([known, *held_out])
            p_values = results[0].tables.get("replication", {}).get("p_size", [1])
            sizes[name] += min(p_values) <= 0.05
        for share, values in figures.items():
            row(name, f"{share:.0%}", *(f"{value:.1%}" for value in np.mean(values, axis=0)))
    heading("Signal", "rising", "flat", "open", "A size is said to differ")
    for name, counts in trends.items():
        row(name, *(counts[trend] for trend in ("rising", "flat", "open")), sizes[name])


def abide() -> None:
    folder = Path(os.environ["ELMSCREEN_TEST_DATA"]) / "cohorts"
    options = {"label_column": "DX_GROUP", "positive": "1", "time_axis": "rows"}
    cohort = read_cohort(folder / "abide-871", labels=folder / "abide-phenotypes.csv", **options)
    heading("Site", "Tested", "adapt", "Balanced accuracy", "AUC", "Brier", "Key features")
    for site in LARGE_SITES:
        there = np.array(cohort.sites) == site
        rest, new = (cohort.take(np.flatnonzero(rows).tolist()) for rows in (~there, there))
        # The blend does not depend on the rounds, nor on the folds but for where controls belong.
        model = model_of(rest, n_folds=2, n_rounds=10, n_feature_permutations=999)
        pool = [s for s, y in zip(new.subjects, new.labels, strict=True) if y != new.positive]
        rng, n_named = np.random.default_rng(0), min(N_CONTROLS, len(pool) // 2)
        draws = [rng.choice(pool, n_named, replace=False).tolist() for _ in range(5)]
        for way in WAYS:
            summaries = [adapted(model, new, way, controls).summary for controls in draws]
            accuracy, auc, brier = np.mean(
                [
                    (*map(s["held_out"].get, ("balanced_accuracy", "auc")), _brier(s))
                    for s in summaries
                ],
                axis=0,
            )
            words = " ".join(summaries[0]["replication"]["words"]) * (way == "none")
            figures = f"{accuracy:.1%}", f"{auc:.3f}", f"{brier:.3f}"
            row(site, summaries[0]["n_validated"], way, *figures, words)


def cost() -> None:
    heading("Method", "Subjects x features", "The curve, s", "The rest, s", "Added")
    for method in ("kfs", "sfs"):
        for cohort in (example_cohort(40, 10), example_cohort()):  # The first only warms up.
            plan = specify_run(cohort.describe(), method).plan(cohort)
            results, seconds = {}, Counter()
            while units := plan.next_stage(results).units:
                for key in (unit.key for unit in units):
                    taken, results[key] = cpu_timed(plan.compute, key, results, lambda _: None)
                    seconds[key.startswith("curve/")] += taken
        curve, rest = seconds[True], seconds[False]
        row(method, "{:,} x {:,}".format(*cohort.X.shape), curve, rest, f"{curve / rest:.0%}")


def _brier(summary: dict) -> float:
    return summary["calibration"]["brier"]["value"]


if __name__ == "__main__":
    studies = {study.__name__: study for study in (noise, planted, abide, cost)}
    studies[sys.argv[1]](*map(int, sys.argv[2:]))
