"""Health checks, Prometheus metrics and the log of requests."""

import logging
import time
from collections.abc import Iterator

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from elmscreen_store.database import Database
from elmscreen_store.models import RunStatus, User
from elmscreen_web.dependencies import Db, Me
from elmscreen_web.services import overview
from elmscreen_web.services.errors import Unavailable

router = APIRouter(tags=["health"])
logger = logging.getLogger(__name__)

_REQUESTS = Histogram(
    "elmscreen_request_seconds",
    "Time to the start of the answer.",
    ["method", "route", "status"],
    registry=None,
)
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


class Observer:
    """Names a request by its route's pattern, since a path can hold a token."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()

        async def observed(message: Message) -> None:
            if message["type"] == "http.response.start":
                seconds = time.perf_counter() - start
                user = scope.get("state", {}).get("user")
                labels = {
                    "method": scope["method"] if scope["method"] in _METHODS else "other",
                    "route": getattr(scope.get("route"), "path", "other"),
                    "status": message["status"],
                }
                _REQUESTS.labels(**labels).observe(seconds)
                logger.info(
                    "Request",
                    extra=labels | {"seconds": round(seconds, 4), "user": user and user.name},
                )
            await send(message)

        await self._app(scope, receive, observed)


class _Stored:
    def __init__(self, database: Database, user: User) -> None:
        self._queue = overview.queue(database, user)
        self._runs = overview.run_counts(database)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        runs = GaugeMetricFamily("elmscreen_runs", "Stored runs.", labels=["status"])
        for status in RunStatus:
            runs.add_metric([status], self._runs.get(status, 0))
        yield runs
        for name, about, rows, field in (
            ("worker_slots", "Worker processes alive.", self._queue.workers, "slots"),
            ("worker_slots_busy", "Worker processes with a unit.", self._queue.workers, "busy"),
            (
                "units_waiting",
                "Units of runs that wait for a worker.",
                self._queue.runs,
                "n_waiting",
            ),
        ):
            gauge = GaugeMetricFamily(f"elmscreen_{name}", about, labels=["device"])
            for device in ("cpu", "gpu"):
                gauge.add_metric(
                    [device], sum(getattr(row, field) for row in rows if row.device == device)
                )
            yield gauge


@router.get("/healthz")
async def healthy() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/readyz")
def ready(database: Db) -> dict[str, str]:
    """The database answers too, and has room; otherwise the status is 503."""
    if not database.has_room():
        raise Unavailable("The server's disk is full.")
    return {"status": "ok"}


@router.get("/metrics", include_in_schema=False)
def metrics(database: Db, user: Me) -> Response:
    registry = CollectorRegistry()
    registry.register(_REQUESTS)
    registry.register(_Stored(database, user))
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
