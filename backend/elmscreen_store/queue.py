"""The unit table as a queue: claims, leases and fencing.

Every transaction that touches a job's units locks the job's own row first, so none can deadlock.
"""

from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import ColumnElement, and_, case, exists, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from elmscreen.problems import Problem
from elmscreen_store.clock import Now
from elmscreen_store.database import Database
from elmscreen_store.models import (
    ACTIVE_RUN,
    Cohort,
    CohortStatus,
    Run,
    RunStatus,
    Unit,
    UnitKind,
    UnitStatus,
)

MOST_LOSSES = 3
_OPEN = (UnitStatus.PENDING, UnitStatus.RUNNING)
# Until then, start-up costs would swamp the estimate of the time left.
_ESTIMATE_FROM = 0.03


@dataclass(frozen=True)
class Claim:
    id: int
    attempt: int
    """The fencing token: only the latest attempt may write."""
    losses: int
    kind: str
    key: str
    cohort_id: str | None
    run_id: str | None


def _claimable() -> ColumnElement[bool]:
    other = aliased(Unit)
    stage_is_open = exists().where(
        other.run_id == Unit.run_id, other.id != Unit.id, other.status.in_(_OPEN)
    )
    return and_(
        Unit.status.in_(_OPEN),
        or_(Unit.status == UnitStatus.PENDING, Unit.lease_until < Now()),
        or_(Unit.kind != UnitKind.ADVANCE, ~stage_is_open),
    )


def count_claimable(database: Database, most: int) -> int:
    with database.transaction() as session:
        return len(session.scalars(select(Unit.id).where(_claimable()).limit(most)).all())


def claim(database: Database) -> Claim | None:
    """Units go by their place within their run, so a short run is not stuck behind a long one."""
    if not count_claimable(database, 1):  # Idle workers then take no write lock.
        return None
    first = select(Unit.id).where(_claimable()).order_by(Unit.position, Unit.id).limit(1)
    statement = (
        update(Unit)
        .where(Unit.id == first.with_for_update(skip_locked=True).correlate(None).scalar_subquery())
        .values(
            status=UnitStatus.RUNNING,
            attempt=Unit.attempt + 1,
            losses=Unit.losses + case((Unit.status == UnitStatus.RUNNING, 1), else_=0),
            lease_until=Now() + database.settings.lease_seconds,
        )
        .returning(
            Unit.id, Unit.attempt, Unit.losses, Unit.kind, Unit.key, Unit.cohort_id, Unit.run_id
        )
    )
    with database.transaction() as session:
        row = session.connection().execute(statement).first()
    return None if row is None else Claim(*row)


def lock(session: Session, table: type[Run] | type[Cohort], job_id: str | None) -> None:
    """An update that changes nothing, since SQLite has no SELECT FOR UPDATE."""
    session.connection().execute(
        update(table).where(table.id == job_id).values(status=table.status)
    )


def _update_claimed(session: Session, claimed: Claim, **values: Any) -> bool:
    """Change the unit if the claim still stands, and say whether it does."""
    lock(session, Run if claimed.run_id else Cohort, claimed.run_id or claimed.cohort_id)
    statement = update(Unit).values(values)
    statement = statement.where(
        Unit.id == claimed.id, Unit.attempt == claimed.attempt, Unit.status == UnitStatus.RUNNING
    )
    return session.connection().execute(statement).rowcount == 1


def heartbeat(database: Database, claimed: Claim, share_done: float) -> bool:
    """Renew the lease. False means that the work is no longer wanted."""
    lease_until = Now() + database.settings.lease_seconds
    with database.transaction() as session:
        held = _update_claimed(session, claimed, lease_until=lease_until, share_done=share_done)
        if held and claimed.run_id:
            _note_progress(session, claimed.run_id)
        elif held:
            session.get_one(Cohort, claimed.cohort_id).progress = share_done
        return held


def finish(session: Session, claimed: Claim, result: bytes | None = None) -> bool:
    """Mark the unit done. Store its outcome in the same transaction, and only if this is True."""
    held = _update_claimed(session, claimed, status=UnitStatus.DONE, share_done=1, result=result)
    if held and claimed.run_id:
        _note_progress(session, claimed.run_id)
    return held


def release(database: Database, claimed: Claim) -> None:
    """Give the unit back, as a worker does when it is stopped. This counts as no loss."""
    with database.transaction() as session:
        _update_claimed(session, claimed, status=UnitStatus.PENDING, share_done=0)


def fail(database: Database, claimed: Claim, problem: Problem) -> None:
    with database.transaction() as session:
        if not _update_claimed(session, claimed, status=UnitStatus.DROPPED):
            return
        if claimed.run_id:
            end_run(session, claimed.run_id, RunStatus.FAILED, error=str(problem))
        else:
            cohort = session.get_one(Cohort, claimed.cohort_id)
            cohort.status, cohort.problems = CohortStatus.FAILED, [asdict(problem)]


def _drop_open(session: Session, which: ColumnElement[bool]) -> None:
    statement = update(Unit).where(which, Unit.status.in_(_OPEN)).values(status=UnitStatus.DROPPED)
    session.connection().execute(statement)


def end_run(session: Session, run_id: str, status: RunStatus, **values: Any) -> None:
    """A run that has ended stays as it is. Workers learn of it at their next heartbeat."""
    session.flush()
    statement = update(Run).where(Run.id == run_id, Run.status.in_(ACTIVE_RUN))
    statement = statement.values(status=status, finished_at=Now(), seconds_left=None, **values)
    session.connection().execute(statement)
    _drop_open(session, Unit.run_id == run_id)


def withdraw_reading(session: Session, cohort: Cohort, status: CohortStatus) -> None:
    """Forget what was read, or is being read, from the cohort's files."""
    cohort.status, cohort.progress, cohort.problems = status, 0, []
    session.flush()
    _drop_open(session, Unit.cohort_id == cohort.id)


def queue_reading(session: Session, cohort: Cohort) -> None:
    withdraw_reading(session, cohort, CohortStatus.READING)
    session.add(Unit(kind=UnitKind.READ, cohort_id=cohort.id))


def _note_progress(session: Session, run_id: str) -> None:
    sums = select(func.sum(Unit.cost * Unit.share_done), func.sum(Unit.cost), Now())
    done, queued, now = session.execute(sums.where(Unit.run_id == run_id)).one()
    run = session.get_one(Run, run_id)
    run.status, run.started_at = RunStatus.RUNNING, run.started_at or now
    if done:
        run.progress = max(run.progress, min(0.99, done / (queued + run.later_cost)))
    if run.progress >= _ESTIMATE_FROM:
        run.seconds_left = (now - run.started_at) * (1 - run.progress) / run.progress
