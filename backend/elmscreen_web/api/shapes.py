"""The JSON that the REST interface takes and gives."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from elmscreen.problems import Problem
from elmscreen_store.models import CohortStatus, Origin, RunStatus

ONE_LINE = r"^[^\x00-\x1f]*$"
Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=ONE_LINE)]
Options = Annotated[
    dict[str, Any],
    Field(description="Cohort options.", examples=[{"label_column": "DX", "positive": "1"}]),
]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Stored(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Error(BaseModel):
    detail: str
    problems: list[Problem] = []


class SignIn(_Request):
    name: Annotated[Name, Field(min_length=1)]
    password: Annotated[str, Field(max_length=1000)]


class Setup(SignIn):
    token: Annotated[str, Field(max_length=200)]
    password: Annotated[str, Field(min_length=10, max_length=1000)]


class CohortChange(_Request):
    options: Options = {}


class CohortJoin(CohortChange):
    cohort_ids: Annotated[list[str], Field(min_length=2, max_length=10)]
    name: Name = ""


class CohortOut(_Stored):
    id: str
    name: str
    origin: Origin
    status: CohortStatus
    progress: float
    options: Options
    problems: list[Problem]
    description: dict[str, Any] | None = Field(description="Of the latest successful reading.")
    created_at: datetime


class FileOut(_Stored):
    name: str
    size: int


class RunIn(_Request):
    cohort_id: str
    method: str = "kfs"
    preset: str = "default"
    seed: int = 0
    settings: dict[str, Any] = Field({}, examples=[{"n_rounds": 50}])


class RunCopy(_Request):
    seed: int | None = None
    settings: dict[str, Any] = Field({}, examples=[{"n_permutations": 99}, {"n_rounds": 200}])


class PredictionIn(_Request):
    cohort_id: str = Field(description="The new subjects.")
    run_id: str = Field(description="The run whose model is applied.")
    ids_are_new: bool = Field(False, description="Ids that occur in training name other people.")


class RunProgress(_Stored):
    id: str
    status: RunStatus
    progress: float = Field(ge=0, le=1)
    seconds_left: float | None
    error: str | None
    has_result: bool = Field(description="True from when the ELM's results can be seen.")


class RunOut(RunProgress):
    cohort_id: str
    method: str
    preset: str
    seed: int
    settings: dict[str, Any]
    summary: dict[str, Any] | None = Field(description="Its `complete` is false until the end.")
    source_id: str | None = Field(description="The run that was copied, or whose model is applied.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
