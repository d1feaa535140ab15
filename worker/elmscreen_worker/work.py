"""The one function that claims a unit, keeps its lease, computes it and commits."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import OperationalError

from elmscreen.plan import Report, Stopped
from elmscreen.problems import InputError, Problem
from elmscreen.reproducibility import one_blas_thread
from elmscreen_store import queue
from elmscreen_store.database import Database
from elmscreen_store.models import UnitKind
from elmscreen_store.queue import Claim
from elmscreen_worker import reading, running

HEARTBEAT_SECONDS = 0.5
_HANDLERS = {
    UnitKind.READ: reading.read_in_child,
    UnitKind.COMPUTE: running.compute,
    UnitKind.ADVANCE: running.advance,
}
_LOST = Problem(
    f"{queue.MOST_LOSSES} workers in a row died on this job, most likely for lack of memory.",
    "Use fewer hidden nodes or features, fewer workers on the machine, or a larger machine.",
)
_MEMORY = Problem("The worker ran out of memory.", _LOST.fix)

logger = logging.getLogger(__name__)


@contextmanager
def _lease(database: Database, claim: Claim, stop: threading.Event) -> Iterator[Report]:
    """Heartbeats from a thread. The report raises once the claim is gone or ``stop`` is set."""
    share_done, ended, unwanted = 0.0, threading.Event(), threading.Event()

    def beat() -> None:
        while not unwanted.is_set():
            try:
                if not queue.heartbeat(database, claim, share_done):
                    unwanted.set()
            except OperationalError:
                logger.warning("The database missed a heartbeat of unit %d.", claim.id)
            if ended.wait(HEARTBEAT_SECONDS):
                return

    def report(share: float) -> None:
        nonlocal share_done
        share_done = share
        if unwanted.is_set() or stop.is_set():
            raise Stopped

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield report
    finally:
        ended.set()
        thread.join()


def work_once(database: Database, stop: threading.Event | None = None) -> Claim | None:
    """Do the next unit, if there is one. If the database fails, the lease frees the unit."""
    if (claim := queue.claim(database)) is None:
        return None
    if claim.losses >= queue.MOST_LOSSES:
        queue.fail(database, claim, _LOST)
        return claim
    try:
        with _lease(database, claim, stop or threading.Event()) as report, one_blas_thread():
            _HANDLERS[UnitKind(claim.kind)](database, claim, report)
    except Stopped:
        queue.release(database, claim)
    except OperationalError:
        raise
    except InputError as error:
        queue.fail(database, claim, Problem(str(error)))
    except MemoryError:
        queue.fail(database, claim, _MEMORY)
    except Exception as error:
        logger.exception("Unit %d (%s %s) failed.", claim.id, claim.kind, claim.key)
        cause = f"ELMscreen met an internal error ({type(error).__name__})."
        queue.fail(database, claim, Problem(cause, "Please report it, with the worker's log."))
    return claim
