"""The lab's members. ``by`` is the administrator who acts; None is the server's own command."""

from dataclasses import dataclass

from sqlalchemy import func, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen_store.database import Database
from elmscreen_store.models import Action, Cohort, Run, TokenKind, User
from elmscreen_web.services import access, audit, tokens
from elmscreen_web.services.errors import NotFound, WrongState

_CHANGES = {
    ("is_admin", True): "made {} an administrator",
    ("is_admin", False): "made {} an ordinary member",
    ("disabled", True): "disabled {}",
    ("disabled", False): "enabled {}",
}


@dataclass(frozen=True)
class Holdings:
    n_cohorts: int
    n_runs: int


@dataclass(frozen=True)
class Link:
    link: str
    name: str
    """The member whose password it sets."""


def first_administrator(session: Session) -> User | None:
    return session.scalar(
        select(User).where(User.is_admin, ~User.disabled).order_by(User.id).limit(1)
    )


def named(session: Session, name: str) -> User | None:
    return session.scalar(select(User).where(User.name == name.strip().casefold()))


def required(session: Session, name: str) -> User:
    if (user := named(session, name)) is None:
        raise InputError(Problem(f"There is no user {listing([name])}.", "Check the name."))
    return user


def rename(session: Session, user: User, name: str) -> None:
    former = user.name
    user.name = name.strip().casefold()
    try:
        session.flush()
    except IntegrityError:
        raise WrongState(f"The name {name} is taken.") from None
    session.execute(update(Run).where(Run.started_by == former).values(started_by=user.name))


def add(session: Session, name: str, *, is_admin: bool, email: str | None = None) -> User:
    session.add(user := User(is_admin=is_admin, email=email))
    rename(session, user, name)
    return user


def everyone(database: Database) -> list[User]:
    with database.transaction() as session:
        return list(session.scalars(select(User).order_by(User.name)))


def _authorise(session: Session, by: User | None, what: str) -> None:
    if by is not None:
        access.administrator(by)
    audit.record(session, by or User(name="(command)"), Action.ACCOUNT, None, what)


def _link(database: Database, session: Session, user: User) -> Link:
    tokens.revoke_all(session, user, TokenKind.SETUP)
    token = tokens.issue(session, TokenKind.SETUP, user, tokens.SETUP_SECONDS)
    return Link(database.settings.link(f"/setup/{token}"), user.name)


def invite(
    database: Database, by: User | None, name: str, email: str | None, is_admin: bool
) -> Link:
    """Returns the link with which the new member chooses a password."""
    with database.transaction() as session:
        _authorise(session, by, f"invited {name}{' as an administrator' * is_admin}")
        return _link(database, session, add(session, name, is_admin=is_admin, email=email))


def _member(session: Session, user_id: int) -> User:
    if (user := session.get(User, user_id)) is None:
        raise NotFound("There is no such member.")
    return user


def reset(database: Database, by: User | None, user_id: int) -> Link:
    """A link that sets a new password. The old one works until it is used."""
    with database.transaction() as session:
        user = _member(session, user_id)
        _authorise(session, by, f"made a password link for {user.name}")
        if user.disabled:
            raise WrongState(f"{user.name} is disabled. Enable them first.")
        return _link(database, session, user)


def change(database: Database, by: User, user_id: int, **flags: bool) -> User:
    """``is_admin`` and ``disabled``. Disabling ends all the member's sessions, tokens and links."""
    with database.transaction() as session:
        user = _member(session, user_id)
        said = ", ".join(_CHANGES[flag].format(user.name) for flag in flags.items())
        _authorise(session, by, said or f"left {user.name} as they were")
        # Two administrators must not remove each other at once.
        session.connection().execute(update(User).where(User.is_admin).values(is_admin=True))
        for name, value in flags.items():
            setattr(user, name, value)
        if user.disabled:
            tokens.revoke_all(session, user, *TokenKind)
        if first_administrator(session) is None:
            raise WrongState("The lab needs at least one administrator.")
    return user


def holdings(database: Database) -> dict[int, Holdings]:
    """What each disabled member still owns, by their id."""
    counts = [
        select(func.count()).where(table.owner_id == User.id).scalar_subquery()
        for table in (Cohort, Run)
    ]
    with database.transaction() as session:
        rows = session.execute(select(User.id, *counts).where(User.disabled))
        return {user_id: Holdings(*numbers) for user_id, *numbers in rows if any(numbers)}


def hand_over(database: Database, by: User, user_id: int, to: str) -> Holdings:
    """Give a disabled member's cohorts to another, with their runs of what that one may see.

    A run of any other cohort stays in the hands of that cohort's owner. Returns what was given.
    """
    access.administrator(by)
    with database.transaction() as session:
        leaver = _member(session, user_id)
        heir = required(session, to)
        if not leaver.disabled:
            raise WrongState(f"{leaver.name} is still a member. Disable them first.")
        if heir.disabled:
            raise WrongState(f"{heir.name} is disabled. Choose another member.")
        theirs = update(Cohort).where(Cohort.owner_id == leaver.id).returning(Cohort.id)
        cohort_ids = session.scalars(theirs.values(owner_id=heir.id)).all()
        visible = select(Cohort.id).where(access.may_see(heir.id))
        runs = update(Run).where(Run.owner_id == leaver.id, Run.cohort_id.in_(visible))
        n_runs = (
            session.connection().execute(runs.values(owner_id=heir.id, request_key=None)).rowcount
        )
        between = f"from {leaver.name} to {heir.name}"
        for cohort_id in cohort_ids:
            audit.record(session, by, Action.SHARE, cohort_id, f"handed over {between}")
        what = f"{counted(len(cohort_ids), 'cohort')} and {counted(n_runs, 'run')}"
        audit.record(session, by, Action.ACCOUNT, None, f"handed over {what} {between}")
    return Holdings(len(cohort_ids), n_runs)
