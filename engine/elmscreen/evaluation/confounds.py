"""Models of site, age, sex, head size and motion on the same folds, to show what the brain adds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.balance import cell_text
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
SITE, ALL_CONFOUNDS, WITH_CONFOUNDS = "site_only", "covariates_only", "with_covariates"
_MOST_ALONE = 20


def confounds(cohort: Cohort) -> dict[str, Sequence[Any]]:
    """The chosen covariates, the age, sex, head size and motion, and what else was matched on."""
    suspects: dict[str, Sequence[Any]] = dict(cohort.covariates)
    for trait, values in cohort.demographics.items():
        if cohort.trait_columns.get(trait) not in suspects and len(set(values) - {None}) > 1:
            name, title = cohort.trait_columns.get(trait, trait), TRAITS[trait]
            strays = stray_values(values)
            values = [None if value in strays else value for value in values]
            suspects[name if title in name.casefold() else f"{name} ({title})"] = values
    for name in cohort.matched_on:
        if name not in (
            *suspects,
            *cohort.trait_columns.values(),
            cohort.columns.get("site_column"),
        ):
            values = cohort.phenotypes[name]
            has_text = any(isinstance(value, str) for value in values)
            suspects[name] = list(map(cell_text, values)) if has_text else values
    return suspects


def _scaled(covariates: Mapping[str, Sequence[Any]], study: Study, split: Split) -> Array:
    """Everyone's covariates, with levels and scales as the training rows have them.

    A number comes with its square, since groups can differ in spread as well.
    """
    seen = {name: [values[row] for row in split.train] for name, values in covariates.items()}
    known = set(columns_of(seen))
    columns = [column for column in columns_of(covariates) if column in known]
    design = design_of(covariates, columns, len(study.subjects))
    design = design if columns else np.zeros((len(design), 1))
    design = _standardised(design, split)
    numbers = design[:, [column.level is None for column in columns] or [False]]
    return np.hstack([design, _standardised(np.square(np.clip(numbers, -3, 3)), split)])


def _standardised(design: Array, split: Split) -> Array:
    return Preprocessor.fit(design[split.train], scaling="standard").transform(design)


def _together(study: Study) -> dict[str, Sequence[Any]]:
    """All possible confounds, and the site where a model could learn it."""
    is_learnable = study.cohort.sites and not study.sites and study.design.split == "folds"
    return confounds(study.cohort) | (
        {"the site": study.cohort.sites or []} if is_learnable else {}
    )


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


def confound_baselines(study: Study, split: Split) -> dict[str, Array]:
    """The test rows' scores from the site, from all confounds, and from each alone."""
    cohort, suspects = study.cohort, confounds(study.cohort)
    sets: dict[str, Mapping[str, Sequence[Any]]] = {}
    if cohort.sites and study.design.split == "folds":
        sets[SITE] = {"site": cohort.sites}
    if together := _together(study):
        sets[ALL_CONFOUNDS] = together
    sets |= {ALONE + name: {name: suspects[name]} for name in list(suspects)[:_MOST_ALONE]}
    scores = {}
    for name, covariates in sets.items():
        design = _scaled(covariates, study, split)
        scores[name] = _linear(study, split, design[split.train], design[split.test])
    return scores


def with_confounds(
    study: Study,
    split: Split,
    train: Array,
    test: Array,
    elm: ElmSettings,
    rng: np.random.Generator,
) -> dict[str, Array]:
    """An ELM on the screened features whose readout also takes the confounds, hardly penalised."""
    if not (suspects := _together(study)):
        return {}
    layer, subjects = draw_layer(train.shape[1], elm, rng), study.training(split)
    design = elm.n_hidden**0.5 * _scaled(suspects, study, split)
    seen = np.hstack([layer.transform(train), design[split.train]])
    beta = fit_readout(seen, subjects, None, elm.balanced).beta
    outputs = np.hstack([layer.transform(test), design[split.test]]) @ beta + subjects.offset
    outputs += study.test_offsets(split)
    return {WITH_CONFOUNDS: subjects.scores(outputs)}
