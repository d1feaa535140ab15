"""The Celery task. It takes no arguments, so a lost or doubled message does no harm."""

import logging
import signal
import threading
from contextlib import ExitStack
from functools import cache, partial

from celery.signals import setup_logging, worker_shutting_down
from sqlalchemy.exc import DBAPIError

from elmscreen_store import queue
from elmscreen_store.chores import repeating
from elmscreen_store.database import Database
from elmscreen_store.logs import start_logging, work_in_background
from elmscreen_store.models import UnitKind
from elmscreen_store.settings import Settings
from elmscreen_store.wake import QUEUE, TASK, celery_app, wake
from elmscreen_worker.work import work_once

_RELEASE_SECONDS = 0.2

app = celery_app(str(Settings().broker_url))
app.conf.imports = [__name__]


@cache
def _database() -> Database:
    work_in_background(settings := Settings())
    return Database(settings)


def work() -> None:
    database = _database()
    # A batch system sends SIGTERM to every process of a job, and Celery's handler would exit.
    stop = threading.Event()
    celerys_handler = signal.signal(signal.SIGTERM, lambda *_: stop.set())
    try:
        if (claim := work_once(database, stop)) is not None:
            # A new stage has work for everyone.
            wake(database, most=None if claim.kind == UnitKind.ADVANCE else 1)
    except DBAPIError:
        logging.getLogger(__name__).warning("The database cannot be reached; work waits for it.")
    finally:
        signal.signal(signal.SIGTERM, celerys_handler)


def consume(database: Database, settings: Settings, n_workers: int) -> None:
    """Work until SIGTERM. Celery then waits for the units under way, so they are given back."""
    options = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    release = partial(queue.release_all, database, str(settings.worker_id))
    # Again and again, since a wake-up that a process already holds leads to one more claim.
    releasing = partial(repeating, release, _RELEASE_SECONDS)
    with ExitStack() as stack:
        worker_shutting_down.connect(lambda **_: stack.enter_context(releasing()), weak=False)
        app.worker_main(
            ["--quiet", "worker", f"--queues={QUEUE}", f"--concurrency={n_workers}", *options]
        )


app.task(work, name=TASK)
setup_logging.connect(lambda **_: start_logging(Settings()), weak=False)
