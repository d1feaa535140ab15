"""Things that a process does every few seconds."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)


@contextmanager
def repeating(chore: Callable[[], None], seconds: float) -> Iterator[None]:
    """In a thread. A failure, such as the database being down, is logged and tried again."""
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(seconds):
            try:
                chore()
            except Exception:
                logger.warning("A regular task failed, and will be tried again.", exc_info=True)

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
