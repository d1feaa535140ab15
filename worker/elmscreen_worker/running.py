"""The units of a run. They know the plan interface, and nothing of any method."""

from functools import lru_cache

from elmscreen.arrays import pack
from elmscreen.cohort import Cohort
from elmscreen.plan import Plan, Report
from elmscreen.result import PREDICTION
from elmscreen_store import blobs, queue
from elmscreen_store.database import Database
from elmscreen_store.models import Run
from elmscreen_store.queue import Claim
from elmscreen_store.results import UnitResults, queue_stage, store_result


@lru_cache(maxsize=2)
def _plan(database: Database, run_id: str) -> Plan:
    with database.transaction() as session:
        run = session.get_one(Run, run_id)
        cohort = Cohort.from_bytes(blobs.read(session, run.data_id))
        if run.method != PREDICTION:
            return run.spec.plan(cohort)
        from elmscreen.model import parse_model
        from elmscreen.prediction import PredictionPlan

        return PredictionPlan(parse_model(run.model or b""), cohort, **run.settings)


def compute(database: Database, claim: Claim, report: Report) -> None:
    run_id = str(claim.run_id)
    result = pack(_plan(database, run_id).compute(claim.key, UnitResults(database, run_id), report))
    with database.transaction() as session:
        queue.finish(session, claim, result)


def advance(database: Database, claim: Claim, _: Report) -> None:
    run_id = str(claim.run_id)
    plan, results = _plan(database, run_id), UnitResults(database, run_id)
    stage = plan.next_stage(results)
    result = plan.reduce(results) if stage.preview or not stage.units else None
    with database.transaction() as session:
        if not queue.finish(session, claim):
            return
        run = session.get_one(Run, run_id)
        if stage.units:
            queue_stage(session, run, stage)
        if result is not None:
            store_result(session, run, result)
