"""Passwords: setting one from a link, signing in with it, and changing it."""

import secrets
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from elmscreen_store.database import Database
from elmscreen_store.models import Action, Token, TokenKind, User
from elmscreen_web.services import attempts, audit, members, tokens
from elmscreen_web.services.errors import Forbidden, NotSignedIn
from elmscreen_web.services.mail import send_mail

DEFAULT_NAME = "admin"
_RESET_SECONDS = 3600
_STALE_LINK = "This link has been used, replaced or has expired. Sign in, or ask for a new link."
_hasher = PasswordHasher()


def needs_setup(database: Database) -> bool:
    with database.transaction() as session:
        return not session.scalar(
            select(User.id).where(User.is_admin, User.password_hash.is_not(None)).limit(1)
        )


def issue_setup_token(database: Database) -> str | None:
    """A one-time token that replaces any earlier one; None once an administrator is set up."""
    if not needs_setup(database):
        return None
    with database.transaction() as session:
        session.execute(delete(Token).where(Token.kind == TokenKind.SETUP, Token.user_id.is_(None)))
        return tokens.issue(session, TokenKind.SETUP, None, tokens.SETUP_SECONDS)


def _link(session: Session, token: str) -> Token:
    if (
        link := session.scalar(select(Token).where(tokens.matches(token, TokenKind.SETUP)))
    ) is None:
        raise Forbidden(_STALE_LINK)
    return link


def name_of_link(database: Database, token: str) -> tuple[str, bool]:
    """Whose password the link sets, and whether that is the first administrator."""
    with database.transaction() as session:
        if (user_id := _link(session, token).user_id) is not None:
            return session.get_one(User, user_id).name, False
        first = members.first_administrator(session)
        return first.name if first else DEFAULT_NAME, True


def set_up(database: Database, token: str, name: str | None, password: str) -> str:
    """Spend the link on a password. Returns a session token."""
    # Strangers must not make the server hash.
    link_name, is_first = name_of_link(database, token)
    password_hash = _hasher.hash(password)
    with database.transaction() as session:
        spent = delete(Token).where(tokens.matches(token, TokenKind.SETUP))
        if not session.connection().execute(spent).rowcount:
            raise Forbidden(_STALE_LINK)
        user = members.named(session, link_name) or members.add(session, link_name, is_admin=True)
        if is_first and name:
            members.rename(session, user, name)
        if user.has_password:  # Whoever knew the old one may have made tokens.
            tokens.revoke_all(session, user, TokenKind.API)
        return _set_password(session, user, password_hash)


def _set_password(session: Session, user: User, password_hash: str) -> str:
    user.password_hash = password_hash
    tokens.revoke_all(session, user, TokenKind.SESSION, TokenKind.SETUP)
    attempts.lift(session, user.name)
    if user.is_admin:
        session.execute(delete(Token).where(Token.user_id.is_(None)))
    audit.record(session, user, Action.ACCOUNT, None, "set a password")
    return tokens.issue(session, TokenKind.SESSION, user, tokens.SESSION_SECONDS)


@cache
def _nobodys_hash() -> str:
    return _hasher.hash(secrets.token_urlsafe())


def _verified(database: Database, name: str, password: str, address: str) -> User | None:
    """One guesser is stopped long before the name's owner, elsewhere, is shut out."""
    name = name.strip().casefold()
    counted = attempts.count(
        database, name, {f"{address} {name}": 5, f"{address}": 20, f" {name}": 50}
    )
    with database.transaction() as session:
        user = members.named(session, name)
    try:  # An unknown name takes as long as a wrong password.
        _hasher.verify(
            (user.password_hash if user else None) or _nobodys_hash(),
            password.encode(errors="replace"),
        )
    except VerificationError:
        return None
    attempts.forgive(database, counted)
    return None if user is None or user.disabled else user


def sign_in(database: Database, name: str, password: str, address: str) -> str:
    if (user := _verified(database, name, password, address)) is None:
        raise NotSignedIn("The name or the password is wrong.")
    with database.transaction() as session:
        session.execute(delete(Token).where(~tokens.ALIVE))
        return tokens.issue(session, TokenKind.SESSION, user, tokens.SESSION_SECONDS)


def sign_out(database: Database, token: str) -> None:
    with database.transaction() as session:
        session.execute(delete(Token).where(tokens.matches(token, TokenKind.SESSION)))


def confirm(database: Database, user: User, password: str, address: str) -> None:
    if _verified(database, user.name, password, address) is None:
        raise Forbidden("The current password is wrong.")


def change_password(
    database: Database, user: User, password: str, caller_digest: str, *, keep_tokens: bool
) -> str:
    """Ends the user's sessions, and returns a new one. The caller's own API token always stays."""
    password_hash = _hasher.hash(password)
    with database.transaction() as session:
        if not keep_tokens:
            tokens.revoke_all(session, user, TokenKind.API, spared_digest=caller_digest)
        return _set_password(session, session.get_one(User, user.id), password_hash)


def change_email(database: Database, user: User, email: str | None) -> User:
    with database.transaction() as session:
        (stored := session.get_one(User, user.id)).email = email
        tokens.revoke_all(session, user, TokenKind.SETUP)  # They went to the former address.
        audit.record(session, user, Action.ACCOUNT, None, "changed their e-mail address")
    return stored


def mail_reset_link(database: Database, name: str) -> None:
    """Silent whatever the outcome, so that it tells nobody which names exist."""
    with database.transaction() as session:
        user = members.named(session, name)
        if not (database.settings.smtp_url and user and user.email and not user.disabled):
            return
        token = tokens.issue(session, TokenKind.SETUP, user, _RESET_SECONDS)
    link = database.settings.link(f"/setup/{token}")
    text = f"Open this within an hour to choose a new password, or ignore this message:\n\n{link}"
    send_mail(database.settings, user.email, "Your ELMscreen password", text)


def create_api_token(database: Database, name: str | None) -> str:
    """For the named user or the first administrator, who is created if there is no user yet."""
    with database.transaction() as session:
        user = members.first_administrator(session)
        if user is None:
            user = members.add(session, name or DEFAULT_NAME, is_admin=True)
        elif name:
            user = members.required(session, name)
    return tokens.create(database, user, "Made by the command")
