"""What a prediction needs to be told, and what a finished result answers on request."""

from dataclasses import dataclass
from typing import Any, cast

from elmscreen.data.balance import cell_text
from elmscreen.data.cohort import Cohort
from elmscreen.evaluation.summary import PredictiveValues, Summary
from elmscreen.prediction.mapping import plain_column, usable_columns
from elmscreen.prediction.requirements import Requirements
from elmscreen.reporting.explanation import rows_for
from elmscreen_store import blobs, models
from elmscreen_store.database import Database
from elmscreen_store.models import Run, User
from elmscreen_store.results import load_result
from elmscreen_web.services import access, cohorts
from elmscreen_web.services.errors import NotFound
from elmscreen_web.services.runs import screening, with_result

_MOST_RECODED, _MOST_CONTROLS_OFFERED = 20, 2000


@dataclass(frozen=True)
class Covariate:
    name: str
    choices: list[str]
    """Its values in training; none for a measurement."""
    column: str | None


@dataclass(frozen=True)
class Questions:
    covariates: list[Covariate]
    columns: dict[str, list[str]]
    """The cohort's, each with its values if it has few."""
    candidates: list[str]
    """The subjects who may be controls."""


def pairing(
    database: Database, user: User, run_id: str, cohort_id: str
) -> tuple[Run, models.Cohort]:
    """The run with a model and the cohort that is read, if the user may see both."""
    with database.transaction() as session:
        cohorts.require_ready(cohort := access.cohort(session, user, cohort_id))
        return screening(with_result(session, user, run_id)), cohort


def questions(database: Database, run_id: str, data_id: int) -> Questions:
    """It knows no user, and can run in a `Lane`."""
    with database.transaction() as session:
        if (run := session.get(Run, run_id)) is None or run.model is None:
            raise NotFound("There is no such run.")
        needs = Requirements.in_file(run.model)
        cohort = Cohort.from_bytes(blobs.read(session, data_id))
    values = {name: set(cells) - {None} for name, cells in usable_columns(cohort).items()}
    labels = cohort.labels or [""] * len(cohort.subjects)
    candidates = [s for s, of in zip(cohort.subjects, labels, strict=True) if of != cohort.positive]
    return Questions(
        [Covariate(n, needs.choices(n), plain_column(needs, n, cohort)) for n in needs.covariates],
        {
            n: sorted(map(cell_text, v)) if len(v) <= _MOST_RECODED else []
            for n, v in values.items()
        },
        candidates[:_MOST_CONTROLS_OFFERED],
    )


def at_prevalence(
    database: Database, user: User, run_id: str, prevalence: float
) -> PredictiveValues:
    from elmscreen.evaluation.predictive_values import predictive_values

    with database.transaction() as session:
        summary = cast(Summary, with_result(session, user, run_id).summary)
    return predictive_values(summary, prevalence)


def explanation(database: Database, user: User, run_id: str, subject: str) -> list[dict[str, Any]]:
    with database.transaction() as session:
        tables = load_result(session, with_result(session, user, run_id), with_masks=False).tables
    if "explanation" not in tables:
        raise NotFound("Results from before version 0.3.0 explain no prediction. Run it again.")
    if rows := rows_for(tables["explanation"], subject):
        return rows
    if subject in tables["predictions"]["subject"]:
        return []
    raise NotFound("The result has no such subject.")
