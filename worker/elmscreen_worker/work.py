"""The one function that claims a unit, keeps its lease, computes it and commits."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import DBAPIError

from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.compute.units import OnProgress, Stopped
from elmscreen.problems import InputError, Problem
from elmscreen.running.words import SETTINGS
from elmscreen_store import queue
from elmscreen_store.database import Database
from elmscreen_store.models import Fault, UnitKind
from elmscreen_store.queue import Claim
from elmscreen_worker import reading, running

HEARTBEAT_SECONDS = 1
_HANDLERS = {
    UnitKind.READ: reading.read_in_child,
    UnitKind.COMPUTE: running.compute,
    UnitKind.ADVANCE: running.advance,
}
_MEMORY = Problem("The worker ran out of memory.", queue.DIED.fix)
_INTERNAL = Problem("ELMscreen met an internal error.", "Please report it, with the worker's log.")
_UNSTORED = Problem(
    "The database could not store a result.",
    "Check that it is running and has free space, then try again.",
)

logger = logging.getLogger(__name__)


@contextmanager
def _lease(database: Database, claim: Claim, stop: threading.Event) -> Iterator[OnProgress]:
    """Heartbeats from a thread. The report raises once the claim is gone or ``stop`` is set."""
    share_done = 0.0
    ended = threading.Event()
    unwanted = threading.Event()

    def beat() -> None:
        while not ended.wait(HEARTBEAT_SECONDS) and not unwanted.is_set():
            try:
                if not queue.heartbeat(database, claim, share_done):
                    unwanted.set()
            except DBAPIError:
                logger.warning("The database missed a heartbeat.", extra={"unit": claim.id})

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


def work_once(
    database: Database, stop: threading.Event | None = None, device: str = "cpu"
) -> Claim | None:
    """Do the next unit, if there is one. If the database is down, the lease frees the unit."""
    if (claim := queue.claim(database, device)) is None:
        return None
    about = {"unit": claim.id, "kind": claim.kind, "key": claim.key, "run": claim.run_id}
    try:
        with _lease(database, claim, stop or threading.Event()) as report, one_blas_thread():
            _HANDLERS[UnitKind(claim.kind)](database, claim, report)
        logger.info("Finished a unit.", extra=about)
    except Stopped:
        queue.release(database, claim)
    except DBAPIError:
        logger.warning(_UNSTORED.cause, exc_info=True, extra=about)
        queue.lose(database, claim, _UNSTORED)
    except InputError as error:
        of_settings = any(problem.option in (*SETTINGS, "vary") for problem in error.problems)
        fault = Fault.SETTINGS if of_settings else Fault.COHORT
        queue.fail(database, claim, Problem(str(error)), fault=fault)
    except MemoryError:
        queue.fail(database, claim, _MEMORY, fault=Fault.MEMORY)
    except Exception:
        if queue.is_wanted(database, claim):  # Otherwise its rows were deleted meanwhile.
            logger.exception("A unit failed.", extra=about)
            queue.fail(database, claim, _INTERNAL)
    return claim
