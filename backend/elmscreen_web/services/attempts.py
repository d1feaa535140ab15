"""The limit on guessing passwords, and on asking for e-mails."""

from collections.abc import Mapping

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from elmscreen_store.clock import Now
from elmscreen_store.database import Database
from elmscreen_store.models import Attempt
from elmscreen_web.services.errors import TooOften
from elmscreen_web.services.tokens import digest

WINDOW_SECONDS = 600


def count(database: Database, name: str, limits: Mapping[str, int]) -> list[int]:
    """Count one attempt on ``name`` under each key, or refuse it. Returns what `forgive` takes.

    It is stored before it is judged, so that a burst cannot slip under the limit together. Keys
    are hashed, since people type passwords into the name field.
    """
    attempts = [Attempt(key=digest(key), name_digest=digest(name)) for key in limits]
    with database.transaction() as session:
        session.execute(delete(Attempt).where(Attempt.created_at < Now() - WINDOW_SECONDS))
        session.add_all(attempts)
    ids = [attempt.id for attempt in attempts]
    with database.transaction() as session:
        so_far = [
            session.scalars(select(func.count()).where(Attempt.key == a.key)).one()
            for a in attempts
        ]
    if any(n > most for n, most in zip(so_far, limits.values(), strict=True)):
        forgive(database, ids)
        raise TooOften(f"Too many attempts. Wait {WINDOW_SECONDS // 60} minutes and try again.")
    return ids


def forgive(database: Database, ids: list[int]) -> None:
    with database.transaction() as session:
        session.execute(delete(Attempt).where(Attempt.id.in_(ids)))


def lift(session: Session, name: str) -> None:
    """Forget the attempts on a name, once its member has a new password."""
    session.execute(delete(Attempt).where(Attempt.name_digest == digest(name)))
