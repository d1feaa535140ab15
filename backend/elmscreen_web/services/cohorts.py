"""Uploading, reading, joining and deleting cohorts."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from elmscreen.problems import InputError, Problem, counted
from elmscreen.reading import limits
from elmscreen.reading.options import parse_options
from elmscreen_store import blobs, jobs
from elmscreen_store.blobs import NewBlob
from elmscreen_store.database import Database
from elmscreen_store.models import Action, Blob, Cohort, CohortStatus, Origin, Role, User
from elmscreen_store.wake import wake
from elmscreen_web.services import access, audit
from elmscreen_web.services.errors import NotFound, WrongState
from elmscreen_web.services.paging import Page, Window

EXAMPLE_NAME = "Synthetic example"
_NAME_LENGTH = 200
_UPLOADS = (Role.FILE, Role.LABELS)


def require_ready(cohort: Cohort) -> int:
    """The id of the cohort's data."""
    if cohort.status != CohortStatus.READY or cohort.data_id is None:
        status = cohort.status.replace("_", " ")
        raise WrongState(f'The cohort {cohort.name} is not ready: its status is "{status}".')
    return cohort.data_id


def new(
    session: Session, user: User, name: str, origin: Origin, options: Mapping[str, Any]
) -> Cohort:
    cohort = Cohort(
        owner_id=user.id,
        name=name,
        origin=origin,
        status=CohortStatus.UPLOADING,
        options=parse_options(options).given(),
    )
    session.add(cohort)
    session.flush()
    return cohort


def laid_over(earlier: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """None takes an option back."""
    changed = parse_options(options)
    kept = {name: value for name, value in earlier.items() if name not in options}
    return parse_options(kept | changed.model_dump(exclude_unset=True)).given()


def name_for(holder: Cohort, options: Mapping[str, Any]) -> str:
    """For a cohort that is read from the files of ``holder``: its name, with what differs."""
    news = []
    for name, value in options.items():
        before = holder.options.get(name)
        if name == "where":
            news += [rule for rule in value if rule not in (before or [])]
        elif value != before:
            listed = ", ".join(value) if isinstance(value, list) else value
            news.append(f"{name.replace('_', ' ')} {listed}")
    news += [f"without {name}" for name in holder.options if name not in options]
    return " ".join(f"{holder.name[:100]} ({'; '.join(news) or 'copy'})".split())[:_NAME_LENGTH]


def _store(
    session: Session,
    user: User,
    cohort: Cohort,
    uploads: Sequence[NewBlob],
    number: int | None = None,
) -> None:
    """A file replaces an earlier one of its name, so a request may safely be repeated.

    ``number`` is that of the upload that the files are part of; by default they make a new one.
    """
    stored = (Blob.cohort_id == cohort.id, Blob.role.in_(_UPLOADS))
    if number is None:
        number = 1 + (session.scalar(select(func.max(Blob.upload)).where(*stored)) or 0)
    names = [upload.name for upload in uploads]
    for start in range(0, len(names), 5000):
        session.connection().execute(
            delete(Blob).where(*stored, Blob.name.in_(names[start : start + 5000]))
        )
    totals = select(func.count(), func.sum(Blob.size)).where(*stored)
    n_files, n_bytes = session.execute(totals).one()
    limits.check(n_files + len(uploads), limits.MOST_FILES, "the number of files")
    added = sum(upload.size for upload in uploads)
    limits.check(int(n_bytes or 0) + added, limits.MOST_UPLOAD_BYTES, "the size of the upload")
    blobs.put(session, cohort.id, uploads, number)
    if uploads:
        detail = f"{counted(len(uploads), 'file')}, {counted(added, 'byte')}"
        audit.record(session, user, Action.UPLOAD, cohort.id, detail)
    for upload in uploads:
        if upload.role == Role.LABELS:
            cohort.options = cohort.options | {"labels": upload.name}


def create(
    database: Database,
    user: User,
    name: str,
    options: Mapping[str, Any],
    uploads: Sequence[NewBlob],
    *,
    read: bool = True,
) -> Cohort:
    if read and not uploads:
        raise InputError(Problem("No files were sent.", "Send the data as the field files."))
    with database.transaction() as session:
        name = name or (uploads[0].name.partition("/")[0] if uploads else "Unnamed cohort")
        cohort = new(session, user, name, Origin.UPLOAD, options)
        _store(session, user, cohort, uploads)
        if read:
            jobs.queue_reading(session, cohort)
    wake(database)
    return get(database, user, cohort.id)


def create_example(database: Database, user: User) -> Cohort:
    with database.transaction() as session:
        cohort = new(session, user, EXAMPLE_NAME, Origin.EXAMPLE, {})
        jobs.queue_reading(session, cohort)
    wake(database)
    return get(database, user, cohort.id)


def create_join(
    database: Database, user: User, name: str, cohort_ids: Sequence[str], options: Mapping[str, Any]
) -> Cohort:
    """The new cohort has its own copy of the data, and outlives the ones it was made from."""
    with database.transaction() as session:
        parts = {
            part_id: access.changeable_cohort(session, user, part_id)
            for part_id in sorted(set(cohort_ids))
        }
        if len(parts) < len(cohort_ids):
            raise InputError(Problem("A cohort cannot be joined to itself.", "Choose two cohorts."))
        name = name or " + ".join(parts[part_id].name for part_id in cohort_ids)
        cohort = new(session, user, name, Origin.JOIN, options)
        for part_id in cohort_ids:
            blobs.copy(session, require_ready(parts[part_id]), cohort.id, Role.PART)
        audit.record(session, user, Action.UPLOAD, cohort.id, f"joined {', '.join(cohort_ids)}")
        jobs.queue_reading(session, cohort)
    wake(database)
    return get(database, user, cohort.id)


def _open_for_files(session: Session, user: User, cohort_id: str) -> Cohort:
    cohort = access.changeable_cohort(session, user, cohort_id)
    if cohort.origin != Origin.UPLOAD:
        raise WrongState("This cohort was not uploaded, so it has no files to change.")
    if cohort.upload_id:
        raise WrongState("This cohort is read from another's files. Change them there.")
    jobs.withdraw_reading(session, cohort, CohortStatus.UPLOADING)
    return cohort


def add_files(
    database: Database, user: User, cohort_id: str, uploads: Sequence[NewBlob], number: int | None
) -> Cohort:
    with database.transaction() as session:
        cohort = _open_for_files(session, user, cohort_id)
        _store(session, user, cohort, uploads, number)
    return cohort


def remove_file(database: Database, user: User, cohort_id: str, name: str) -> Cohort:
    with database.transaction() as session:
        cohort = _open_for_files(session, user, cohort_id)
        which = (Blob.cohort_id == cohort.id, Blob.role.in_(_UPLOADS), Blob.name == name)
        if not session.connection().execute(delete(Blob).where(*which)).rowcount:
            raise NotFound("The cohort has no such file.")
        cohort.options = {key: value for key, value in cohort.options.items() if value != name}
        audit.record(session, user, Action.DELETE, cohort.id, "one file")
    return cohort


def files(database: Database, user: User, cohort_id: str) -> list[Blob]:
    with database.transaction() as session:
        which = Blob.cohort_id == access.cohort(session, user, cohort_id).holder_id
        query = select(Blob).where(which, Blob.role.in_(_UPLOADS)).order_by(Blob.name)
        return list(session.scalars(query))


def read_again(
    database: Database, user: User, cohort_id: str, options: Mapping[str, Any]
) -> Cohort:
    """``options`` are laid over the earlier ones, and None takes one back."""
    with database.transaction() as session:
        cohort = access.changeable_cohort(session, user, cohort_id)
        holder, options = (
            session.get_one(Cohort, cohort.holder_id),
            laid_over(cohort.options, options),
        )
        if cohort.name == name_for(holder, cohort.options):  # It would name the old options.
            cohort.name = name_for(holder, options)
        cohort.options = options
        jobs.queue_reading(session, cohort)
    wake(database)
    return cohort


def rename(database: Database, user: User, cohort_id: str, name: str) -> Cohort:
    with database.transaction() as session:
        cohort = access.changeable_cohort(session, user, cohort_id)
        cohort.name = name
    return cohort


def get(database: Database, user: User, cohort_id: str) -> Cohort:
    with database.transaction() as session:
        return access.cohort(session, user, cohort_id)


def review(database: Database, user: User, cohort_id: str) -> dict[str, Any]:
    with database.transaction() as session:
        require_ready(cohort := access.cohort(session, user, cohort_id))
        return cohort.review or {}


def newest(database: Database, user: User, window: Window) -> Page[Cohort]:
    query = access.cohorts_of(user).order_by(Cohort.created_at.desc(), Cohort.id)
    with database.transaction() as session:
        return window.of(session, query)


def _pass_files_on(session: Session, cohort_id: str) -> bool:
    """To the oldest of the cohorts that are read from them. False if there is none."""
    readers = select(Cohort.id).where(Cohort.upload_id == cohort_id)
    if (heir := session.scalar(readers.order_by(Cohort.created_at, Cohort.id))) is None:
        return False
    files = (Blob.cohort_id == cohort_id, Blob.role.in_([*_UPLOADS, Role.PART]))
    session.execute(update(Blob).where(*files).values(cohort_id=heir))
    session.execute(update(Cohort).where(Cohort.id == heir).values(upload_id=None))
    session.execute(update(Cohort).where(Cohort.upload_id == cohort_id).values(upload_id=heir))
    return True


def remove(database: Database, user: User, cohort_id: str) -> None:
    """With its runs and results, and its files unless another cohort is read from them."""
    with database.transaction() as session:
        access.changeable_cohort(session, user, cohort_id)
        stay = "; its files stay with another cohort" * _pass_files_on(session, cohort_id)
        session.execute(delete(Cohort).where(Cohort.id == cohort_id))
        audit.record(session, user, Action.DELETE, cohort_id, f"the cohort and its runs{stay}")
    database.forget_deleted()
