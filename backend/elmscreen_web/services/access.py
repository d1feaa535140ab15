"""The one place that decides which cohorts and runs a user may reach."""

import re

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session, contains_eager

from elmscreen_store.models import Cohort, Run, User
from elmscreen_web.services.errors import NotFound

_ID = re.compile(r"[0-9a-f]{16}")


def _may_see(user: User) -> ColumnElement[bool]:
    return Cohort.owner_id == user.id


def cohorts_of(user: User) -> Select[Cohort]:
    return select(Cohort).where(_may_see(user))


def runs_of(user: User) -> Select[Run]:
    return select(Run).join(Run.cohort).options(contains_eager(Run.cohort)).where(_may_see(user))


def cohort(session: Session, user: User, cohort_id: str) -> Cohort:
    query = cohorts_of(user).where(Cohort.id == cohort_id).execution_options(populate_existing=True)
    if not _ID.fullmatch(cohort_id) or (found := session.scalar(query)) is None:
        raise NotFound("There is no such cohort.")
    return found


def run(session: Session, user: User, run_id: str) -> Run:
    query = runs_of(user).where(Run.id == run_id).execution_options(populate_existing=True)
    if not _ID.fullmatch(run_id) or (found := session.scalar(query)) is None:
        raise NotFound("There is no such run.")
    return found
