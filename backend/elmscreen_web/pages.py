"""The pages. They only read; their scripts make every change through the REST interface."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from elmscreen.atlases import ATLASES
from elmscreen.problems import Problem
from elmscreen.reading import limits, sources
from elmscreen.result import PREDICTION
from elmscreen.runs import class_problems
from elmscreen_store.models import CohortStatus
from elmscreen_web.dependencies import Db, Me
from elmscreen_web.option_form import option_fields
from elmscreen_web.rendering import render
from elmscreen_web.report import result_view
from elmscreen_web.services import accounts, cohorts, runs

router = APIRouter(default_response_class=HTMLResponse, include_in_schema=False)

PAGE_ROWS = 50
_UPLOAD_RULES = {
    "ignored": f"{sources.LITTER}|{sources.NOT_DATA}",
    "mostBytes": limits.MOST_UPLOAD_BYTES,
    "mostFiles": limits.MOST_FILES,
}


@router.get("/sign-in")
def sign_in(database: Db, after: Annotated[str, Query(alias="next")] = "/") -> str:
    after = after if re.fullmatch(r"(/[\w-]+)+", after) else "/"
    return render("sign_in.html", after=after, needs_setup=accounts.needs_setup(database))


@router.get("/setup/{token}")
def set_up(token: str, database: Db) -> str:
    return render("setup.html", token=token, name=accounts.name_to_set_up(database, token))


@router.get("/")
def home(database: Db, user: Me, page: Annotated[int, Query(ge=1, le=10**6)] = 1) -> str:
    offset = (page - 1) * PAGE_ROWS
    own_cohorts = cohorts.newest(database, user, PAGE_ROWS + 1, offset)
    own_runs = runs.newest(database, user, PAGE_ROWS + 1, offset)
    return render(
        "home.html",
        user=user,
        cohorts=own_cohorts[:PAGE_ROWS],
        runs=own_runs[:PAGE_ROWS],
        page=page,
        more=max(len(own_cohorts), len(own_runs)) > PAGE_ROWS,
    )


@router.get("/cohorts/new")
def upload(user: Me) -> str:
    return render("upload.html", user=user, atlases=ATLASES, rules=_UPLOAD_RULES)


@router.get("/cohorts/{cohort_id}")
def cohort_page(cohort_id: str, database: Db, user: Me) -> str:
    cohort = cohorts.get(database, user, cohort_id)
    problems = [Problem.from_json(values) for values in cohort.problems]
    context: dict[str, Any] = {"review": None, "others": [], "models": []}
    if cohort.status == CohortStatus.READY:
        problems = class_problems(cohort.description or {}) + problems
        context["review"] = cohorts.review(database, user, cohort_id)
        context["models"] = [
            run
            for run in runs.newest(database, user, 200)
            if run.has_result and run.method != PREDICTION and run.cohort_id != cohort.id
        ]
        context["others"] = [
            other
            for other in cohorts.newest(database, user, 200)
            if other.id != cohort.id and other.status == CohortStatus.READY
        ]
    files = cohorts.files(database, user, cohort_id)
    return render(
        "cohort.html",
        user=user,
        cohort=cohort,
        problems=problems,
        fields=option_fields(cohort, problems, [file.name for file in files]),
        files=files,
        rules=_UPLOAD_RULES,
        runs=runs.newest(database, user, PAGE_ROWS, cohort_id=cohort_id),
        **context,
    )


@router.get("/runs/{run_id}")
def run_page(run_id: str, database: Db, user: Me) -> str:
    run = runs.get(database, user, run_id)
    if not run.has_result:
        return render("progress.html", user=user, run=run)
    view = result_view(run.summary or {}, runs.tables(database, user, run_id))
    ready = [c for c in cohorts.newest(database, user, 200) if c.status == CohortStatus.READY]
    others = [cohort for cohort in ready if cohort.id != run.cohort_id]
    return render("result.html", user=user, run=run, others=others, **view)
