"""The unit table as a queue: claims, leases and fencing."""

from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Select, Update, bindparam, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from elmscreen import __version__
from elmscreen.problems import Problem
from elmscreen_store import jobs
from elmscreen_store.clock import Now
from elmscreen_store.database import Database
from elmscreen_store.models import (
    Cohort,
    CohortStatus,
    Fault,
    Run,
    RunStatus,
    Unit,
    UnitKind,
    UnitStatus,
    User,
)
from elmscreen_store.settings import Settings

MOST_LOSSES = 5
DIED = Problem(
    "A worker died or fell silent, most likely for lack of memory.",
    "Use fewer hidden nodes or features, fewer workers on the machine, or a larger machine.",
)


@dataclass(frozen=True)
class Claim:
    id: int
    attempt: int
    """The fencing token: only the latest attempt may write."""
    losses: int
    kind: str
    key: str
    cost: float
    device: str
    cohort_id: str | None
    run_id: str | None


_CLAIM = [getattr(Unit, name) for name in Claim.__dataclass_fields__]
_WAITS = (Unit.status == UnitStatus.WAITING, Unit.version == __version__)
_LAPSED = select(*_CLAIM).where(Unit.status == UnitStatus.CLAIMED, Unit.lease_until < Now())


def count_waiting(database: Database, most: int) -> int:
    query = select(Unit.id).where(*_WAITS, Unit.device == "cpu")
    with database.transaction() as session:
        return len(session.scalars(query.limit(most)).all())


def free_lapsed(database: Database) -> None:
    """Take their units from workers that have missed their heartbeats."""
    with database.engine.connect() as connection:
        lapsed = connection.execute(_LAPSED).all()
    for row in lapsed:
        lose(database, Claim(*row), DIED, Unit.lease_until < Now())


def has_work(database: Database, settings: Settings) -> bool:
    """Whether any unit that these workers could take is open. One under way may lead to more."""
    fits = Unit.memory <= (settings.memory_gb or 0) * 2**30
    suits = Unit.version == __version__, Unit.device.in_(("cpu", settings.device))
    with database.transaction() as session:
        is_open = exists().where(Unit.status.in_(jobs.OPEN), fits, *suits)
        return bool(session.scalar(select(is_open)))


@lru_cache(maxsize=8)
def _claiming(database: Database, device: str) -> tuple[Select[int], Update]:
    """Which users wait, first the one with the fewest workers; and the claim of a user's unit."""
    settings = database.settings
    other = aliased(Unit)
    running = other.status == UnitStatus.CLAIMED
    suits = [*_WAITS, Unit.device == device]
    if settings.memory_gb:
        held = select(func.coalesce(func.sum(other.memory), 0))
        held = held.where(running, other.worker_id == settings.worker_id)
        suits.append(Unit.memory + held.scalar_subquery() <= int(settings.memory_gb * 2**30))
    busy = select(func.count()).where(running, other.owner_id == User.id).scalar_subquery()
    users = select(User.id).where(exists().where(Unit.owner_id == User.id, *suits))
    first = select(Unit.id).where(Unit.owner_id == bindparam("user"), *suits)
    first = first.order_by(Unit.position, Unit.id).limit(1).with_for_update(skip_locked=True)
    return users.order_by(busy, User.served_at, User.id), (
        update(Unit)
        .where(Unit.id == first.correlate(None).scalar_subquery())
        .values(
            status=UnitStatus.CLAIMED,
            attempt=Unit.attempt + 1,
            lease_until=Now() + settings.lease_seconds,
            worker_id=settings.worker_id,
        )
        .returning(*_CLAIM)
    )


def claim(database: Database, device: str = "cpu") -> Claim | None:
    """Users take turns. Within a user, units go by their place in their run, so that a short run
    is not stuck behind a long one. An idle worker takes no write lock."""
    free_lapsed(database)
    users, take = _claiming(database, device)
    with database.engine.begin() as connection:
        for user in connection.scalars(users).all():
            if (row := connection.execute(take, {"user": user}).first()) is not None:
                connection.execute(update(User).where(User.id == user).values(served_at=Now()))
                return Claim(*row)
    return None


def _stands(claimed: Claim) -> list[ColumnElement[bool]]:
    return [
        Unit.id == claimed.id,
        Unit.attempt == claimed.attempt,
        Unit.status == UnitStatus.CLAIMED,
    ]


def _update_claimed(session: Session, claimed: Claim, *conditions: Any, **values: Any) -> bool:
    """Change the unit if the claim still stands, and say whether it does."""
    jobs.lock(session, Run if claimed.run_id else Cohort, claimed.run_id or claimed.cohort_id)
    statement = update(Unit).values(values).where(*_stands(claimed), *conditions)
    return session.connection().execute(statement).rowcount == 1


def heartbeat(database: Database, claimed: Claim, share_done: float) -> bool:
    """Renew the lease. False means that the work is no longer wanted."""
    lease_until = Now() + database.settings.lease_seconds
    with database.transaction() as session:
        held = _update_claimed(session, claimed, lease_until=lease_until, share_done=share_done)
        if held and claimed.run_id:
            jobs.note_progress(session, session.get_one(Run, claimed.run_id))
        elif held:
            session.get_one(Cohort, claimed.cohort_id).progress = share_done
        return held


def finish(session: Session, claimed: Claim, **values: Any) -> bool:
    """Mark the unit done. Store its outcome in the same transaction, and only if this is True."""
    held = _update_claimed(session, claimed, status=UnitStatus.DONE, **values)
    if held and claimed.run_id:
        run = session.get_one(Run, claimed.run_id)
        run.done_cost += claimed.cost
        jobs.note_progress(session, run)
        if claimed.kind == UnitKind.COMPUTE:
            jobs.advance_if_idle(session, run)
    return held


def release(database: Database, claimed: Claim) -> None:
    """Give the unit back, as a worker does when it is stopped. This counts as no loss."""
    with database.transaction() as session:
        _update_claimed(session, claimed, status=UnitStatus.WAITING, share_done=0)


def release_all(database: Database, worker_id: str) -> None:
    """For a worker that stops. Its processes learn of it at their next heartbeat."""
    held = select(*_CLAIM).where(Unit.status == UnitStatus.CLAIMED, Unit.worker_id == worker_id)
    with database.engine.connect() as connection:
        rows = connection.execute(held).all()
    for row in rows:
        release(database, Claim(*row))


def is_wanted(database: Database, claimed: Claim) -> bool:
    """False once the job is deleted or has ended, or another worker has the unit."""
    with database.transaction() as session:
        return bool(session.scalar(select(exists().where(*_stands(claimed)))))


def lose(database: Database, claimed: Claim, problem: Problem, *conditions: Any) -> None:
    """The attempt came to nothing. The unit is tried again, but not for ever."""
    if (losses := claimed.losses + 1) >= MOST_LOSSES:
        cause = f"{problem.cause} This happened {losses} times."
        fault = Fault.MEMORY if problem == DIED else None
        fail(database, claimed, Problem(cause, problem.fix), *conditions, fault=fault)
        return
    again = {"status": UnitStatus.WAITING, "share_done": 0, "losses": losses}
    with database.transaction() as session:
        if _update_claimed(session, claimed, *conditions, **again) and claimed.run_id:
            jobs.log(
                session, session.get_one(Run, claimed.run_id), f"{problem.cause} Trying again."
            )


def fail(
    database: Database,
    claimed: Claim,
    problem: Problem,
    *conditions: Any,
    fault: Fault | None = None,
) -> None:
    with database.transaction() as session:
        if not _update_claimed(session, claimed, *conditions, status=UnitStatus.DROPPED):
            return
        if claimed.run_id:
            jobs.end_run(session, claimed.run_id, RunStatus.FAILED, str(problem), fault)
        else:
            cohort = session.get_one(Cohort, claimed.cohort_id)
            cohort.status, cohort.problems = CohortStatus.FAILED, [asdict(problem)]
