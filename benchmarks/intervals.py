"""Whether the held-out interval of the headline model keeps its promise, on simulated cohorts.

The truth is what the model fitted on a whole cohort scores on thousands of new subjects.
Give a number of cohorts of each design, and a seed, to change the defaults.
"""

import sys
from dataclasses import dataclass, replace

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.intervals import cross_validated_interval
from elmscreen.evaluation.metrics import interval, skill
from elmscreen.learners.blend.fitting import fit_blend
from elmscreen.preprocessing.nuisance import Nuisance
from elmscreen.preprocessing.preprocessor import Preprocessor
from timing import heading, row

N_FOLDS, N_NEW = 5, 3000


@dataclass(frozen=True)
class Design:
    name: str
    sizes: tuple[int, ...]
    """Of the groups, in people. One group stands for a score."""
    n_features: int
    n_sites: int = 1
    n_covariates: int = 0
    n_scans: int = 1


DESIGNS = [
    Design("15 against 15", (15, 15), 100),
    Design("30 against 30, 3 features", (30, 30), 3),
    Design("40 against 40, 2,000 features", (40, 40), 2000),
    Design("4 against 200", (4, 200), 30),
    Design("Sites and covariates", (40, 60), 60, n_sites=4, n_covariates=2),
    Design("Three scans each", (15, 15), 60, n_scans=3),
    Design("Three groups", (20, 25, 30), 40),
    Design("200 against 200", (200, 200), 50),
    Design("Score, 40 people", (40,), 60),
    Design("Score, 200 people, covariates", (200,), 40, n_covariates=2),
]


def draw(
    design: Design, effect: float, world: int, rng: np.random.Generator
) -> tuple[Array, Subjects, Nuisance]:
    """``world`` seeds what a population's samples share. ``effect`` is a distance in noise SDs."""
    shared, p = np.random.default_rng(world), design.n_features
    y = np.repeat(np.arange(len(design.sizes)), design.sizes)
    continuous = len(design.sizes) == 1
    labels = rng.normal(size=y.size) if continuous else y
    directions = shared.normal(size=(len(design.sizes), p))
    directions[:, shared.choice([3, 20, p]) :] = 0
    directions *= effect / np.linalg.norm(directions, axis=1, keepdims=True)
    X = np.outer(labels / 2, directions) if continuous else directions[y] / 2**0.5
    X += rng.normal(size=X.shape) + rng.normal(size=(y.size, 3)) @ shared.normal(size=(3, p)) / 3
    site = rng.integers(design.n_sites, size=y.size)
    covariates = rng.normal(size=(y.size, design.n_covariates)) + labels[:, None] / 2
    X += shared.normal(size=(design.n_sites, p))[site]
    X += covariates @ shared.normal(size=(design.n_covariates, p))
    person = np.repeat(np.arange(y.size), design.n_scans)
    X = X[person] + 0.3 * rng.normal(size=(person.size, p))
    subjects = Subjects.of(labels[person], person, site[person], continuous=continuous)
    return X, subjects, Nuisance(site[person], design.n_sites, covariates[person])


def trial(design: Design, effect: float, rng: np.random.Generator) -> tuple[Array, Subjects, float]:
    """One cohort's held-out correctness, its subjects, and the true figure."""
    world = int(rng.integers(2**32))
    X, subjects, nuisance = draw(design, effect, world, rng)

    def predict(train: Array, new: Array, new_nuisance: Nuisance) -> Array:
        fitted = Preprocessor.fit(X[train], nuisance[train], scaling="standard")
        views = [fitted.transform(X[train], nuisance[train])]
        blend = fit_blend(views, subjects[train], rng, nuisance.design[train])
        return blend.scores([fitted.transform(new, new_nuisance)])

    fold_of, correctness = subjects.folds(N_FOLDS, rng), np.empty((1, len(X)))
    for fold in range(N_FOLDS):
        train, test = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        correctness[0, test] = subjects.correctness(predict(train, X[test], nuisance[test]), test)
    if not effect and subjects.value is None:
        return correctness, subjects, 1 / subjects.n_classes
    sizes = (N_NEW // len(design.sizes),) * len(design.sizes)
    new, truth, new_nuisance = draw(replace(design, sizes=sizes, n_scans=1), effect, world, rng)
    scores = predict(np.arange(len(X)), new, new_nuisance)
    return correctness, subjects, skill(truth.correctness(scores)[None], truth)


def figures(design: Design, effects: Array, rng: np.random.Generator) -> Array:
    """For our interval and that over people alone: coverage, above chance, and mean width."""
    outcomes = []
    for effect in effects:
        correctness, subjects, truth = trial(design, effect, rng)
        chance = 1 / subjects.n_classes if subjects.value is None else 0
        bounds = [of(correctness, subjects) for of in (cross_validated_interval, interval)]
        outcomes.append([(low <= truth <= high, low > chance, high - low) for low, high in bounds])
    return np.mean(outcomes, axis=0).T.ravel()


def main(n_cohorts: int = 100, seed: int = 2) -> None:
    rng = np.random.default_rng(seed)
    titles = "covered", "above chance", "width"
    for kind, most in (("Noise", 0), ("Signal", 5)):
        heading(kind, *(f"{title}{way}" for title in titles for way in ("", ", people alone")))
        table = []
        for design in DESIGNS:
            table.append(figures(design, most * rng.uniform(0.1, 1, n_cohorts), rng))
            row(design.name, *(f"{value:.3f}" for value in table[-1]))
        row("All", *(f"{value:.3f}" for value in np.mean(table, axis=0)))


if __name__ == "__main__":
    with one_blas_thread():
        main(*map(int, sys.argv[1:]))
