"""Applying a model to new subjects and, where they have labels, validating it on them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from elmscreen.arrays import Array, Arrays
from elmscreen.compute.units import OnProgress, Results, Stage
from elmscreen.data.cohort import Cohort
from elmscreen.data.flow import flow_table
from elmscreen.data.participants import participants_table
from elmscreen.data.subjects import codes
from elmscreen.data.tables import Table
from elmscreen.evaluation.held_out import predicted, summary_of
from elmscreen.evaluation.subgroups import FEWEST_PEOPLE
from elmscreen.prediction.explanation import explain, explanation_table
from elmscreen.prediction.external import Predicted, check_key_features, validate
from elmscreen.prediction.labels import targets_of
from elmscreen.prediction.mapping import mapped, with_site
from elmscreen.prediction.model import Model
from elmscreen.prediction.new_sites import How, NewSites
from elmscreen.problems import Problem, counted, listing
from elmscreen.running.result import PREDICTION, Result

# Standard deviations. Real subjects' features lie about 0.7 from the training mean.
_FAR = 3

_warning = partial(Problem, severity="warning")


def _cautions(model: Model, cohort: Cohort) -> Iterator[Problem]:
    if (far := model.training.distance(cohort)) > _FAR:
        cause = (
            f"The features lie {far:.3g} standard deviations from those of the training subjects."
        )
        yield _warning(cause, "Check the units and the processing before trusting the predictions.")


def _label_columns(model: Model, cohort: Cohort, targets: Array) -> Table:
    """``label`` is in the model's terms, as ``prediction`` is."""
    if not (given := cohort.labels):
        return {}
    labels = [
        "" if np.isnan(target) else model.classes[int(target)] if model.classes else label
        for label, target in zip(given, targets, strict=True)
    ]
    return {"label": labels} | ({} if labels == given else {"label_as_given": given})


def _seen(model: Model, cohort: Cohort, ids_are_new: bool) -> tuple[Array, list[Problem]]:
    """Whom the model may have been trained on."""
    person, problems = codes(cohort.people or cohort.subjects), []
    same_data = np.isin(person, person[model.training.same_data(cohort)])
    same_id = (
        np.isin(person, person[model.training.same_id(cohort)]) & ~same_data & (not ids_are_new)
    )
    for seen, what, fix in (
        (same_data, "were in training, by their values", ""),
        (
            same_id,
            "have an id that was in training",
            " If they are other people, say that the ids are new.",
        ),
    ):
        if names := tuple(cohort.subjects[row] for row in np.flatnonzero(seen)):
            cause = f"Of the subjects, {len(names):,} {what}: {listing(names)}."
            problems.append(
                _warning(cause, f"They are left out of the validation.{fix}", items=names)
            )
    return same_data | same_id, problems


def _design_tables(cohort: Cohort) -> dict[str, Table]:
    """None where a group is so small that its means would tell of single subjects."""
    groups = Counter(cohort.continuous or label for label in cohort.labels or [] if label)
    if min(groups.values()) < FEWEST_PEOPLE:
        return {}
    # The model's covariates would repeat the cohort's own columns.
    participants = participants_table(replace(cohort, covariates={}))
    return {"flow": flow_table(cohort), "participants": participants}


def predict(
    model: Model,
    cohort: Cohort,
    *,
    ids_are_new: bool = False,
    same_target: bool = False,
    columns: Mapping[str, str] | None = None,
    recode: Mapping[str, Mapping[str, Any]] | None = None,
    adapt: How | None = None,
    controls: Sequence[str] = (),
    model_name: str = "",
) -> Result:
    """Apply a model to new subjects and, where they have labels, validate it on them.

    Everyone gets a prediction, but nobody whom the model may have seen enters the validation.

    Parameters
    ----------
    model : Model
        From `load_model`, or the ``model`` of `run`'s result.
    cohort : Cohort
        From ``model.read_cohort``. Its features are matched to the model's by name.
    ids_are_new : bool, default=False
        An id that also occurred in training names another person.
    same_target : bool, default=False
        The label column holds what the model predicts, though it has another name.
    columns : dict, optional
        For a covariate of the model, the cohort's column, as in ``{"SEX": "gender"}``.
    recode : dict, optional
        For a covariate, the cohort's values in the model's terms: ``{"SEX": {"M": 1, "F": 2}}``.
    adapt : {"none", "unlabelled", "controls"}, optional
        How a site that the model has not seen is corrected: not at all, by the other people there,
        or by the ``controls``. The default is "none", unless controls are named.
    controls : list of str, default=()
        Ids of controls to adapt by. They stay out of the validation.
    model_name : str, default=""
        What the result calls the model.

    Returns
    -------
    Prediction
        ``tables["predictions"]`` has columns of length n_subjects, and ``summary["held_out"]`` the
        validation's figures or None. docs/replication.md has the other tables, which
        ``save(folder)`` writes with a report.

    Examples
    --------
    >>> from elmscreen import example_cohort, predict, run
    >>> cohort = example_cohort(n_subjects=60, n_regions=20)
    >>> first, rest = cohort.take(list(range(40))), cohort.take(list(range(40, 60)))
    >>> model = run(first, n_rounds=5, n_hidden=100, progress=False).model
    >>> predict(model, rest).summary["n_validated"]
    20
    """
    cohort = with_site(cohort, model.reading.get("site_column"))
    mapping = mapped(model.needs, cohort, columns or {}, recode or {})
    cohort, predictor = mapping.cohort, model.predictor
    X, nuisance = model.inputs(cohort)
    matched = targets_of(model, cohort, same_target=same_target)
    named = [controls] if isinstance(controls, str) else list(map(str, controls))
    new_sites = NewSites.of(model, cohort, adapt, named, matched.values)
    views = predictor.views(forms := predictor.forms(X), nuisance)
    new_sites.adapt(forms, views)
    scores = model.scores_of(views, nuisance.site)
    probabilities = predictor.probabilities(scores)

    seen, of_seen = _seen(model, cohort, ids_are_new)
    problems = [*mapping.cautions, *new_sites.cautions(cohort), *_cautions(model, cohort), *of_seen]
    table = {"subject": cohort.subjects, **predicted(scores, model.classes, probabilities)}
    table |= _label_columns(model, cohort, matched.values) | {"in_training": seen.tolist()}
    explained = explain(predictor, X, views, model.profile, len(model.classes))
    tables = {
        "predictions": table | ({"named_control": new_sites.used_up.tolist()} if named else {}),
        "explanation": explanation_table(
            explained, cohort.subjects, model.needs.features, model.classes
        ),
    }
    is_new = ~(np.isnan(matched.values) | seen)
    rows = np.flatnonzero(is_new & ~new_sites.used_up)
    why = str(matched.question or "A validation needs new subjects with two different labels.")
    summary = summary_of(cohort, model.classes)
    summary |= {
        "method": PREDICTION,
        "complete": True,
        "positive": model.positive,
        "model": {
            "name": model_name,
            "sha256": model.sha256,
            "training": model.record.training if model.record else None,
            "columns": mapping.columns,
        },
        "adaptation": new_sites.summary,
        "n_in_training": int(seen.sum()),
        "n_validated": rows.size,
        "held_out": None,
        "replication": None,
        "problems": [asdict(problem) for problem in (matched.question, *problems) if problem],
        "verdict": {
            "above_chance": False,
            "beyond_confounds": None,
            "headline": f"Predicted {counted(len(scores), 'subject')}.",
            "details": [why],
        },
    }
    new = Predicted(cohort, matched.values, X, nuisance, scores)
    if np.unique(new.targets[rows]).size > 1:
        tables |= validate(model, new, rows, summary)
    if np.unique(new.targets[is_new]).size > 1:
        tables |= check_key_features(model, new, np.flatnonzero(is_new), summary)
        tables |= _design_tables(cohort)
    return Result(summary, tables)


class PredictionPlan:
    """Lets the server's queue carry a prediction as it does a run. The reduction does it all."""

    def __init__(self, model: Model, cohort: Cohort, **options: Any) -> None:
        self._predict = partial(predict, model, cohort, **options)

    def next_stage(self, results: Results) -> Stage:
        return Stage([])

    def compute(self, key: str, results: Results, on_progress: OnProgress) -> Arrays:
        raise KeyError(key)

    def weights_so_far(self, key: str, results: Results) -> None:
        return None

    def reduce(self, results: Results) -> Result:
        return self._predict()
