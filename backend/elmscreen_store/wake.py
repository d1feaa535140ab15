"""Waking Celery workers. A message only says "there may be work"; the database says what."""

import logging
from functools import cache
from typing import Any

from elmscreen import __version__
from elmscreen_store import workers
from elmscreen_store.database import Database
from elmscreen_store.queue import count_waiting, free_lapsed

TASK = "elmscreen.work"
QUEUE = f"cpu-{__version__}"
"""A worker of another version must not use up the wake-ups. A GPU's process needs none."""
SWEEP_SECONDS = 5

logger = logging.getLogger(__name__)


@cache
def celery_app(broker_url: str) -> Any:
    from celery import Celery

    app = Celery("elmscreen", broker=broker_url)
    app.conf.update(
        task_default_queue=QUEUE,
        worker_hijack_root_logger=False,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_transport_options={
            "max_retries": 0,
            "socket_connect_timeout": 2,
            "socket_timeout": 10,
        },
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        # Prefetching would park a wake-up behind a long unit, and numba does not survive a fork.
        worker_disable_prefetch=True,
        worker_pool_start_method="spawn",
        worker_enable_remote_control=False,
    )
    return app


def wake(database: Database, most: int | None = None) -> None:
    """Send a wake-up for each unit that waits, up to ``most``. Call it after the commit.

    A queue never holds more than one wake-up beyond its workers. A broker that is down loses
    nothing, because the site and the workers call this every few seconds.
    """
    if (url := database.settings.broker_url) is None:
        return
    from kombu.exceptions import OperationalError
    from redis import RedisError

    with database.transaction() as session:
        alive = workers.alive(session)
    app = celery_app(url)
    try:
        room = 1 + sum(worker.slots for worker in workers.suited(alive, "cpu"))
        if n_waiting := count_waiting(database, most or room):
            with app.connection_or_acquire() as connection:
                declared = app.amqp.queues[QUEUE].queue_declare(channel=connection.default_channel)
            for _ in range(min(n_waiting, room - declared.message_count)):
                app.send_task(TASK)
    except (OperationalError, RedisError) as error:
        logger.warning("The broker cannot be reached (%s); work waits for it.", error)


def sweep(database: Database) -> None:
    """The broker may forget messages, and a dead worker sends none."""
    free_lapsed(database)
    wake(database)
