"""Runs."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.sse import EventSourceResponse
from starlette.concurrency import run_in_threadpool

from elmscreen_store.models import ACTIVE_RUN, Run
from elmscreen_web.api.shapes import PredictionIn, RunCopy, RunIn, RunOut, RunProgress
from elmscreen_web.dependencies import Db, Limit, Me, Offset
from elmscreen_web.services import runs
from elmscreen_web.services.errors import NotFound

router = APIRouter(prefix="/runs", tags=["runs"])

_POLL_SECONDS = 0.25
_MEDIA_TYPES = {"csv": "text/csv", "html": "text/html", "json": "application/json"}


def _run(run_id: str, database: Db, user: Me) -> Run:
    return runs.get(database, user, run_id)


TheRun = Annotated[Run, Depends(_run)]


@router.post("", status_code=201)
def create_run(body: RunIn, database: Db, user: Me) -> RunOut:
    return RunOut.model_validate(runs.create(database, user, **body.model_dump()))


@router.post("/predict", status_code=201)
def predict(body: PredictionIn, database: Db, user: Me) -> RunOut:
    """Apply a run's model to another cohort. Follow it like a run, then get `predictions.csv`."""
    return RunOut.model_validate(runs.predict(database, user, **body.model_dump()))


@router.post("/{run_id}/copy", status_code=201)
def copy_run(run_id: str, body: RunCopy, database: Db, user: Me) -> RunOut:
    """A new run with changed settings. Adding permutations or rounds repeats no finished work."""
    return RunOut.model_validate(runs.copy(database, user, run_id, body.seed, body.settings))


@router.get("")
def list_runs(
    database: Db, user: Me, limit: Limit = 100, offset: Offset = 0, cohort_id: str | None = None
) -> list[RunOut]:
    """Newest first."""
    found = runs.newest(database, user, limit, offset, cohort_id)
    return [RunOut.model_validate(run) for run in found]


@router.get("/{run_id}")
def get_run(run: TheRun) -> RunOut:
    return RunOut.model_validate(run)


@router.post("/{run_id}/cancel")
def cancel_run(run_id: str, database: Db, user: Me) -> RunOut:
    return RunOut.model_validate(runs.cancel(database, user, run_id))


@router.get("/{run_id}/events", response_class=EventSourceResponse)
async def run_events(
    run: TheRun, database: Db, user: Me, request: Request
) -> AsyncIterator[RunProgress]:
    """One event now and one at each change. The stream ends when the run does."""
    sent = None
    while not request.app.state.closing():
        if (current := RunProgress.model_validate(run)) != sent:
            yield (sent := current)
        if run.status not in ACTIVE_RUN:
            return
        await asyncio.sleep(_POLL_SECONDS)
        try:
            run = await run_in_threadpool(runs.get, database, user, run.id)
        except NotFound:
            return


def _download(run_id: str, name: str, database: Db, user: Me) -> Response:
    content = runs.file(database, user, run_id, name)
    media_type = _MEDIA_TYPES.get(name.rpartition(".")[2], "application/octet-stream")
    disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type=media_type, headers=disposition)


@router.get("/{run_id}/features.csv", response_class=Response)
def get_features(run_id: str, database: Db, user: Me) -> Response:
    """Every feature's rank and weight, and whether it was selected."""
    return _download(run_id, "features.csv", database, user)


@router.get("/{run_id}/{name}", response_class=Response)
def get_file(run_id: str, name: str, database: Db, user: Me) -> Response:
    """Any other file that `elmscreen run --out` writes, such as `report.html`."""
    return _download(run_id, name, database, user)
