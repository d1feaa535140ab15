"""A run's page: its progress, and then the parts of its result."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.concurrency import run_in_threadpool

from elmscreen.reporting.parts import FURTHER, OVERVIEW, parts_of
from elmscreen.reporting.rendering import render
from elmscreen_web.dependencies import Db, Me, Results
from elmscreen_web.pages.work import other_cohorts
from elmscreen_web.services import access, runs
from elmscreen_web.services.errors import NotFound

router = APIRouter(default_response_class=HTMLResponse, include_in_schema=False)

_OF_THE_FINDINGS = {"show", "min", "round", "order", "q", "feature", "region"}


@router.get("/runs/{run_id}")
async def run_page(
    run_id: str, request: Request, database: Db, results: Results, user: Me
) -> Response:
    response = await part_page(run_id, OVERVIEW, database, results, user)
    if _OF_THE_FINDINGS & request.query_params.keys():  # Links from before there were parts.
        return RedirectResponse(f"/runs/{run_id}/findings?{request.url.query}", 303)
    return response


@router.get("/runs/{run_id}/{part}")
async def part_page(run_id: str, part: str, database: Db, results: Results, user: Me) -> Response:
    run = await run_in_threadpool(runs.get, database, user, run_id)
    context = {"user": user, "run": run, "may_steer": access.may_steer(user, run)}
    if not (run.has_result and run.summary):
        return HTMLResponse(render("progress.html", **context))
    if part not in (parts := parts_of(run.summary)):
        raise NotFound("The result has no such part.")
    if part == FURTHER:
        context["others"] = await run_in_threadpool(other_cohorts, database, user, run.cohort_id)
    else:
        context["result_html"] = (await results.page(run, part)).decode()
    return HTMLResponse(render("result.html", **context, parts=parts, part=part))
