"""Plain models on the same folds, to show what screening and the brain features add."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.cohort import TRAITS, Cohort
from elmscreen.data.obstacles import stray_values
from elmscreen.evaluation.study import Split, Study
from elmscreen.learners.elm.network import draw_layer
from elmscreen.learners.elm.readout import fit_readout
from elmscreen.learners.elm.settings import ElmSettings
from elmscreen.preprocessing.nuisance import columns_of, design_of
from elmscreen.preprocessing.preprocessor import Preprocessor

ALONE = "alone:"
"""Starts the name of a baseline on one possible confound."""
_MOST_ALONE = 20


def confounds(cohort: Cohort) -> dict[str, Sequence[Any]]:
    """The chosen covariates, then the age, sex, head size and motion that were only noticed."""
    suspects: dict[str, Sequence[Any]] = dict(cohort.covariates)
    for trait, values in cohort.demographics.items():
        if cohort.trait_columns.get(trait) not in suspects and len(set(values) - {None}) > 1:
            name, title = cohort.trait_columns.get(trait, trait), TRAITS[trait]
            strays = stray_values(values)
            values = [None if value in strays else value for value in values]
            suspects[name if title in name.casefold() else f"{name} ({title})"] = values
    return suspects


def _scaled(covariates: Mapping[str, Sequence[Any]], study: Study, split: Split) -> Array:
    """Everyone's covariates, with levels and scales as the training rows have them."""
    seen = {name: [values[row] for row in split.train] for name, values in covariates.items()}
    known = set(columns_of(seen))
    columns = [column for column in columns_of(covariates) if column in known]
    design = design_of(covariates, columns, len(study.subjects))
    design = design if columns else np.zeros((len(design), 1))
    return Preprocessor.fit(design[split.train], scaling="standard").transform(design)


def _linear(study: Study, split: Split, train: Array, test: Array) -> Array:
    # Slow to import, and rounds do not need it.
    from sklearn.linear_model import LogisticRegression, RidgeCV

    subjects = study.training(split)
    if subjects.value is not None:
        ridge = RidgeCV(np.logspace(-3, 3, 13) * train.shape[1])
        values = ridge.fit(train.astype(float), subjects.value).predict(test)
        return np.asarray(values[:, None] + study.test_offsets(split))
    scores = np.zeros((len(test), subjects.n_classes))
    if (present := np.unique(subjects.y)).size == 1:
        scores[:, present] = 1
        return scores
    model = LogisticRegression(class_weight="balanced", max_iter=2000)
    scores[:, present] = model.fit(train.astype(float), subjects.y).predict_proba(test)
    return scores


def linear_baselines(study: Study, split: Split, train: Array, test: Array) -> dict[str, Array]:
    """The test rows' scores for each linear baseline that the cohort allows.

    ``train`` and ``test`` are standardised.
    """
    cohort, suspects = study.cohort, confounds(study.cohort)
    sets: dict[str, Mapping[str, Sequence[Any]]] = {}
    if cohort.sites and study.design.split == "folds":
        sets["site_only"] = {"site": cohort.sites}
    if suspects:
        sets["covariates_only"] = cohort.covariates or suspects
    sets |= {ALONE + name: {name: suspects[name]} for name in list(suspects)[:_MOST_ALONE]}
    everything = "ridge_all_features" if cohort.continuous else "logistic_all_features"
    scores = {everything: _linear(study, split, train, test)}
    for name, covariates in sets.items():
        design = _scaled(covariates, study, split)
        scores[name] = _linear(study, split, design[split.train], design[split.test])
    return scores


def with_covariates(
    study: Study,
    split: Split,
    train: Array,
    test: Array,
    elm: ElmSettings,
    rng: np.random.Generator,
) -> dict[str, Array]:
    """An ELM on the key features whose readout also takes the covariates, hardly penalised."""
    if not (suspects := study.cohort.covariates or confounds(study.cohort)):
        return {}
    layer, subjects = draw_layer(train.shape[1], elm, rng), study.training(split)
    design = elm.n_hidden**0.5 * _scaled(suspects, study, split)
    seen = np.hstack([layer.transform(train), design[split.train]])
    beta = fit_readout(seen, subjects, None, elm.balanced).beta
    outputs = np.hstack([layer.transform(test), design[split.test]]) @ beta + subjects.offset
    outputs += study.test_offsets(split)
    return {"with_covariates": subjects.scores(outputs)}
