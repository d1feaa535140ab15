"""Work that would stall the site goes to a child process, which yields the processor to it.

The site's own children do it rather than the workers, who may be busy, or absent on a cluster.
"""

import asyncio
import logging
from collections.abc import Callable, Hashable
from concurrent.futures import BrokenExecutor
from typing import Any

from elmscreen.problems import InputError
from elmscreen_store.database import Database
from elmscreen_store.logs import work_in_background
from elmscreen_store.settings import Settings
from elmscreen_web.services.errors import Unavailable

_IDLE_SECONDS = 60

logger = logging.getLogger(__name__)


def _start_child(settings: Settings) -> Any:
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        max_workers=1,
        timeout=_IDLE_SECONDS,
        initializer=work_in_background,
        initargs=(settings,),
        env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONSAFEPATH": "1"},
    )


def _call[Outcome](settings: Settings, task: Callable[..., Outcome], *arguments: object) -> Outcome:
    database = Database(settings)
    try:
        return task(database, *arguments)
    except InputError:
        raise
    except Exception:
        logger.exception("Making a page or file failed.")  # The site gets no traceback.
        raise
    finally:
        database.engine.dispose()


class Lane:
    """One child, which starts when it is needed and ends when it has been idle for a minute."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._executor: Any = None
        self._under_way: dict[Hashable, asyncio.Task[Any]] = {}

    async def _submit[Outcome](self, task: Callable[..., Outcome], *arguments: object) -> Outcome:
        executor = self._executor = self._executor or _start_child(self._settings)
        try:
            submitted = await asyncio.to_thread(
                executor.submit, _call, self._settings, task, *arguments
            )
            outcome: Outcome = await asyncio.wrap_future(submitted)
            return outcome
        except BrokenExecutor:
            if self._executor is executor:
                self._executor = None
            raise Unavailable(
                "The server ran out of memory while making this. Try again."
            ) from None

    async def run[Outcome](self, task: Callable[..., Outcome], *arguments: Hashable) -> Outcome:
        """``task(database, *arguments)``. Equal calls that overlap share one outcome."""
        key = (task, arguments)
        if key not in self._under_way:
            self._under_way[key] = asyncio.create_task(self._submit(task, *arguments))
            self._under_way[key].add_done_callback(lambda _: self._under_way.pop(key))
        outcome: Outcome = await asyncio.shield(self._under_way[key])
        return outcome

    def close(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None
