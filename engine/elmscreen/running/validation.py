"""Applying a model to new subjects and, where they have labels, validating it on them."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial

import numpy as np

from elmscreen.arrays import Array, Arrays
from elmscreen.compute.units import OnProgress, Results, Stage
from elmscreen.data.cohort import Cohort
from elmscreen.data.subjects import Subjects, codes
from elmscreen.data.tables import Table
from elmscreen.evaluation.held_out import confusion_table, predicted, site_table, summary_of
from elmscreen.evaluation.metrics import held_out_figures
from elmscreen.evaluation.verdict import headline
from elmscreen.prediction.labels import targets_of
from elmscreen.prediction.model import Model
from elmscreen.preprocessing.nuisance import UNSEEN
from elmscreen.problems import Problem, counted, listing
from elmscreen.running.result import PREDICTION, Result

# Standard deviations. Real subjects' features lie about 0.7 from the training mean.
_FAR = 3

_warning = partial(Problem, severity="warning")


def _cautions(model: Model, cohort: Cohort) -> Iterator[Problem]:
    if model.sites and (unseen := model.site_numbers(cohort) == UNSEEN).any():
        names = (
            sorted({cohort.sites[row] for row in np.flatnonzero(unseen)}) if cohort.sites else []
        )
        cause = (
            f"Sites that the model has not seen: {listing(names)}."
            if names
            else "The cohort names no site."
        )
        yield _warning(cause, "No site effect is removed there, which can lower accuracy.")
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


def predict(
    model: Model, cohort: Cohort, *, ids_are_new: bool = False, same_target: bool = False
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

    Returns
    -------
    Result
        ``tables["predictions"]`` has columns of length n_subjects, and ``summary["held_out"]`` the
        validation's figures or None.

    Examples
    --------
    >>> from elmscreen import example_cohort, predict, run
    >>> cohort = example_cohort(n_subjects=60, n_regions=20)
    >>> first, rest = cohort.take(list(range(40))), cohort.take(list(range(40, 60)))
    >>> model = run(first, n_rounds=5, n_hidden=100, progress=False).model
    >>> predict(model, rest).summary["n_validated"]
    20
    """
    scores, matched = model.scores(cohort), targets_of(model, cohort, same_target=same_target)
    targets = matched.values
    person = codes(cohort.people or cohort.subjects)
    same_data = np.isin(person, person[model.training.same_data(cohort)])
    same_id = (
        np.isin(person, person[model.training.same_id(cohort)]) & ~same_data & (not ids_are_new)
    )
    problems = list(filter(None, [matched.question, *_cautions(model, cohort)]))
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

    table = {
        "subject": cohort.subjects,
        **predicted(scores, model.classes, model.predictor.probabilities(scores)),
    }
    table |= _label_columns(model, cohort, targets)
    tables = {"predictions": table | {"in_training": (same_data | same_id).tolist()}}
    rows = np.flatnonzero(~(np.isnan(targets) | same_data | same_id))
    why = str(matched.question or "A validation needs new subjects with two different labels.")
    words = f"Predicted {counted(len(scores), 'subject')}."
    summary = summary_of(cohort, model.classes)
    summary |= {
        "method": PREDICTION,
        "complete": True,
        "positive": model.positive,
        "n_in_training": int((same_data | same_id).sum()),
        "n_validated": rows.size,
        "held_out": None,
        "problems": [asdict(problem) for problem in problems],
        "verdict": {
            "above_chance": False,
            "beyond_confounds": None,
            "headline": words,
            "details": [why],
        },
    }
    if np.unique(targets[rows]).size > 1:
        sites = cohort.take(rows.tolist()).sites
        subjects = Subjects.of(targets[rows], person[rows], sites, continuous=not model.classes)
        if model.classes:
            summary["chance"] = 1 / subjects.n_classes
            subjects = Subjects(
                targets[rows].astype(int), len(model.classes), subjects.person, subjects.site
            )
        positive = None if model.positive is None else model.classes.index(model.positive)
        one_fold, tested = np.zeros((1, rows.size), int), scores[None, rows]
        summary["held_out"] = figures = held_out_figures(
            tested, subjects, one_fold, model.classes, positive
        )
        summary["verdict"] = headline(figures, summary, counted(rows.size, "new subject"))
        if model.classes:
            tables["confusion"] = confusion_table(tested, subjects, model.classes)
        if sites:
            tables["sites"] = site_table(tested, subjects, sites, model.classes)
    return Result(summary, tables)


class PredictionPlan:
    """Lets the server's queue carry a prediction as it does a run. The reduction does it all."""

    def __init__(self, model: Model, cohort: Cohort, **options: bool) -> None:
        self._predict = partial(predict, model, cohort, **options)

    def next_stage(self, results: Results) -> Stage:
        return Stage([])

    def compute(self, key: str, results: Results, on_progress: OnProgress) -> Arrays:
        raise KeyError(key)

    def weights_so_far(self, key: str, results: Results) -> None:
        return None

    def reduce(self, results: Results) -> Result:
        return self._predict()
