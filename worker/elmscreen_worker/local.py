"""A worker that polls the database. `supervisor` starts these; each ends when its parent does.

Its arguments are a device and a number of threads.
"""

import logging
import os
import signal
import sys
import threading
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

from sqlalchemy.exc import DBAPIError

from elmscreen_store.database import Database
from elmscreen_store.logs import work_in_background
from elmscreen_store.settings import Settings
from elmscreen_store.wake import wake
from elmscreen_worker.work import work_once

POLL_SECONDS = 0.1
_RETRY_SECONDS = 2

logger = logging.getLogger(__name__)


def work(database: Database, stop: threading.Event, device: str = "cpu") -> None:
    pause = POLL_SECONDS
    while not stop.is_set():
        try:
            if claimed := work_once(database, stop, device):
                wake(database, most=1)
            # The next stage tends to follow soon after a unit.
            pause = 0 if claimed else min(1.2 * pause + 0.005, POLL_SECONDS)
        except DBAPIError:
            logger.warning("The database cannot be reached; trying again.")
            pause = _RETRY_SECONDS
        stop.wait(pause)


def main(device: str, n_threads: int) -> None:
    stop = threading.Event()
    # Ctrl-C reaches the whole process group; the parent decides when its workers end.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: stop.set())

    def outlive_nobody() -> None:
        os.read(sys.stdin.fileno(), 1)  # Returns when the parent closes the pipe, or is killed.
        stop.set()

    threading.Thread(target=outlive_nobody, daemon=True).start()
    work_in_background(settings := Settings())
    database = Database(settings)
    with ThreadPoolExecutor(n_threads) as pool:
        threads = [pool.submit(work, database, stop, device) for _ in range(n_threads)]
        ended = wait(threads, return_when=FIRST_COMPLETED).done
        stop.set()
    ended.pop().result()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
