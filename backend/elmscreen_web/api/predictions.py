"""Applying a run's model, and what a result says of a population or of one subject."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from elmscreen.evaluation.summary import PredictiveValues
from elmscreen_web.api.runs import Key
from elmscreen_web.api.shapes import ONE_LINE, Id, Name, RunOut
from elmscreen_web.dependencies import Db, Me
from elmscreen_web.services import predictions, runs

router = APIRouter(prefix="/runs", tags=["runs"])

Cell = Annotated[str, Field(max_length=1000, pattern=ONE_LINE)]


class PredictionIn(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    cohort_id: Id = Field(description="The new subjects.")
    run_id: Id = Field(description="The run whose model is applied.")
    ids_are_new: bool = Field(False, description="Ids that occur in training name other people.")
    same_target: bool = Field(False, description="The label column only has another name.")
    columns: dict[Cell, Cell] = Field({}, description="For a covariate, the cohort's column.")
    recode: dict[Cell, dict[Cell, Cell]] = Field(
        {}, description="For a covariate, the cohort's values as the model knows them."
    )
    adapt: Literal["none", "unlabelled", "controls"] | None = Field(
        None, description="How an unseen site is corrected; by default not, or by `controls`."
    )
    controls: list[Cell] = Field([], description="Ids to adapt by. They are not validated.")
    model_name: Name = Field("", description="By default the name of the run's cohort.")


@router.post("/predict", status_code=201)
def predict(body: PredictionIn, database: Db, user: Me, key: Key = None) -> RunOut:
    """Apply a run's model to another cohort. Follow it like a run, then get `predictions.csv`."""
    return RunOut.model_validate(runs.predict(database, user, key, **body.model_dump()))


@router.get("/{run_id}/predictive-values")
def get_predictive_values(
    run_id: str,
    database: Db,
    user: Me,
    prevalence: Annotated[float, Query(gt=0, lt=1, description="Of the positive class.")],
) -> PredictiveValues:
    """How often each prediction would be right where the positive class is so common."""
    return predictions.at_prevalence(database, user, run_id, prevalence)


@router.get("/{run_id}/explanation")
def get_explanation(
    run_id: str, database: Db, user: Me, subject: Annotated[str, Query(max_length=1000)]
) -> list[dict[str, Any]]:
    """One subject's rows of `explanation.csv`: the features that drove the prediction."""
    return predictions.explanation(database, user, run_id, subject)
