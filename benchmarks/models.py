"""The headline model against ridge, a linear SVM and CPM, on the same folds and preprocessing.

The figure is the mean held-out AUC, or R^2 of a score centred within sites.
"""

import numpy as np
from sklearn.linear_model import RidgeClassifierCV, RidgeCV

from elmscreen.arrays import Array
from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.data.cohort import Cohort
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.metrics import held_out_figures
from elmscreen.evaluation.reference_models import cpm, linear_svm, tuned_ridge
from elmscreen.learners.blend.fitting import fit_blend
from elmscreen.preprocessing.geometry import LogEuclidean
from elmscreen.preprocessing.nuisance import Nuisance
from elmscreen.preprocessing.preprocessor import Preprocessor
from problems import planted_cohorts
from tasks import real_tasks
from timing import heading, row

SEED, N_FOLDS, N_DRAWS = 2718, 5, 20
SMALL, SMALL_REPEATS = 500, 3
"""Folds are repeated in cohorts of fewer subjects."""
PENALTIES = np.logspace(-1, 6, 15)


def scikit_learn(train: Array, test: Array, subjects: Subjects) -> Array:
    if subjects.value is not None:
        return RidgeCV(PENALTIES).fit(train, subjects.value).predict(test)[:, None]
    model = RidgeClassifierCV(PENALTIES, class_weight="balanced").fit(train, subjects.y)
    return subjects.scores(model.decision_function(test).reshape(len(test), -1))


def centred(subjects: Subjects, train: Array) -> Subjects:
    """A score less its site's mean in the training rows."""
    if subjects.value is None:
        return subjects
    sums, counts = (
        np.bincount(subjects.site[train], values, subjects.site.max() + 1)
        for values in (subjects.value[train], None)
    )
    value = subjects.value - (sums / counts)[subjects.site]
    return Subjects.of(value, subjects.person, subjects.site, continuous=True)


def compare(cohort: Cohort, n_repeats: int, figure: str) -> dict[str, float]:
    rng = np.random.default_rng(SEED)
    everyone = Subjects.of(cohort.y, cohort.people, cohort.sites, continuous=cohort.continuous)
    nuisance = Nuisance(everyone.site, everyone.site.max() + 1, np.empty((len(everyone), 0)))
    form = LogEuclidean.detect(cohort.X, cohort.feature_regions)
    views = [cohort.X] + ([form.transform(cohort.X)] if form else [])
    figures: dict[str, list[float]] = {}
    for fold_of in [everyone.folds(N_FOLDS, rng) for _ in range(n_repeats)]:
        for fold in range(N_FOLDS):
            rows = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
            subjects, tested = (centred(everyone, rows[0])[part] for part in rows)
            train, test = [], []
            for X in views:
                fitted = Preprocessor.fit(X[rows[0]], nuisance[rows[0]], scaling="standard")
                train.append(fitted.transform(X[rows[0]], nuisance[rows[0]]))
                test.append(fitted.transform(X[rows[1]], nuisance[rows[1]]))
            plain = train[0], test[0], subjects
            scores = {
                "blend": fit_blend(train, subjects, rng).scores(test),
                "scikit-learn": scikit_learn(*plain),
                "ridge": tuned_ridge(*plain, rng),
                "SVM": linear_svm(*plain, rng),
            } | ({"CPM": cpm(*plain)} if form else {})
            classes, one_fold = sorted(set(cohort.labels)), np.zeros((1, len(tested)), int)
            for name, values in scores.items():
                held_out = held_out_figures(values[None], tested, one_fold, classes, None)
                figures.setdefault(name, []).append(held_out["r2" if cohort.continuous else figure])
    return {name: float(np.mean(values)) for name, values in figures.items()}


def main() -> None:
    heading("task", "held back", "blend", "scikit-learn's ridge", "ridge", "SVM", "CPM")
    for task in real_tasks():
        cohort = task.load()
        figures = compare(cohort, SMALL_REPEATS if len(cohort.X) < SMALL else 1, "auc")
        row(task.name, "yes" if task.held_back else "no", *(f"{v:.3f}" for v in figures.values()))
    heading(f"balanced accuracy, {N_DRAWS} draws", "blend", "scikit-learn's ridge", "ridge", "SVM")
    draws: dict[str, list[list[float]]] = {}
    for seed in range(SEED, SEED + N_DRAWS):
        for name, cohort in planted_cohorts(seed):
            draws.setdefault(name, []).append([*compare(cohort, 1, "balanced_accuracy").values()])
    for name, figures in draws.items():
        row(name, *(f"{value:.3f}" for value in np.mean(figures, axis=0)))


if __name__ == "__main__":
    with one_blas_thread():
        main()
