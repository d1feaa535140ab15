"""How well the screened features predict, against other selectors on the same folds."""

import warnings

import numpy as np

from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.data.cohort import Cohort
from elmscreen.evaluation.metrics import skill
from elmscreen.evaluation.samples import Sample
from elmscreen.running.spec import specify_run
from peers import PEERS
from problems import planted_cohorts, real_cohorts
from timing import heading, row

SEED, N_REPEATS = 314, 2
OURS = {
    "KFS": ("kfs", "default", {}),
    "KFS, RVFL": ("kfs", "default", {"direct_links": True}),
    "SFS": ("sfs", "default", {}),
    "SFS, RVFL": ("sfs", "default", {"direct_links": True}),
    "SFS, paper": ("sfs", "paper", {}),
}


def accuracies(cohort: Cohort) -> list[float]:
    decisions = []
    for method, preset, settings in OURS.values():
        settings = settings | {"n_repeats": N_REPEATS}
        plan = specify_run(cohort.describe(), method, preset, SEED, settings).plan(cohort)
        samples = (plan.units.samples.get({}, s) for s in range(1, len(plan.units.samples.splits)))
        scores = (
            plan.units.final_elm.scores(sample, plan.units.screen(sample, lambda _: None))
            for sample in samples
        )
        decisions.append([fold.argmax(axis=1) for fold in scores])
    study = plan.units.study
    folds = [Sample.of(study, study.cohort.X, split, 0, "standard") for split in study.folds]
    for fit in PEERS.values():
        decisions.append(
            [
                fit(fold.train.astype(float), fold.subjects.y)(fold.test.astype(float))
                for fold in folds
            ]
        )
    return [skill(study.gather(folds) == study.subjects.y, study.subjects) for folds in decisions]


def main() -> None:
    heading("cohort", *OURS, *PEERS)
    table = []
    for name, cohort in [*planted_cohorts(SEED), *real_cohorts()]:
        table.append(accuracies(cohort))
        row(name, *(f"{value:.3f}" for value in table[-1]))
    row("Mean", *(f"{value:.3f}" for value in np.mean(table, axis=0)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with one_blas_thread():
        main()
