"""Who uploaded, downloaded, shared or deleted what."""

import logging
import re
import time
from collections import deque
from dataclasses import dataclass

from sqlalchemy import or_, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from elmscreen.running.spec import method_title
from elmscreen_store.database import Database
from elmscreen_store.models import Action, AuditEntry, Cohort, Run, User
from elmscreen_web.services import access
from elmscreen_web.services.paging import Page, Window

_ID = re.compile(r"(run )?\b([0-9a-f]{16})\b")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    created_at: float
    user: str
    action: str
    cohort_id: str | None
    detail: str
    cohort_name: str | None
    in_words: str


def record(
    session: Session, user: User, action: Action, cohort_id: str | None, detail: str
) -> None:
    session.add(AuditEntry(user=user.name, action=action, cohort_id=cohort_id, detail=detail))


class DownloadLog:
    """A download changes nothing, so it goes on while the disk is full, and its entry waits."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: deque[AuditEntry] = deque()

    def _store(self, entry: AuditEntry) -> bool:
        try:
            with self._database.transaction() as session:
                session.merge(entry)
        except DBAPIError:
            self._waiting.append(entry)
            return False
        return True

    def record(self, user: User, cohort_id: str, detail: str) -> None:
        about = {"user": user.name, "cohort_id": cohort_id, "detail": detail}
        if not self._store(AuditEntry(created_at=time.time(), action=Action.DOWNLOAD, **about)):
            logger.warning("The audit log cannot take this download yet.", extra=about)

    def store_waiting(self) -> None:
        while self._waiting and self._store(self._waiting.popleft()):
            pass


def _names(session: Session, user: User, ids: set[str]) -> dict[str, str]:
    """Of the cohorts and runs that still exist, as far as the user may know them."""
    names = {}
    visible = access.may_see(user.id)
    for cohort, is_visible in session.execute(select(Cohort, visible).where(Cohort.id.in_(ids))):
        names[cohort.id] = cohort.name if is_visible else f"a private cohort of {cohort.owner_name}"
    runs = select(Run.id, Run.method, Run.started_by).where(Run.id.in_(ids))
    for run_id, method, started_by in session.execute(runs):
        names[run_id] = f"{started_by}'s {method_title(method)} run"
    return names


def newest(database: Database, user: User, window: Window) -> Page[Entry]:
    """Administrators see all; a member, what they did and what was done with their cohorts."""
    query = select(AuditEntry).order_by(AuditEntry.id.desc())
    if not user.is_admin:
        owned = select(Cohort.id).where(Cohort.owner_id == user.id)
        query = query.where(or_(AuditEntry.user == user.name, AuditEntry.cohort_id.in_(owned)))
    with database.transaction() as session:
        page = window.of(session, query)
        texts = " ".join(f"{entry.cohort_id} {entry.detail}" for entry in page.items)
        names = _names(session, user, {match[2] for match in _ID.finditer(texts)})

    def name(match: re.Match[str]) -> str:
        """What is deleted has left no name. The start of its id still ties its entries together."""
        return names.get(match[2], f"a deleted {match[1] or 'cohort '}({match[2][:6]})")

    entries = [
        Entry(
            created_at=entry.created_at,
            user=entry.user,
            action=entry.action,
            cohort_id=entry.cohort_id,
            detail=entry.detail,
            cohort_name=entry.cohort_id and _ID.sub(name, entry.cohort_id),
            in_words=_ID.sub(name, entry.detail),
        )
        for entry in page.items
    ]
    return Page(entries, page.more)
