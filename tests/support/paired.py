"""Pairs of simulated analyses whose expected accuracy is equal, or differs by a known cause."""

import numpy as np

from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.paired import paired_test

N_FEATURES = 30
SCENES = {
    "other features, same folds": {"likeness": 0},
    "other features, other folds": {"likeness": 0, "same_folds": False},
    "nearly the same features, same folds": {"likeness": 0.9},
    "the same features, other folds": {"likeness": 1, "same_folds": False},
    "the same features, half of the people shared": {"likeness": 1, "shared": 0.5},
    "other features, three scans a person": {"likeness": 0, "n_scans": 3},
}


def ridge(X, target, folds, penalty=N_FEATURES):
    """Held-out outputs."""
    outputs = np.empty(len(X))
    for fold in np.unique(folds):
        train, centre = folds != fold, X[folds != fold].mean(axis=0)
        A, mean = X[train] - centre, target[train].mean()
        slopes = np.linalg.solve(A.T @ A + penalty * np.eye(X.shape[1]), A.T @ target[train])
        outputs[~train] = (X[~train] - centre) @ slopes + mean
    return outputs


def predictions(X, target, person, rows, seed, continuous, learner):
    X, target, person = X[rows], target[rows], person[rows]
    subjects = Subjects.of(target, person, continuous=continuous)
    folds = subjects.folds(5, np.random.default_rng(seed))
    outputs = learner(X, target, folds)
    return {
        "subject": rows.astype(str).tolist(),
        "person": person.astype(str).tolist(),
        "label": (target if continuous else target > 0).astype(str).tolist(),
        "fold": folds.tolist(),
        "prediction": outputs.tolist() if continuous else (outputs > 0).astype(str).tolist(),
    }


def simulated_test(
    seed,
    n_people,
    effect,
    *,
    likeness,
    second_effect=None,
    same_folds=True,
    shared=1.0,
    n_scans=1,
    continuous=False,
    learner=ridge,
):
    """Each has ``n_people``. ``likeness`` is the share of the noise that their features share."""
    rng, n_all = np.random.default_rng(seed), round(n_people * (2 - shared))
    person = np.repeat(np.arange(n_all), n_scans)
    target = (rng.normal(size=n_all) if continuous else np.arange(n_all) % 2 * 2.0 - 1)[person]
    common, *apart = rng.normal(size=(3, n_all, N_FEATURES))[:, person]
    tables = []
    for side, size in enumerate((effect, effect if second_effect is None else second_effect)):
        X = likeness**0.5 * common + (1 - likeness) ** 0.5 * apart[side]
        if n_scans > 1:
            X += 0.3 * rng.normal(size=X.shape)
        X[:, :5] += size / 2 * target[:, None]
        rows = np.flatnonzero(person >= n_all - n_people if side else person < n_people)
        folds_seed = [seed, 1 + side * (not same_folds)]
        tables.append(predictions(X, target, person, rows, folds_seed, continuous, learner))
    return paired_test(*tables, continuous=continuous)


def rejected(seeds, *args, **scene):
    return np.mean([simulated_test(n, *args, **scene).p_value <= 0.05 for n in seeds])
