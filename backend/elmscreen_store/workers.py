"""Which workers are alive, and how fast they have been."""

from collections.abc import Sequence

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from elmscreen import __version__
from elmscreen_store.clock import Now
from elmscreen_store.models import ACTIVE_RUN, Run, Unit, Worker


def alive(session: Session) -> list[Worker]:
    query = select(Worker).where(Worker.alive_until > Now()).order_by(Worker.host, Worker.id)
    return list(session.scalars(query))


def announce(session: Session, worker: Worker, seconds: float) -> None:
    worker.alive_until = session.scalars(select(Now())).one() + seconds
    session.merge(worker)


def remove(session: Session, worker_id: str) -> None:
    """With any that died long ago."""
    session.execute(
        delete(Worker).where((Worker.id == worker_id) | (Worker.alive_until < Now() - 3600))
    )


def suited(workers: Sequence[Worker], device: str, memory: int = 0) -> list[Worker]:
    return [
        worker
        for worker in workers
        if worker.is_of_this_version
        and device in ("cpu", worker.device)
        and worker.memory >= memory
    ]


def obstacle(workers: Sequence[Worker], run: Run) -> str | None:
    """Why no worker can take the run, if that is so."""
    if run.status not in ACTIVE_RUN or suited(workers, run.device, run.memory):
        return None
    if not workers:
        return "No worker is running. The run goes on as soon as one is started."
    if not suited(workers, "cpu"):
        return (
            f"No worker has the site's version, {__version__}. Update them, and start them again."
        )
    if not suited(workers, run.device):
        return "No GPU worker is running. Start one, or copy the run with the device cpu."
    return f"No worker that is running has the {run.memory / 2**30:.1f} GB that the run needs."


def pace(session: Session, device: str) -> float:
    """Seconds for each unit of cost, over the latest work. A little of 1 steadies a new server."""
    latest = (
        select(Unit.seconds, Unit.cost, Unit.device).order_by(Unit.id.desc()).limit(2000).subquery()
    )
    sums = select(func.sum(latest.c.seconds), func.sum(latest.c.cost))
    seconds, cost = session.execute(
        sums.where(latest.c.seconds > 0, latest.c.device == device)
    ).one()
    return float((seconds or 0) + 10) / float((cost or 0) + 10)
