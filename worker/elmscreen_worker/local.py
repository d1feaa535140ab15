"""A worker that polls the database. `supervisor` starts these; each ends when its parent does."""

import logging
import os
import signal
import sys
import threading

from sqlalchemy.exc import OperationalError

from elmscreen_store.database import Database
from elmscreen_store.settings import Settings
from elmscreen_worker.work import work_once

POLL_SECONDS = 0.1
_RETRY_SECONDS = 2

logger = logging.getLogger(__name__)


def work(database: Database, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            if work_once(database, stop) is None:
                stop.wait(POLL_SECONDS)
        except OperationalError as error:
            logger.warning("The database failed (%s); trying again.", error.orig)
            stop.wait(_RETRY_SECONDS)


def main() -> None:
    stop = threading.Event()
    # Ctrl-C reaches the whole process group; the parent decides when its workers end.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: stop.set())

    def outlive_nobody() -> None:
        os.read(sys.stdin.fileno(), 1)  # Returns when the parent closes the pipe, or is killed.
        stop.set()

    threading.Thread(target=outlive_nobody, daemon=True).start()
    logging.basicConfig(format="%(asctime)s worker %(process)d: %(message)s")
    work(Database(Settings()), stop)


if __name__ == "__main__":
    main()
