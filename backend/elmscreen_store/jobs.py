"""A job is a cohort's reading or a run: queueing it, noting its progress, and ending it.

Every transaction that touches a job's units locks the job's own row first, so none can deadlock.
"""

from typing import Any

from sqlalchemy import ColumnElement, delete, exists, func, select, update
from sqlalchemy.orm import Session

from elmscreen import __version__
from elmscreen.compute.units import Stage
from elmscreen.problems import counted
from elmscreen_store.clock import Now
from elmscreen_store.models import (
    ACTIVE_RUN,
    Cohort,
    CohortStatus,
    ExportPiece,
    Fault,
    Mask,
    ResultTable,
    Run,
    RunStatus,
    Unit,
    UnitKind,
    UnitStatus,
)

OPEN = (UnitStatus.WAITING, UnitStatus.CLAIMED)
# Until then, start-up costs would swamp the estimate of the time left.
_ESTIMATE_FROM = 0.03
_START_SECONDS = 2
"""Of loading the cohort and the kernels, which tell nothing of the pace."""
_MOST_LOG_LINES = 100


def lock(session: Session, table: type[Run] | type[Cohort], job_id: str | None) -> None:
    """An update that changes nothing, since SQLite has no SELECT FOR UPDATE."""
    session.connection().execute(
        update(table).where(table.id == job_id).values(status=table.status)
    )


def locked_run(session: Session, run_id: str) -> Run:
    session.flush()
    lock(session, Run, run_id)
    return session.get_one(Run, run_id, populate_existing=True)


def _drop_open(session: Session, which: ColumnElement[bool]) -> None:
    session.flush()
    statement = update(Unit).where(which, Unit.status.in_(OPEN)).values(status=UnitStatus.DROPPED)
    session.connection().execute(statement)


def withdraw_reading(session: Session, cohort: Cohort, status: CohortStatus) -> None:
    """Forget what was read, or is being read, from the cohort's files."""
    cohort.status = status
    cohort.progress = 0
    cohort.problems = []
    _drop_open(session, Unit.cohort_id == cohort.id)


def queue_reading(session: Session, cohort: Cohort) -> None:
    withdraw_reading(session, cohort, CohortStatus.READING)
    session.add(Unit(kind=UnitKind.READ, cohort_id=cohort.id, owner_id=cohort.owner_id))


def log(session: Session, run: Run, text: str, **marks: bool) -> None:
    if not run.log or run.log[-1]["text"] != text:
        run.log = [
            *run.log[1 - _MOST_LOG_LINES :],
            {"at": session.scalar(select(Now())), "text": text, **marks},
        ]


def _unit(run: Run, kind: UnitKind, **values: Any) -> Unit:
    return Unit(kind=kind, run_id=run.id, owner_id=run.owner_id, memory=run.memory, **values)


def advance_if_idle(session: Session, run: Run) -> None:
    """Once no unit of the run is open, queue the one that finds its next stage."""
    if not session.scalar(select(exists().where(Unit.run_id == run.id, Unit.status.in_(OPEN)))):
        session.add(_unit(run, UnitKind.ADVANCE))


def queue_stage(session: Session, run: Run, stage: Stage) -> None:
    first = session.scalars(select(func.count()).where(Unit.run_id == run.id)).one()
    session.add_all(
        _unit(run, UnitKind.COMPUTE, position=place, **vars(unit))
        for place, unit in enumerate(stage.units, first)
    )
    run.total_cost = run.done_cost + sum(unit.cost for unit in stage.units) + stage.later_cost
    steps = [line["text"] for line in run.log if not line.get("is_answer")]
    if not any(line.get("is_answer") for line in run.log):
        for sentence in stage.answer:
            log(session, run, sentence, is_answer=True)
    if not (steps and steps[-1].startswith(stage.title)):
        log(session, run, f"{stage.title}: {counted(len(stage.units), 'unit')} of work.")


def note_progress(session: Session, run: Run) -> None:
    under_way = select(func.coalesce(func.sum(Unit.cost * Unit.share_done), 0), Now())
    under_way = under_way.where(Unit.run_id == run.id, Unit.status == UnitStatus.CLAIMED)
    partly, now = session.execute(under_way).one()
    run.status = RunStatus.RUNNING
    run.started_at = run.started_at or now
    if run.total_cost:
        run.progress = max(run.progress, min(0.99, (run.done_cost + partly) / run.total_cost))
    if run.progress >= _ESTIMATE_FROM:
        spent = now - run.started_at - run.paused_seconds
        working = max(spent - _START_SECONDS, spent / 2)
        run.seconds_left = working * (1 - run.progress) / run.progress


def end_run(
    session: Session,
    run_id: str,
    status: RunStatus,
    error: str | None = None,
    fault: Fault | None = None,
) -> None:
    """A run that has ended stays as it is. Workers learn of it at their next heartbeat."""
    if (run := locked_run(session, run_id)).status in ACTIVE_RUN:
        run.status = status
        run.error, run.fault = error, fault
        run.seconds_left = None
        run.finished_at = session.scalar(select(Now()))
        if status == RunStatus.SUCCEEDED:
            run.progress, run.weights_so_far = 1, None
        log(session, run, f"{status.capitalize()}.")
        _drop_open(session, Unit.run_id == run_id)


def clear_result(session: Session, run: Run) -> None:
    for table in (ResultTable, Mask, ExportPiece):
        session.connection().execute(delete(table).where(table.run_id == run.id))
    run.summary = run.model = None


def _start_afresh(session: Session, run: Run) -> None:
    """One result comes from one version, so nothing that another computed is kept."""
    session.connection().execute(delete(Unit).where(Unit.run_id == run.id))
    clear_result(session, run)
    run.version = __version__
    run.status = RunStatus.QUEUED
    run.progress = run.done_cost = run.total_cost = run.paused_seconds = 0
    run.started_at = run.seconds_left = run.weights_so_far = None
    run.log = [line for line in run.log if not line.get("is_answer")]
    log(session, run, f"Another version began this run. ELMscreen {__version__} computes it anew.")


def adopt_unfinished(session: Session) -> None:
    """Queue for this version what another left unfinished. The site does so when it starts."""
    is_queued = exists().where(
        Unit.cohort_id == Cohort.id, Unit.version == __version__, Unit.status.in_(OPEN)
    )
    unread = select(Cohort).where(Cohort.status == CohortStatus.READING, ~is_queued)
    for cohort in session.scalars(unread).all():
        queue_reading(session, cohort)
    foreign = select(Run.id).where(Run.status.in_(ACTIVE_RUN), Run.version != __version__)
    for run_id in session.scalars(foreign).all():
        if (run := locked_run(session, run_id)).status in ACTIVE_RUN:
            _start_afresh(session, run)
            advance_if_idle(session, run)


def resume_run(session: Session, run_id: str) -> None:
    """A cancelled or failed run goes on from the units that this version finished."""
    if (run := locked_run(session, run_id)).status in (RunStatus.CANCELLED, RunStatus.FAILED):
        if run.started_at and run.finished_at:
            run.paused_seconds += session.scalars(select(Now())).one() - run.finished_at
        run.status = RunStatus.QUEUED
        run.error = run.fault = run.finished_at = None
        run.mailed = run.hooked = False
        log(session, run, "Resumed.")
        if not run.is_of_this_version:
            _start_afresh(session, run)
        advance_if_idle(session, run)
