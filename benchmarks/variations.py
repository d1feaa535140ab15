"""What a grid of variations costs on ABIDE-871, and how often the paired test errs.

Arguments choose the parts: ``cost``, ``errors``, ``blend``. With none, all run.
"""

import os
import sys
from pathlib import Path

import numpy as np

import elmscreen
from elmscreen.arrays import Array
from elmscreen.data.subjects import Subjects
from elmscreen.learners.blend.fitting import fit_blend
from support.paired import SCENES, rejected
from timing import cpu_timed, heading, row

COVARIATES = {"covariates": ["none", "AGE_AT_SCAN+SEX"]}
COMBAT = {"site_correction": ["means", "combat"]}
GRIDS = {
    "covariates, ComBat, motion cut-off": COVARIATES | COMBAT | {"where": "none,func_mean_fd<=0.2"},
    "covariates, ComBat, tangent": COVARIATES | COMBAT | {"connectivity": "pearson,tangent"},
}


def cost() -> None:
    """Both sides include reading the files, and neither includes compiling."""
    folder = Path(os.environ["ELMSCREEN_TEST_DATA"]) / "cohorts"

    def study(**more: object) -> None:
        cohort = elmscreen.read_cohort(
            folder / "abide-871",
            labels=folder / "abide-phenotypes.csv",
            label_column="DX_GROUP",
            positive="1",
            time_axis="rows",
        )
        elmscreen.run(cohort, n_jobs=1, progress=False, **more)

    elmscreen.run(elmscreen.example_cohort(60, 20), progress=False, vary={"method": "sfs"})
    alone, _ = cpu_timed(study)
    heading("Grid of 8", "One run, CPU s", "The grid, CPU s", "Ratio")
    for title, vary in GRIDS.items():
        seconds, _ = cpu_timed(study, vary=vary)
        row(title, alone, seconds, seconds / alone)


def errors(n_draws: int = 500) -> None:
    """With ridge regression as the model. A rate of 5% is measured to within 2 points.

    The allowance for a score was chosen on the seeds below 400.
    """
    sizes = [(n, effect) for n in (40, 200) for effect in (0, 0.6)]
    titles = [f"{n} people, {'signal' if effect else 'noise'}" for n, effect in sizes]
    for continuous in (False, True):
        heading("A score" if continuous else "Two groups", *titles)
        for title, scene in SCENES.items():
            row(
                title,
                *(
                    rejected(range(1000, 1000 + n_draws), *s, continuous=continuous, **scene)
                    for s in sizes
                ),
            )
        better = {"likeness": 0.5, "second_effect": 1.0, "continuous": continuous}
        row(
            "power: the second has a stronger signal",
            *(rejected(range(100), *s, **better) for s in sizes),
        )


def _blend(X: Array, target: Array, folds: Array) -> Array:
    outputs, X = np.empty(len(X)), X.astype(np.float32)
    for fold in np.unique(folds):
        train = folds != fold
        centred = X - X[train].mean(axis=0)
        model = fit_blend([centred[train]], Subjects.of(target[train]), np.random.default_rng(fold))
        outputs[~train] = np.diff(model.scores([centred[~train]]))[:, 0]
    return outputs


def blend(n_draws: int = 150) -> None:
    """With the product's own model, in the scene in which the test errs most."""
    heading("The blend, 100 people", "Noise", "Signal")
    row(
        "other features",
        *(rejected(range(n_draws), 100, e, likeness=0, learner=_blend) for e in (0, 0.6)),
    )


if __name__ == "__main__":
    for part in (cost, errors, blend):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
