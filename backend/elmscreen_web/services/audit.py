"""Who uploaded, downloaded, shared or deleted what."""

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from elmscreen_store.database import Database
from elmscreen_store.models import Action, AuditEntry, Cohort, User
from elmscreen_web.services.paging import Page, Window


def record(
    session: Session, user: User, action: Action, cohort_id: str | None, detail: str
) -> None:
    session.add(AuditEntry(user=user.name, action=action, cohort_id=cohort_id, detail=detail))


def newest(database: Database, user: User, window: Window) -> Page[AuditEntry]:
    """Administrators see all; a member, what they did and what was done with their cohorts."""
    query = select(AuditEntry).order_by(AuditEntry.id.desc())
    if not user.is_admin:
        owned = select(Cohort.id).where(Cohort.owner_id == user.id)
        query = query.where(or_(AuditEntry.user == user.name, AuditEntry.cohort_id.in_(owned)))
    with database.transaction() as session:
        return window.of(session, query)
