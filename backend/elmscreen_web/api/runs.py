"""Runs."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Path, Query, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.sse import EventSourceResponse

from elmscreen.problems import InputError
from elmscreen.reporting.comparison import Comparison
from elmscreen.reporting.exports import every_file_name
from elmscreen.running.words import titled
from elmscreen_store.kept_exports import Content
from elmscreen_store.models import ACTIVE_RUN, Run
from elmscreen_web.api.shapes import RunCopy, RunIn, RunOut, RunProgress
from elmscreen_web.dependencies import Db, Me, Paged, Results, RunIds
from elmscreen_web.services import runs


async def _in_the_forms_words(request: Request) -> AsyncIterator[None]:
    """A refusal names settings as the caller does: a page by their titles, a script by name."""
    try:
        yield
    except InputError as error:
        if request.headers.get("X-Requested-With") != "ELMscreen":
            raise
        reworded = (replace(p, cause=titled(p.cause), fix=titled(p.fix)) for p in error.problems)
        raise InputError(*reworded) from None


router = APIRouter(prefix="/runs", tags=["runs"])
_FOR_FORMS = [Depends(_in_the_forms_words)]

_MEDIA_TYPES = {
    "csv": "text/csv",
    "html": "text/html",
    "json": "application/json",
    "txt": "text/plain",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "png": "image/png",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}


def _run(run_id: str, database: Db, user: Me) -> Run:
    return runs.get(database, user, run_id)


TheRun = Annotated[Run, Depends(_run)]
Key = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern=r"^[ -~]{1,200}$",
        description="Repeating a request with its key returns the same run, and starts no other.",
    ),
]


@router.post("", status_code=201, dependencies=_FOR_FORMS)
def create_run(body: RunIn, database: Db, user: Me, key: Key = None) -> RunOut:
    return RunOut.model_validate(
        runs.create(database, user, key, body.cohort_id, body.spec, body.vary)
    )


@router.post("/estimate", dependencies=_FOR_FORMS)
def estimate_run(body: RunIn, database: Db, user: Me) -> runs.Estimate:
    """The time and memory that the run would take. It is checked, but not started."""
    return runs.estimate(database, user, body.cohort_id, body.spec, body.vary)


@router.get("")
def list_runs(
    database: Db,
    user: Me,
    paging: Paged,
    cohort_id: str | None = None,
    waiting: Annotated[bool, Query(description="Only your own that have not ended.")] = False,
) -> list[RunOut]:
    """Newest first."""
    return paging.answer(
        RunOut, runs.newest(database, user, paging.window, cohort_id, waiting=waiting)
    )


@router.get("/compare")
async def compare_runs(run_ids: RunIds, results: Results, user: Me) -> Comparison:
    """What differs, a paired test of each run against the first, and the findings in common."""
    _, comparison = await results.compared(user, run_ids)
    return comparison


@router.get("/{run_id}")
def get_run(run_id: str, database: Db, user: Me) -> RunOut:
    # Clients poll this, and `TheRun` would cost each call a further turn in the thread pool.
    return RunOut.model_validate(runs.get(database, user, run_id))


@router.delete("/{run_id}", status_code=204)
def delete_run(run_id: str, database: Db, user: Me) -> None:
    runs.remove(database, user, run_id)


@router.post("/{run_id}/cancel")
def cancel_run(run_id: str, database: Db, user: Me) -> RunOut:
    return RunOut.model_validate(runs.cancel(database, user, run_id))


@router.post("/{run_id}/resume")
def resume_run(run_id: str, database: Db, user: Me) -> RunOut:
    """Go on with a cancelled run, or retry a failed one, from the units that it finished."""
    return RunOut.model_validate(runs.resume(database, user, run_id))


@router.post("/{run_id}/copy", status_code=201, dependencies=_FOR_FORMS)
def copy_run(run_id: str, body: RunCopy, database: Db, user: Me, key: Key = None) -> RunOut:
    """A new run with changed settings. Adding permutations or rounds repeats no finished work."""
    return RunOut.model_validate(runs.copy(database, user, key, run_id, **body.model_dump()))


@router.get("/{run_id}/events", response_class=EventSourceResponse)
async def run_events(run: TheRun, request: Request) -> AsyncIterator[RunProgress]:
    """One event now and one at each change. The stream ends when the run does."""
    yield (sent := RunProgress.model_validate(run))
    if sent.status not in ACTIVE_RUN:
        return
    state = request.app.state
    async with aclosing(
        state.watchers.follow((request.state.digest, run.id), state.closing)
    ) as changes:
        async for current in changes:
            if current != sent:
                yield (sent := current)
            if sent.status not in ACTIVE_RUN:
                return


@router.get("/{run_id}/values")
async def get_values(
    run_id: str,
    results: Results,
    user: Me,
    feature: Annotated[
        int, Query(ge=0, lt=2**31, description="Its row in features.csv, from 0.")
    ] = 0,
    region: Annotated[
        int | None, Query(ge=0, lt=2**31, description="Or a row in regions.csv.")
    ] = None,
) -> dict[str, Any]:
    """A plotly figure of each subject's value, by group."""
    return await results.values(user, run_id, feature, region)


def attachment(name: str, content: Content) -> Response:
    media_type = _MEDIA_TYPES.get(name.rpartition(".")[2], "application/octet-stream")
    headers = {
        "Content-Disposition": f'attachment; filename="{name}"',
        "Content-Length": str(content.size),
    }
    return StreamingResponse(content.pieces, media_type=media_type, headers=headers)


@router.get("/{run_id}/features.csv", response_class=Response)
async def get_features(run_id: str, results: Results, user: Me) -> Response:
    """Every feature's rank and weight, and whether it was selected."""
    return attachment("features.csv", await results.file(user, run_id, "features.csv"))


@router.get("/{run_id}/{name}", response_class=Response)
async def get_file(
    run_id: str,
    name: Annotated[str, Path(json_schema_extra={"enum": sorted(every_file_name())})],
    results: Results,
    user: Me,
    subjects: Annotated[bool, Query(description="List each subject in report.html.")] = False,
) -> Response:
    """Any other file that `elmscreen run --out` writes."""
    return attachment(name, await results.file(user, run_id, name, subjects))
