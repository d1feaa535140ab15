"""Plain models on the same folds, to show what screening and the brain features add."""

import numpy as np

from elmscreen.arrays import Array
from elmscreen.evaluation.study import Split, Study
from elmscreen.preprocessing import Preprocessor


def logistic_baselines(study: Study, X: Array, split: Split) -> dict[str, Array]:
    """The (test rows, classes) scores of each logistic baseline that the cohort allows."""
    from sklearn.linear_model import LogisticRegression  # Slow to import; rounds do not need it.

    inputs = {"logistic_all_features": study.prepare(X, split, standardise=True)}
    is_site = np.array([column.covariate is None for column in study.nuisance_columns], bool)
    for name, columns in (("site_only", is_site), ("covariates_only", ~is_site)):
        if columns.any():
            design = study.nuisance[:, columns]
            design = Preprocessor.fit(design[split.train], standardise=True).transform(design)
            inputs[name] = design[split.train], design[split.test]
    scores = {}
    for name, (train, test) in inputs.items():
        model = LogisticRegression(class_weight="balanced", max_iter=2000)
        model.fit(train.astype(float), study.subjects.y[split.train])
        scores[name] = np.zeros((len(test), len(study.classes)))
        scores[name][:, model.classes_] = model.predict_proba(test)
    return scores
