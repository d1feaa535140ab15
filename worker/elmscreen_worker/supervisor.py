"""Keeps a number of local worker processes alive."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from elmscreen.compute.machine import worker_count
from elmscreen_store.settings import Settings

_STOP_SECONDS = 5
_MOST_GPU_THREADS = 8

logger = logging.getLogger(__name__)


@contextmanager
def local_workers(settings: Settings, n_workers: int, *, cores: bool = True) -> Iterator[None]:
    """One for each of the ``cores``, and one for a GPU, whose threads share the card's context."""
    kinds = [("cpu", "1")] * n_workers * cores
    if settings.device == "gpu":
        kinds.append(("gpu", str(min(worker_count(None), _MOST_GPU_THREADS))))

    def start(kind: tuple[str, str]) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "elmscreen_worker.local", *kind],
            stdin=subprocess.PIPE,
            env=os.environ | settings.as_environment(),
        )

    workers = list(map(start, kinds))
    stop = threading.Event()

    def replace_the_dead() -> None:
        while not stop.wait(1):
            for index, worker in enumerate(workers):
                if worker.poll() is not None:
                    logger.warning(
                        "A worker ended with status %d; starting another.", worker.returncode
                    )
                    worker.communicate()
                    workers[index] = start(kinds[index])

    thread = threading.Thread(target=replace_the_dead, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        for worker in workers:
            worker.terminate()
        for worker in workers:
            try:
                worker.communicate(timeout=_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                worker.kill()
                worker.communicate()
