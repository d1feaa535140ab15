"""Who besides its owner may see a cohort."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from elmscreen_store import jobs
from elmscreen_store.database import Database
from elmscreen_store.models import ACTIVE_RUN, Action, Cohort, Run, RunStatus, Share, User
from elmscreen_web.services import access, audit, members, tokens
from elmscreen_web.services.errors import WrongState


@dataclass(frozen=True)
class Sharing:
    lab: bool
    members: list[str]
    revision: str
    """Send it back with a change, so that the change cannot undo a later one."""


def _current(session: Session, cohort: Cohort) -> Sharing:
    query = select(User.name).join(Share).where(Share.cohort_id == cohort.id).order_by(User.name)
    names = list(session.scalars(query))
    revision = tokens.digest(repr((cohort.shared_with_lab, names)))[:16]
    return Sharing(cohort.shared_with_lab, names, revision)


def get(database: Database, user: User, cohort_id: str) -> Sharing:
    with database.transaction() as session:
        return _current(session, access.cohort(session, user, cohort_id))


def _cancel_runs_of_outsiders(session: Session, cohort: Cohort) -> None:
    """Runs of the cohort, and predictions with its models."""
    of_cohort = select(Run.id).where(Run.cohort_id == cohort.id).correlate(None)
    outsiders = (
        select(Run.id)
        .join(Cohort, Cohort.id == cohort.id)
        .where(or_(Run.cohort_id == cohort.id, Run.source_id.in_(of_cohort)))
        .where(Run.status.in_(ACTIVE_RUN), ~access.may_see(Run.owner_id))
    )
    for run_id in session.scalars(outsiders).all():
        jobs.log(session, jobs.locked_run(session, run_id), "The share was taken back.")
        jobs.end_run(session, run_id, RunStatus.CANCELLED)


def replace(
    database: Database,
    user: User,
    cohort_id: str,
    lab: bool,
    names: Sequence[str],
    revision: str | None,
) -> Sharing:
    with database.transaction() as session:
        cohort = access.changeable_cohort(session, user, cohort_id)
        if revision not in (None, _current(session, cohort).revision):
            raise WrongState("The sharing has changed since you opened it. Reload, and try again.")
        chosen = {members.required(session, name) for name in names}
        cohort.shared_with_lab = lab
        session.execute(delete(Share).where(Share.cohort_id == cohort.id))
        session.add_all(Share(cohort_id=cohort.id, user_id=member.id) for member in chosen)
        _cancel_runs_of_outsiders(session, cohort)
        who = ["the lab"] * lab + sorted(member.name for member in chosen)
        audit.record(session, user, Action.SHARE, cohort.id, f"with {', '.join(who) or 'nobody'}")
        return _current(session, cohort)
