"""The workers and what waits for them, for the queue page and the metrics."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select

from elmscreen_store import jobs, workers
from elmscreen_store.database import Database
from elmscreen_store.models import ACTIVE_RUN, Cohort, Run, Unit, UnitKind, UnitStatus, User
from elmscreen_web.services import access


@dataclass(frozen=True)
class WorkerLoad:
    id: str
    host: str
    version: str
    mismatched: bool
    """Its version is not the site's, so it gets no work."""
    device: str
    slots: int
    busy: int
    memory: int


@dataclass(frozen=True)
class ActiveRun:
    """``id`` and ``cohort`` are None for a run that the asker may not see."""

    id: str | None
    cohort: str | None
    user: str
    method: str
    device: str
    progress: float
    n_running: int
    n_waiting: int
    waits_for: str | None


@dataclass(frozen=True)
class Queue:
    workers: list[WorkerLoad]
    runs: list[ActiveRun]
    n_readings: int


def queue(database: Database, user: User) -> Queue:
    groups = Unit.run_id, Unit.status, Unit.worker_id, Unit.kind
    active = select(Run, access.may_see(user.id)).where(Run.status.in_(ACTIVE_RUN))
    active = active.join(Cohort, Cohort.id == Run.cohort_id)
    with database.transaction() as session:
        alive = workers.alive(session)
        units = session.execute(
            select(*groups, func.count()).where(Unit.status.in_(jobs.OPEN)).group_by(*groups)
        ).all()
        runs = session.execute(active.order_by(Run.created_at)).all()
    counts: Counter[Any] = Counter()
    for run_id, status, worker_id, kind, n in units:
        counts.update({(run_id, status): n, (worker_id, status): n, kind: n})

    def row(run: Run, visible: bool) -> ActiveRun:
        running = counts[run.id, UnitStatus.CLAIMED]
        waiting = counts[run.id, UnitStatus.WAITING]
        why = workers.obstacle(alive, run) or (None if running else "A free worker.")
        run_id, cohort = (run.id, run.cohort.name) if visible else (None, None)
        return ActiveRun(
            run_id,
            cohort,
            run.started_by,
            run.method,
            run.device,
            run.progress,
            running,
            waiting,
            why,
        )

    loads = [
        WorkerLoad(
            id=worker.id,
            host=worker.host,
            version=worker.version,
            mismatched=not worker.is_of_this_version,
            device=worker.device,
            slots=worker.slots,
            busy=counts[worker.id, UnitStatus.CLAIMED],
            memory=worker.memory,
        )
        for worker in alive
    ]
    return Queue(loads, [row(*columns) for columns in runs], counts[UnitKind.READ])


def has_workers(database: Database) -> bool:
    with database.transaction() as session:
        return bool(workers.suited(workers.alive(session), "cpu"))


def run_counts(database: Database) -> dict[str, int]:
    with database.transaction() as session:
        rows = session.execute(select(Run.status, func.count()).group_by(Run.status))
        return {row[0]: row[1] for row in rows}
