"""The Celery task. It takes no arguments, so a lost or doubled message does no harm."""

import logging
from functools import cache

from celery.signals import setup_logging
from sqlalchemy.exc import DBAPIError

from elmscreen_store.database import Database
from elmscreen_store.logs import start_logging
from elmscreen_store.models import UnitKind
from elmscreen_store.settings import Settings
from elmscreen_store.wake import TASK, celery_app, wake
from elmscreen_worker.work import become_worker, work_once

app = celery_app(str(Settings().broker_url))
app.conf.imports = [__name__]


@cache
def _database() -> Database:
    become_worker(settings := Settings())
    return Database(settings)


def work() -> None:
    database = _database()
    try:
        if (claim := work_once(database)) is not None:
            # A new stage has work for everyone.
            wake(database, most=None if claim.kind == UnitKind.ADVANCE else 1)
    except DBAPIError:
        logging.getLogger(__name__).warning("The database cannot be reached; work waits for it.")


app.task(work, name=TASK)
setup_logging.connect(lambda **_: start_logging(Settings()), weak=False)
