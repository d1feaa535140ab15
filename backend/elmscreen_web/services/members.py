"""The lab's members. ``by`` is the administrator who acts; None is the server's own command."""

from dataclasses import dataclass

from sqlalchemy import select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from elmscreen.problems import InputError, Problem, listing
from elmscreen_store.database import Database
from elmscreen_store.models import Action, TokenKind, User
from elmscreen_web.services import access, audit, tokens
from elmscreen_web.services.errors import NotFound, WrongState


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
    user.name = name.strip().casefold()
    try:
        session.flush()
    except IntegrityError:
        raise WrongState(f"The name {name} is taken.") from None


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
        said = ", ".join(f"{name} to {str(value).lower()}" for name, value in flags.items())
        _authorise(session, by, f"set {user.name}'s {said}")
        # Two administrators must not remove each other at once.
        session.connection().execute(update(User).where(User.is_admin).values(is_admin=True))
        for name, value in flags.items():
            setattr(user, name, value)
        if user.disabled:
            tokens.revoke_all(session, user, *TokenKind)
        if first_administrator(session) is None:
            raise WrongState("The lab needs at least one administrator.")
    return user
