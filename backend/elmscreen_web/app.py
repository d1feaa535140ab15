"""The FastAPI application."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer

from elmscreen import __version__
from elmscreen.reporting.rendering import STATIC, package_file
from elmscreen_store import jobs
from elmscreen_store.chores import repeating
from elmscreen_store.database import Database
from elmscreen_web import assets, monitoring
from elmscreen_web.api import auth, cohorts, figures, people, predictions, runs, server
from elmscreen_web.api.shapes import Error, RunProgress
from elmscreen_web.failures import answer_failures
from elmscreen_web.gate import Gate
from elmscreen_web.pages import lab, predicting, result, work
from elmscreen_web.services.downloads import Downloads
from elmscreen_web.services.notices import Notifier
from elmscreen_web.services.watching import Watchers

_MOST_BODY_BYTES = 2**20
_CHORE_SECONDS = 5


def create_app(database: Database, closing: Callable[[], bool] = lambda: False) -> FastAPI:
    """Event streams end once ``closing`` is true; open ones would hold up the server's exit."""

    downloads = Downloads(database)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with database.transaction() as session:
            jobs.adopt_unfinished(session)
        with (
            repeating(Notifier(database).send_due, _CHORE_SECONDS),
            repeating(downloads.log.store_waiting, _CHORE_SECONDS),
        ):
            yield
        downloads.close()

    # FastAPI's own documentation pages load their scripts from another site.
    app = FastAPI(
        title="ELMscreen",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        max_body_size=_MOST_BODY_BYTES,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.database = database
    app.state.closing = closing
    app.state.downloads = downloads
    app.state.watchers = Watchers(database, RunProgress.model_validate)
    app.add_middleware(Gate, database=database)
    app.add_middleware(monitoring.Observer)
    answer_failures(app)

    errors: dict[int | str, dict[str, Any]] = {"4XX": {"model": Error}, "5XX": {"model": Error}}
    declared = [Depends(HTTPBearer(auto_error=False))]  # For OpenAPI; the gate does the checking.
    app.include_router(auth.router, prefix="/api/v1", responses=errors)
    for router in (
        cohorts.router,
        figures.router,
        predictions.router,
        runs.router,
        people.router,
        server.router,
    ):
        app.include_router(router, prefix="/api/v1", responses=errors, dependencies=declared)
    for router in (
        monitoring.router,
        work.router,
        result.router,
        predicting.router,
        lab.router,
        assets.router,
    ):
        app.include_router(router)
    app.mount("/static/swagger", assets.Assets(directory=package_file("fastapi_offline", "static")))
    app.mount("/static", assets.Assets(directory=STATIC))
    return app
