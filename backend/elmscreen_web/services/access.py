"""The one place that decides who may reach what.

A cohort's runs, results and files go with the cohort. Whoever may see it may run it; only its owner
may change, share, join or delete it. Administrators see no more data than others.
"""

import re
from typing import Any

from sqlalchemy import ColumnElement, Select, exists, or_, select
from sqlalchemy.orm import Session, contains_eager

from elmscreen_store import jobs
from elmscreen_store.models import Cohort, Run, Share, User
from elmscreen_web.services.errors import Forbidden, NotFound

_ID = re.compile(r"[0-9a-f]{16}")


def may_see(user_id: Any) -> ColumnElement[bool]:
    """A condition on `Cohort`, for an id or a column of ids."""
    named = exists().where(Share.cohort_id == Cohort.id, Share.user_id == user_id)
    return or_(Cohort.owner_id == user_id, Cohort.shared_with_lab, named.correlate_except(Share))


def cohorts_of(user: User) -> Select[Cohort]:
    return select(Cohort).where(may_see(user.id))


def runs_of(user: User) -> Select[Run]:
    return select(Run).join(Run.cohort).options(contains_eager(Run.cohort)).where(may_see(user.id))


def cohort(session: Session, user: User, cohort_id: str) -> Cohort:
    query = cohorts_of(user).where(Cohort.id == cohort_id).execution_options(populate_existing=True)
    if not _ID.fullmatch(cohort_id) or (cohort := session.scalar(query)) is None:
        raise NotFound("There is no such cohort.")
    return cohort


def locked_cohort(session: Session, user: User, cohort_id: str) -> Cohort:
    """The cohort as it is now, and as it stays until the transaction ends."""
    jobs.lock(session, Cohort, cohort(session, user, cohort_id).id)
    return cohort(session, user, cohort_id)


def changeable_cohort(session: Session, user: User, cohort_id: str) -> Cohort:
    """Locked, for a change."""
    if (cohort := locked_cohort(session, user, cohort_id)).owner_id != user.id:
        raise Forbidden(f"Only the cohort's owner, {cohort.owner_name}, can do this.")
    return cohort


def run(session: Session, user: User, run_id: str) -> Run:
    query = runs_of(user).where(Run.id == run_id).execution_options(populate_existing=True)
    if not _ID.fullmatch(run_id) or (run := session.scalar(query)) is None:
        raise NotFound("There is no such run.")
    return run


def may_steer(user: User, run: Run) -> bool:
    return user.id in (run.owner_id, run.cohort.owner_id)


def steerable_run(session: Session, user: User, run_id: str) -> Run:
    if not may_steer(user, wanted := run(session, user, run_id)):
        raise Forbidden("Only who started the run, or owns its cohort, can do this.")
    return wanted


def administrator(user: User) -> None:
    if not user.is_admin:
        raise Forbidden("Only an administrator can do this.")
