"""The page that applies a model to a cohort."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from starlette.concurrency import run_in_threadpool

from elmscreen.reporting.rendering import render
from elmscreen_web.dependencies import Db, Me, Results
from elmscreen_web.services import predictions

router = APIRouter(default_response_class=HTMLResponse, include_in_schema=False)

_MOST_VALUES_IN_SITE = 10**7


@router.get("/predict")
async def predict_page(
    run_id: str, cohort_id: str, database: Db, results: Results, user: Me
) -> str:
    run, cohort = await run_in_threadpool(predictions.pairing, database, user, run_id, cohort_id)
    described, task = cohort.description or {}, (run.id, cohort.data_id or 0)
    if described["n_subjects"] * described["n_features"] <= _MOST_VALUES_IN_SITE:
        questions = await run_in_threadpool(predictions.questions, database, *task)
    else:
        questions = await results.in_child(predictions.questions, *task)
    return render("predict.html", user=user, run=run, cohort=cohort, questions=questions)
