"""Telling of finished runs by e-mail and webhook. Neither carries a cohort's name or any result."""

import json
import logging
import urllib.request
from http.client import HTTPException

from sqlalchemy import select, update

from elmscreen.running.spec import method_title
from elmscreen_store.clock import Now
from elmscreen_store.database import Database
from elmscreen_store.models import Run, RunStatus, User
from elmscreen_store.settings import Settings
from elmscreen_web.services.mail import TIMEOUT_SECONDS, send_mail

_RETRY_FOR_SECONDS = 3600

logger = logging.getLogger(__name__)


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
        urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS).close()
    except (OSError, HTTPException) as error:
        logger.warning("The webhook failed (%s).", type(error).__name__)
        return False
    return True


def send_due(database: Database) -> None:
    """At least once: what fails is tried again for an hour."""
    settings = database.settings
    ended = (
        Run.status.in_((RunStatus.SUCCEEDED, RunStatus.FAILED)),
        Run.finished_at > Now() - _RETRY_FOR_SECONDS,
    )
    for url, sent, send in (
        (settings.smtp_url, Run.mailed, _mail),
        (settings.webhook_url, Run.hooked, _hook),
    ):
        if url is None:
            continue
        with database.transaction() as session:
            due = session.execute(
                select(Run, User).join(User, User.id == Run.owner_id).where(*ended, ~sent)
            ).all()
        for run, user in due:
            if send(settings, run, user):
                with database.transaction() as session:
                    session.connection().execute(
                        update(Run).where(Run.id == run.id, *ended).values({sent: True})
                    )
