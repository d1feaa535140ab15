"""The units of a run. They know the plan interface, and nothing of any method."""

import time
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from threading import Lock
from typing import Any

from sqlalchemy import select

from elmscreen.arrays import pack
from elmscreen.compute.devices import compute_on
from elmscreen.compute.gpu import runtime
from elmscreen.compute.units import OnProgress
from elmscreen.data.cohort import Cohort
from elmscreen.problems import InputError, Problem
from elmscreen.running.execution import Plan
from elmscreen.running.result import PREDICTION
from elmscreen_store import blobs, queue
from elmscreen_store.database import Database
from elmscreen_store.jobs import queue_stage
from elmscreen_store.models import Run
from elmscreen_store.queue import Claim
from elmscreen_store.results import UnitResults, store_result

_planning = Lock()


def _grid_plan(database: Database, run: Run, cohort: Cohort) -> Plan:
    from elmscreen.reading.read import Parsed
    from elmscreen.running.variations.grid import Grid
    from elmscreen.running.variations.plan import GridPlan
    from elmscreen_worker.reader import read_stored

    def read(choices: Sequence[Mapping[str, Any]]) -> Iterator[Cohort]:
        parsed: Parsed = {}
        return (read_stored(database, run.cohort_id, options, parsed) for options in choices)

    grid = Grid(run.vary or {}, run.spec, cohort.describe(), cohort.options)
    return GridPlan(cohort, grid, read)


def _plan(database: Database, run_id: str) -> Plan:
    with _planning:  # A GPU's threads share one.
        return _kept_plan(database, run_id)


@lru_cache(maxsize=2)
def _kept_plan(database: Database, run_id: str) -> Plan:
    with database.transaction() as session:
        run = session.get_one(Run, run_id)
        cohort = Cohort.from_bytes(blobs.read(session, run.data_id))
        if run.vary:
            return _grid_plan(database, run, cohort)
        if run.method != PREDICTION:
            return run.spec.plan(cohort)
        from elmscreen.prediction.model import parse_model
        from elmscreen.running.validation import PredictionPlan

        if (content := session.scalar(select(Run.model).where(Run.id == run.source_id))) is None:
            raise InputError(
                Problem("The run that made the model has been deleted, or is computed anew.")
            )
        return PredictionPlan(parse_model(content), cohort, **run.settings)


def compute(database: Database, claim: Claim, report: OnProgress) -> None:
    run_id = str(claim.run_id)
    plan = _plan(database, run_id)
    results = UnitResults(database, run_id)
    start = time.monotonic()
    arrays = compute_on(claim.device, partial(plan.compute, claim.key, results, report))
    if claim.device == "gpu":
        runtime.free_memory()
    values = {"seconds": time.monotonic() - start, "result": pack(arrays)}
    latest: Any = UnitResults(database, run_id)
    weights = plan.weights_so_far(claim.key, ChainMap({claim.key: arrays}, latest))
    with database.transaction() as session:
        if queue.finish(session, claim, **values) and weights:
            session.get_one(Run, run_id).weights_so_far = weights


def advance(database: Database, claim: Claim, _: OnProgress) -> None:
    run_id = str(claim.run_id)
    plan = _plan(database, run_id)
    results = UnitResults(database, run_id)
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
