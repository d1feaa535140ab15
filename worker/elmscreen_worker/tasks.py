"""The Celery task. It takes no arguments, so a lost or doubled message does no harm."""

from functools import cache

from elmscreen_store.database import Database
from elmscreen_store.models import UnitKind
from elmscreen_store.settings import Settings
from elmscreen_store.wake import TASK, celery_app, wake
from elmscreen_worker.work import work_once

app = celery_app(str(Settings().broker_url))
app.conf.imports = [__name__]


@cache
def _database() -> Database:
    return Database(Settings())


def work() -> None:
    database = _database()
    if (claim := work_once(database)) is None:
        return
    if claim.kind == UnitKind.ADVANCE:
        wake(database)  # A new stage has work for everyone.
    else:
        wake(database, most=1)


app.task(work, name=TASK)
