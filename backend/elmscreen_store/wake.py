"""Waking Celery workers. A message only says "there may be work"; the database says what."""

import logging
from functools import cache
from typing import Any

from elmscreen_store.database import Database
from elmscreen_store.queue import count_claimable

TASK = "elmscreen.work"
QUEUE = "cpu"
SWEEP_SECONDS = 5
_MOST_AT_ONCE = 64

logger = logging.getLogger(__name__)


@cache
def celery_app(broker_url: str) -> Any:
    from celery import Celery

    app = Celery("elmscreen", broker=broker_url)
    app.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_transport_options={"max_retries": 0, "socket_connect_timeout": 2},
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        # Prefetching would park a wake-up behind a long unit, and numba does not survive a fork.
        worker_disable_prefetch=True,
        worker_pool_start_method="spawn",
        worker_enable_remote_control=False,
    )
    return app


def wake(database: Database, most: int = _MOST_AT_ONCE) -> None:
    """Send a wake-up for each unit that waits. Call it after the commit.

    A broker that is down loses nothing, because the site calls this every few seconds.
    """
    if (url := database.settings.broker_url) is None:
        return
    from kombu.exceptions import OperationalError

    try:
        for _ in range(count_claimable(database, most)):
            celery_app(url).send_task(TASK, expires=10 * SWEEP_SECONDS)
    except OperationalError as error:
        logger.warning("The broker cannot be reached (%s); work waits for it.", error)
