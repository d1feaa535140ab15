"""Users, passwords and tokens. Only a token's hash is stored."""

import hashlib
import secrets
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import ColumnElement, and_, delete, or_, select
from sqlalchemy.orm import Session

from elmscreen.problems import InputError, Problem
from elmscreen_store.clock import Now
from elmscreen_store.database import Database
from elmscreen_store.models import Token, TokenKind, User
from elmscreen_web.services.errors import Forbidden, NotSignedIn

SESSION_SECONDS = 14 * 24 * 3600
DEFAULT_NAME = "admin"
_hasher = PasswordHasher()


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _is(token: str, kind: TokenKind) -> ColumnElement[bool]:
    alive = or_(Token.expires_at.is_(None), Token.expires_at > Now())
    return and_(Token.digest == _digest(token), Token.kind == kind, alive)


def _issue(session: Session, kind: TokenKind, user: User | None) -> str:
    token = f"elm_{secrets.token_urlsafe(32)}"
    expires_at = Now() + SESSION_SECONDS if kind == TokenKind.SESSION else None
    session.flush()
    session.add(
        Token(digest=_digest(token), kind=kind, user_id=user and user.id, expires_at=expires_at)
    )
    return token


def _administrator(session: Session) -> User | None:
    return session.scalar(select(User).where(User.is_admin).order_by(User.id).limit(1))


def _named(session: Session, name: str) -> User | None:
    return session.scalar(select(User).where(User.name == name.strip().casefold()))


def _new_administrator(session: Session, name: str) -> User:
    session.add(user := User(name=name.strip().casefold(), is_admin=True))
    return user


def needs_setup(database: Database) -> bool:
    with database.transaction() as session:
        administrator = _administrator(session)
        return administrator is None or administrator.password_hash is None


def issue_setup_token(database: Database) -> str | None:
    """A one-time token that replaces any earlier one; None once the administrator is set up."""
    if not needs_setup(database):
        return None
    with database.transaction() as session:
        session.execute(delete(Token).where(Token.kind == TokenKind.SETUP))
        return _issue(session, TokenKind.SETUP, None)


_STALE_LINK = "This link has been used or replaced. Sign in, or take the server's latest link."


def name_to_set_up(database: Database, token: str) -> str:
    with database.transaction() as session:
        if session.scalar(select(Token).where(_is(token, TokenKind.SETUP))) is None:
            raise Forbidden(_STALE_LINK)
        administrator = _administrator(session)
        return administrator.name if administrator else DEFAULT_NAME


def set_up(database: Database, token: str, name: str, password: str) -> str:
    """Spend the token on the administrator's name and password. Returns a session token."""
    name_to_set_up(database, token)  # Strangers must not be able to make the server hash.
    password_hash = _hasher.hash(password)
    with database.transaction() as session:
        if (
            not session.connection()
            .execute(delete(Token).where(_is(token, TokenKind.SETUP)))
            .rowcount
        ):
            raise Forbidden(_STALE_LINK)
        user = _administrator(session) or _new_administrator(session, name)
        user.name, user.password_hash = name.strip().casefold(), password_hash
        return _issue(session, TokenKind.SESSION, user)


@cache
def _nobodys_hash() -> str:
    return _hasher.hash(secrets.token_urlsafe())


def sign_in(database: Database, name: str, password: str) -> str:
    with database.transaction() as session:
        user = _named(session, name)
        try:  # An unknown name takes as long as a wrong password.
            _hasher.verify((user.password_hash if user else None) or _nobodys_hash(), password)
        except VerificationError:
            raise NotSignedIn("The name or the password is wrong.") from None
        session.execute(delete(Token).where(Token.expires_at < Now()))
        return _issue(session, TokenKind.SESSION, user)


def sign_out(database: Database, token: str) -> None:
    with database.transaction() as session:
        session.execute(delete(Token).where(_is(token, TokenKind.SESSION)))


def user_of(database: Database, token: str, kind: TokenKind) -> User | None:
    with database.transaction() as session:
        return session.scalar(select(User).join(Token).where(_is(token, kind)))


def create_api_token(database: Database, name: str | None) -> str:
    """For the named user or the first administrator, who is created if there is no user yet."""
    with database.transaction() as session:
        user = _administrator(session)
        if user is None:
            user = _new_administrator(session, name or DEFAULT_NAME)
        elif name and (user := _named(session, name)) is None:
            raise InputError(
                Problem(f"There is no user {name}.", "Check the name, or leave it out.")
            )
        return _issue(session, TokenKind.API, user)
