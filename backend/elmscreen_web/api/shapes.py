"""The JSON that the REST interface takes and gives."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    WithJsonSchema,
)

from elmscreen.evaluation.design import Design
from elmscreen.evaluation.summary import Summary
from elmscreen.methods.registry import METHODS
from elmscreen.problems import Problem
from elmscreen.reading.options import CohortOptions
from elmscreen.running.execution import WeightsSoFar
from elmscreen.running.spec import RunSpec
from elmscreen_store.models import Action, CohortStatus, Fault, Origin, RunStatus

ONE_LINE = r"^[^\x00-\x1f]*$"
Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=ONE_LINE)]
Id = Annotated[str, Field(max_length=100, examples=["0f1e2d3c4b5a6978"])]
UserName = Annotated[Name, Field(min_length=1, examples=["lab-member"])]
Password = Annotated[str, Field(max_length=1000)]
NewPassword = Annotated[Password, Field(min_length=10)]
Email = Annotated[
    str, Field(max_length=254, pattern=r"^[\w.%+'-]+@[\w.-]+$", examples=["member@example.org"])
]


def _described(about: str, examples: list[Any], *types: type) -> Any:
    """An object that the engine checks, with better messages, but whose fields OpenAPI shows."""
    fields = {
        name: schema
        for kind in types
        for name, schema in TypeAdapter(kind).json_schema()["properties"].items()
    }
    for schema in fields.values():
        schema.pop("default", None)
    return WithJsonSchema(
        {"type": "object", "description": about, "properties": fields, "examples": examples}
    )


Options = Annotated[
    dict[str, Any],
    _described("Cohort options.", [{"label_column": "DX", "positive": "1"}], CohortOptions),
]
RunSettings = Annotated[
    dict[str, Any],
    _described(
        "Each method takes its own, and the shared ones.",
        [{"n_rounds": 200}, {"n_permutations": 99}],
        *(type(method.presets["default"]) for method in METHODS.values()),
        Design,
    ),
]
Vary = Annotated[
    dict[str, Any],
    Field(
        description="Settings and cohort options to vary, each with its values. Every combination"
        " is run, and compared with the request as it is without them.",
        examples=[{"covariates": ["none", "age+sex"], "site_correction": ["means", "combat"]}],
        max_length=100,
    ),
]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Stored(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Error(BaseModel):
    detail: str
    problems: list[Problem] = []


class Reset(_Request):
    name: UserName


class SignIn(Reset):
    password: Password


class Setup(_Request):
    token: Annotated[str, Field(max_length=200)]
    name: UserName | None = Field(None, description="Only the first administrator chooses one.")
    password: NewPassword


class PasswordChange(_Request):
    password: Password
    new_password: NewPassword
    keep_tokens: bool = Field(False, description="Otherwise only this call's API token stays.")


class EmailChange(_Request):
    password: Password
    email: Email | None = None


class Invitation(Reset):
    email: Email | None = None
    is_admin: bool = False


class MemberChange(_Request):
    is_admin: bool | None = None
    disabled: bool | None = None


class HandOver(_Request):
    to: UserName


class MemberOut(_Stored):
    id: int
    name: str
    email: str | None
    is_admin: bool
    disabled: bool
    has_password: bool


class TokenIn(_Request):
    name: Name = Field(min_length=1, examples=["Analysis laptop"])


class NewToken(BaseModel):
    token: str


class TokenOut(_Stored):
    id: str
    name: str | None
    created_at: datetime


class AuditOut(_Stored):
    created_at: datetime
    user: str
    action: Action
    cohort_id: str | None
    detail: str
    cohort_name: str | None = Field(description="Or else that it is private or deleted.")
    in_words: str = Field(description="The detail, with names for its ids.")


class SharingIn(_Request):
    lab: bool = False
    members: list[UserName] = Field([], max_length=1000)
    revision: Id | None = Field(None, description="From GET. If it is out of date, 409.")


class CohortChange(_Request):
    options: Options = {}
    name: Annotated[Name, Field(min_length=1)] | None = None


class CohortJoin(_Request):
    options: Options = {}
    cohort_ids: Annotated[list[Id], Field(min_length=2, max_length=10)]
    name: Name = ""


class CohortOut(_Stored):
    id: str
    name: str
    owner_name: str
    origin: Origin
    upload_id: str | None = Field(description="The cohort whose files it is read from, if another.")
    status: CohortStatus
    progress: float
    options: Options
    problems: list[Problem]
    blocks_runs: list[Problem] = Field(description="What a cohort that is read still needs to run.")
    description: dict[str, Any] | None = Field(description="Of the latest successful reading.")
    created_at: datetime


class FileOut(_Stored):
    name: str
    size: int
    sha256: str | None
    upload: int


class RunIn(_Request):
    cohort_id: Id
    method: str = Field("kfs", json_schema_extra={"enum": list(METHODS)})
    preset: str = Field("default", json_schema_extra={"enum": ["default", "paper"]})
    seed: int = 0
    settings: RunSettings = {}
    vary: Vary = {}

    @property
    def spec(self) -> RunSpec:
        return RunSpec(self.method, self.preset, self.seed, self.settings)


class RunCopy(_Request):
    seed: int | None = None
    settings: RunSettings = {}
    vary: Vary = {}
    reset: list[Name] = Field(
        [], max_length=100, description="Settings to take from the preset; `vary` drops the grid."
    )


class LogLine(BaseModel):
    at: datetime
    text: str
    is_answer: bool = Field(False, description="It tells of the result, not of the work.")


class RunProgress(_Stored):
    id: str
    status: RunStatus
    progress: float = Field(ge=0, le=1)
    seconds_left: float | None
    error: str | None
    has_result: bool = Field(description="True from when the ELM's results can be seen.")
    waits_for: str | None = Field(description="Why no worker can take the run, if that is so.")
    log: list[LogLine]
    weights_so_far: WeightsSoFar | None


class RunOut(RunProgress):
    cohort_id: str
    started_by: str
    method: str
    preset: str
    seed: int
    settings: dict[str, Any]
    vary: dict[str, list[Any]] | None
    fault: Fault | None = Field(description="What must change before a failed run can succeed.")
    summary: Summary | None = Field(description="Its `complete` is false until the end.")
    source_id: str | None = Field(description="The run that was copied, or whose model is applied.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
