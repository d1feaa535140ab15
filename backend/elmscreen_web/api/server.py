"""The queue and the audit log."""

from fastapi import APIRouter

from elmscreen_web.api.shapes import AuditOut
from elmscreen_web.dependencies import Db, Me, Paged
from elmscreen_web.services import audit, overview

router = APIRouter(tags=["server"])


@router.get("/queue")
def get_queue(database: Db, user: Me) -> overview.Queue:
    """The workers, and every run that has not ended."""
    return overview.queue(database, user)


@router.get("/audit")
def list_audit(database: Db, user: Me, paging: Paged) -> list[AuditOut]:
    """Newest first. A member sees what they did, and what was done with their cohorts."""
    return paging.answer(AuditOut, audit.newest(database, user, paging.window))
