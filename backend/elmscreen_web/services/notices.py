"""Telling of finished runs by e-mail and webhook. Neither carries a cohort's name or any result."""

import json
import logging
import math
import time
import urllib.request
from collections.abc import Callable
from http.client import HTTPException
from typing import NamedTuple
from urllib.error import HTTPError

from sqlalchemy import select, update
from sqlalchemy.orm import InstrumentedAttribute

from elmscreen.running.spec import method_title
from elmscreen_store.clock import Now
from elmscreen_store.database import Database
from elmscreen_store.models import Run, RunStatus, User
from elmscreen_store.settings import Settings
from elmscreen_web.services.mail import TIMEOUT_SECONDS, send_mail

_Send = Callable[[Settings, Run, User], bool]
_RETRY_FOR_SECONDS = 3600
_PAUSE_FACTOR = 4
_ENDED = (
    Run.status.in_((RunStatus.SUCCEEDED, RunStatus.FAILED)),
    Run.finished_at > Now() - _RETRY_FOR_SECONDS,
)

logger = logging.getLogger(__name__)


class _Retry(NamedTuple):
    not_before: float = -math.inf
    pause: float = 10
    """After the next try."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would follow one with a GET that has no body, and take its answer for a success."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def _words(settings: Settings, run: Run) -> tuple[str, str]:
    return f"{method_title(run.method)} run {run.status}", settings.link(f"/runs/{run.id}")


def _mail(settings: Settings, run: Run, user: User) -> bool:
    what, link = _words(settings, run)
    return (
        not user.email
        or user.disabled
        or send_mail(settings, user.email, f"ELMscreen: {what}", link)
    )


def _hook(settings: Settings, run: Run, user: User) -> bool:
    what, link = _words(settings, run)
    body = {"text": f"{what}: {link}", "run_id": run.id, "status": run.status, "user": user.name}
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(str(settings.webhook_url), json.dumps(body).encode(), headers)
    try:
        urllib.request.build_opener(_NoRedirects).open(request, timeout=TIMEOUT_SECONDS).close()
    except HTTPError as answer:
        advice = " Set ELMSCREEN_WEBHOOK_URL to where it has moved." * (answer.code < 400)
        logger.warning("The webhook answered %d.%s", answer.code, advice)
        return False
    except (OSError, HTTPException) as error:
        logger.warning("The webhook failed (%s).", type(error).__name__)
        return False
    return True


class Notifier:
    """Tells at least once. What fails is tried again for an hour, after ever longer pauses."""

    def __init__(self, database: Database, clock: Callable[[], float] = time.monotonic) -> None:
        self._database = database
        self._clock = clock
        self._retries: dict[_Send, dict[str, _Retry]] = {}

    def send_due(self) -> None:
        settings = self._database.settings
        if settings.smtp_url:
            self._send_by(_mail, Run.mailed)
        if settings.webhook_url:
            self._send_by(_hook, Run.hooked)

    def _send_by(self, send: _Send, sent: InstrumentedAttribute[bool]) -> None:
        untold = select(Run, User).join(User, User.id == Run.owner_id).where(*_ENDED, ~sent)
        with self._database.transaction() as session:
            due = session.execute(untold).all()
        earlier = self._retries.get(send, {})
        retries = self._retries[send] = {run.id: earlier.get(run.id, _Retry()) for run, _ in due}
        for run, user in due:
            if self._clock() < (retry := retries[run.id]).not_before:
                continue
            retries[run.id] = _Retry(self._clock() + retry.pause, _PAUSE_FACTOR * retry.pause)
            if send(self._database.settings, run, user):
                with self._database.transaction() as session:
                    told = update(Run).where(Run.id == run.id, *_ENDED).values({sent: True})
                    session.connection().execute(told)
