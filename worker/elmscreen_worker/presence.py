"""Telling the site that this machine's workers are alive, and what they can hold."""

import os
import secrets
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy.exc import DBAPIError

from elmscreen import __version__
from elmscreen.compute.machine import memory_bytes
from elmscreen_store import queue, workers
from elmscreen_store.chores import repeating
from elmscreen_store.database import Database
from elmscreen_store.models import Worker
from elmscreen_store.settings import Settings
from elmscreen_store.wake import SWEEP_SECONDS, sweep

_IDLE_CHECK_SECONDS = 1


@contextmanager
def present(database: Database, slots: int, device: str) -> Iterator[Settings]:
    """Yields the settings for the processes that do the work."""
    settings = database.settings
    worker_id = secrets.token_hex(4)
    memory = int(settings.memory_gb * 2**30) if settings.memory_gb else memory_bytes()
    machine = {
        "host": socket.gethostname(),
        "version": __version__,
        "device": device,
        "slots": slots,
    }

    def announce() -> None:
        with database.transaction() as session:
            workers.announce(
                session, Worker(id=worker_id, memory=memory, **machine), settings.lease_seconds
            )

    if slots:
        announce()
    with (
        repeating(announce if slots else lambda: None, settings.lease_seconds / 4),
        repeating(lambda: sweep(database), min(SWEEP_SECONDS, settings.lease_seconds / 2)),
    ):
        try:
            yield settings.model_copy(
                update={"worker_id": worker_id, "memory_gb": memory / 2**30, "device": device}
            )
        finally:
            with suppress(DBAPIError):
                queue.release_all(database, worker_id)
                with database.transaction() as session:
                    workers.remove(session, worker_id)


@contextmanager
def ending_when_idle(database: Database, settings: Settings) -> Iterator[None]:
    """Stops this process as SIGTERM does, after ``exit_when_idle`` seconds without work."""
    busy_at = time.monotonic()

    def check() -> None:
        nonlocal busy_at
        if settings.exit_when_idle is None or queue.has_work(database, settings):
            busy_at = time.monotonic()
        elif time.monotonic() - busy_at > settings.exit_when_idle:
            busy_at = time.monotonic()
            os.kill(os.getpid(), signal.SIGTERM)

    with repeating(check, _IDLE_CHECK_SECONDS):
        yield
