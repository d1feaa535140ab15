"""The FastAPI application."""

import logging
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from elmscreen import __version__
from elmscreen_store.database import Database
from elmscreen_store.wake import SWEEP_SECONDS, wake
from elmscreen_web import assets, pages
from elmscreen_web.api import auth, cohorts, runs
from elmscreen_web.api.shapes import Error
from elmscreen_web.failures import answer_failures
from elmscreen_web.gate import Gate
from elmscreen_web.rendering import STATIC

_MOST_BODY_BYTES = 2**20

logger = logging.getLogger(__name__)


def _sweep(database: Database, stop: threading.Event) -> None:
    """Wake workers again for waiting units and lapsed leases: the broker may forget messages."""
    while not stop.wait(SWEEP_SECONDS):
        try:
            wake(database)
        except OperationalError as error:
            logger.warning("The database cannot be reached (%s).", error.orig)


def create_app(database: Database, closing: Callable[[], bool] = lambda: False) -> FastAPI:
    """Event streams end once ``closing`` is true; open ones would hold up the server's exit."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        stop = threading.Event()
        threading.Thread(target=_sweep, args=(database, stop), daemon=True).start()
        yield
        stop.set()

    # FastAPI's own documentation pages load their scripts from another site.
    app = FastAPI(
        title="ELMscreen",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        max_body_size=_MOST_BODY_BYTES,
    )
    app.state.database, app.state.closing = database, closing
    app.add_middleware(Gate, database=database)
    answer_failures(app)

    errors: dict[int | str, dict[str, Any]] = {"4XX": {"model": Error}}
    declared = [Depends(HTTPBearer(auto_error=False))]  # For OpenAPI; the gate does the checking.
    app.include_router(auth.router, prefix="/api/v1", responses=errors)
    for router in (cohorts.router, runs.router):
        app.include_router(router, prefix="/api/v1", responses=errors, dependencies=declared)
    app.include_router(pages.router)
    app.include_router(assets.router)
    app.mount("/static", assets.Assets(directory=STATIC))

    @app.get("/healthz", tags=["health"])
    async def healthy() -> dict[str, str]:
        """The process answers."""
        return {"status": "ok"}

    @app.get("/readyz", tags=["health"])
    def ready() -> dict[str, str]:
        """The database answers too; otherwise the status is 503."""
        with database.transaction() as session:
            session.execute(select(1))
        return {"status": "ok"}

    return app
