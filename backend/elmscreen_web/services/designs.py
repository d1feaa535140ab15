"""Trying rules and matching on a cohort, and making further cohorts from its upload."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from elmscreen.data.cohort import Cohort as Roster
from elmscreen.data.tables import table_csv
from elmscreen.reading.options import parse_options
from elmscreen.reporting import design
from elmscreen_store import blobs, jobs
from elmscreen_store.database import Database
from elmscreen_store.models import Action, Blob, Cohort, CohortStatus, Origin, Role, User
from elmscreen_store.wake import wake
from elmscreen_web.services import access, audit, cohorts
from elmscreen_web.services.errors import NotFound, WrongState

_READ_AGAIN = "An earlier version read this cohort. Read it again first."
_NO_FILES = "The synthetic example has no files, and no columns to choose by."


def _roster(database: Database, user: User, cohort_id: str) -> tuple[Cohort, Roster]:
    """For the owner alone: a narrow rule shows what the label table says of one person."""
    with database.transaction() as session:
        cohorts.require_ready(cohort := access.changeable_cohort(session, user, cohort_id))
        which = select(Blob.id).where(Blob.cohort_id == cohort.id, Blob.role == Role.ROSTER)
        if (blob_id := session.scalar(which)) is None:
            raise WrongState(_READ_AGAIN if cohort.origin != Origin.EXAMPLE else _NO_FILES)
        data = blobs.read(session, blob_id)
    return cohort, Roster.from_bytes(data)


def choices(database: Database, user: User, cohort_id: str) -> design.Choices:
    cohort, roster = _roster(database, user, cohort_id)
    return design.choices(roster, parse_options(cohort.options))


def preview(
    database: Database, user: User, cohort_id: str, options: Mapping[str, Any]
) -> design.Preview:
    cohort, roster = _roster(database, user, cohort_id)
    return design.preview(roster, parse_options(cohorts.laid_over(cohort.options, options)))


def table(database: Database, user: User, cohort_id: str, name: str) -> bytes:
    review = cohorts.review(database, user, cohort_id)
    if name not in review:
        raise WrongState(_READ_AGAIN)
    if not review[name]:
        raise NotFound("The cohort has no labels, so it has no such table.")
    return table_csv(review[name])


def derive_in(
    session: Session, user: User, source: Cohort, name: str, options: Mapping[str, Any]
) -> Cohort:
    """The caller has checked that ``user`` may do this, and wakes the workers."""
    if source.origin == Origin.EXAMPLE:
        raise WrongState(_NO_FILES)
    options = cohorts.laid_over(source.options, options)
    name = name or cohorts.name_for(session.get_one(Cohort, source.holder_id), options)
    cohort = cohorts.new(session, user, name, Origin(source.origin), options)
    cohort.upload_id = source.holder_id
    audit.record(session, user, Action.UPLOAD, cohort.id, f"made from the files of {source.id}")
    jobs.queue_reading(session, cohort)
    return cohort


def derive(
    database: Database, user: User, cohort_id: str, name: str, options: Mapping[str, Any]
) -> Cohort:
    with database.transaction() as session:
        source = access.cohort(session, user, cohort_id)
        # The lock keeps the files where they are until the new cohort points to them.
        holder_id = source.holder_id if source.owner_id == user.id else source.id
        if access.changeable_cohort(session, user, holder_id).status == CohortStatus.UPLOADING:
            raise WrongState(
                "The upload is not finished, or its files have changed. Read it first."
            )
        cohort = derive_in(session, user, source, name, options)
    wake(database)
    return cohorts.get(database, user, cohort.id)
