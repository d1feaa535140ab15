"""One query serves every open event stream, however many there are."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable, Collection

from sqlalchemy import select
from sqlalchemy.exc import DBAPIError
from starlette.concurrency import run_in_threadpool

from elmscreen_store.database import Database
from elmscreen_store.models import Cohort, Run, Token
from elmscreen_web.services import access, runs, tokens

type Watch = tuple[str, str]
"""A token's digest, and a run's id."""

_POLL_SECONDS = 0.25

logger = logging.getLogger(__name__)


class Watchers[T]:
    """Each look checks anew that the token stands and that its user may see the run."""

    def __init__(self, database: Database, describe: Callable[[Run], T]) -> None:
        self._database, self._describe = database, describe
        self._queues: dict[asyncio.Queue[T | None], Watch] = {}
        self._poller: asyncio.Task[None] | None = None

    def _look(self, watches: Collection[Watch]) -> dict[Watch, T]:
        digests, run_ids = map(set, zip(*watches, strict=True))
        allowed = (
            select(Token.digest, Run.id)
            .select_from(Run)
            .join(Cohort)
            .join(Token, access.may_see(Token.user_id))
        )
        allowed = allowed.where(Token.digest.in_(digests), Run.id.in_(run_ids), tokens.ALIVE)
        with self._database.transaction() as session:
            watched = runs.explained(
                session, list(session.scalars(select(Run).where(Run.id.in_(run_ids))))
            )
            states = {run.id: self._describe(run) for run in watched}
            return {
                (digest, id_): states[id_]
                for digest, id_ in session.execute(allowed)
                if id_ in states
            }

    async def _poll(self, closing: Callable[[], bool]) -> None:
        sent: dict[asyncio.Queue[T | None], T | None] = {}
        while queues := dict(self._queues):
            try:
                states = {} if closing() else await run_in_threadpool(self._look, queues.values())
            except DBAPIError:
                logger.warning("The database cannot be reached; event streams wait for it.")
            else:
                latest = {queue: states.get(watch) for queue, watch in queues.items()}
                for queue, state in latest.items():
                    if state is None or state != sent.get(queue):
                        queue.put_nowait(state)
                sent = latest
            await asyncio.sleep(_POLL_SECONDS)

    async def follow(self, watch: Watch, closing: Callable[[], bool]) -> AsyncGenerator[T]:
        """Each change, until the run is gone or out of reach, or the server is ``closing``."""
        queue: asyncio.Queue[T | None] = asyncio.Queue()
        self._queues[queue] = watch
        if self._poller is None or self._poller.done():
            self._poller = asyncio.create_task(self._poll(closing))
        try:
            while (state := await queue.get()) is not None:
                yield state
        finally:
            del self._queues[queue]
