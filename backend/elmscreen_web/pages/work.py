"""Cohorts and runs."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from elmscreen.data.atlases import ATLASES
from elmscreen.problems import InputError, Problem
from elmscreen.reading import limits
from elmscreen.reading.formats import junk
from elmscreen.reporting.rendering import render
from elmscreen.running.result import PREDICTION
from elmscreen_store.models import Cohort, CohortStatus
from elmscreen_web.dependencies import Db, Me, PageNumber, Results
from elmscreen_web.option_form import option_fields
from elmscreen_web.services import cohorts, members, overview, runs, sharing
from elmscreen_web.services.paging import Window

router = APIRouter(default_response_class=HTMLResponse, include_in_schema=False)

_ROWS = 50
_CHOICES = Window(200)
_UPLOAD_RULES = {
    "ignored": junk().pattern,
    "mostBytes": limits.MOST_UPLOAD_BYTES,
    "mostFiles": limits.MOST_FILES,
}


def other_cohorts(database: Db, user: Me, than: str) -> list[Cohort]:
    newest = cohorts.newest(database, user, _CHOICES).items
    return [
        cohort for cohort in newest if cohort.id != than and cohort.status == CohortStatus.READY
    ]


@router.get("/")
def home(database: Db, user: Me, page: PageNumber = 1) -> str:
    window = Window(_ROWS, (page - 1) * _ROWS)
    cohort_page = cohorts.newest(database, user, window)
    run_page = runs.newest(database, user, window)
    return render(
        "home.html",
        user=user,
        page=page,
        more=cohort_page.more or run_page.more,
        cohorts=cohort_page.items,
        runs=run_page.items,
        runnable=[
            cohort
            for cohort in cohort_page.items
            if cohort.status == CohortStatus.READY and not cohort.blocks_runs
        ],
    )


@router.get("/cohorts/new")
def upload(user: Me) -> str:
    return render("upload.html", user=user, atlases=ATLASES, rules=_UPLOAD_RULES)


@router.get("/cohorts/{cohort_id}")
def cohort_page(cohort_id: str, database: Db, user: Me) -> str:
    cohort = cohorts.get(database, user, cohort_id)
    problems = [*cohort.blocks_runs, *map(Problem.from_json, cohort.problems)]
    is_own = cohort.owner_id == user.id
    context: dict[str, Any] = {"review": None, "others": [], "models": []}
    if cohort.status == CohortStatus.READY:
        context["review"] = cohorts.review(database, user, cohort_id)
        context["others"] = [
            other for other in other_cohorts(database, user, cohort_id) if other.owner_id == user.id
        ]
        context["models"] = [
            run
            for run in runs.newest(database, user, _CHOICES).items
            if run.has_result and run.method != PREDICTION and run.cohort_id != cohort.id
        ]
    files = cohorts.files(database, user, cohort_id)
    return render(
        "cohort.html",
        user=user,
        cohort=cohort,
        is_own=is_own,
        has_workers=overview.has_workers(database),
        problems=problems,
        fields=option_fields(cohort, problems, [file.name for file in files]) if is_own else [],
        files=files,
        rules=_UPLOAD_RULES,
        runs=runs.newest(database, user, Window(_ROWS), cohort_id).items,
        sharing=sharing.get(database, user, cohort_id),
        members=[
            member
            for member in members.everyone(database)
            if member.id != user.id and not member.disabled
        ],
        **context,
    )


@router.get("/cohorts/{cohort_id}/live")
def cohort_live(cohort_id: str, database: Db, user: Me) -> str:
    """The live parts of the cohort's page, which is too large to fetch every few seconds."""
    return render(
        "cohort_live.html",
        cohort=cohorts.get(database, user, cohort_id),
        has_workers=overview.has_workers(database),
        runs=runs.newest(database, user, Window(_ROWS), cohort_id).items,
    )


@router.get("/compare")
async def compare_page(
    results: Results, user: Me, run: Annotated[list[str] | None, Query()] = None
) -> str:
    if not run or not 2 <= len(run) <= 8:
        raise InputError(Problem("Go back, and tick two to eight finished runs to compare."))
    chosen, comparison = await results.compared(user, run)
    return render("compare.html", user=user, runs=chosen, comparison=comparison)
