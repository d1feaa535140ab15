"""Who besides its owner may see a cohort."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import delete, select

from elmscreen_store.database import Database
from elmscreen_store.models import Action, Share, User
from elmscreen_web.services import access, audit, members


@dataclass(frozen=True)
class Sharing:
    lab: bool
    members: list[str]


def get(database: Database, user: User, cohort_id: str) -> Sharing:
    with database.transaction() as session:
        cohort = access.cohort(session, user, cohort_id)
        names = (
            select(User.name).join(Share).where(Share.cohort_id == cohort.id).order_by(User.name)
        )
        return Sharing(cohort.shared_with_lab, list(session.scalars(names)))


def replace(
    database: Database, user: User, cohort_id: str, lab: bool, names: Sequence[str]
) -> Sharing:
    with database.transaction() as session:
        cohort = access.own_cohort(session, user, cohort_id)
        chosen = {members.required(session, name) for name in names}
        cohort.shared_with_lab = lab
        session.execute(delete(Share).where(Share.cohort_id == cohort.id))
        session.add_all(Share(cohort_id=cohort.id, user_id=member.id) for member in chosen)
        who = ["the lab"] * lab + sorted(member.name for member in chosen)
        audit.record(session, user, Action.SHARE, cohort.id, f"with {', '.join(who) or 'nobody'}")
    return get(database, user, cohort_id)
