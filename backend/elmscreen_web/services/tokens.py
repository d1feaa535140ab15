"""Sessions, API tokens and one-time links. Only a token's hash is stored."""

import hashlib
import secrets

from sqlalchemy import ColumnElement, and_, delete, func, or_, select
from sqlalchemy.orm import Session

from elmscreen_store.clock import Now
from elmscreen_store.database import Database
from elmscreen_store.models import Action, Token, TokenKind, User
from elmscreen_web.services import audit
from elmscreen_web.services.errors import NotFound, WrongState

DAY = 24 * 3600
SETUP_SECONDS = 7 * DAY
SESSION_SECONDS = 14 * DAY
MOST_API_TOKENS = 100

ALIVE = or_(Token.expires_at.is_(None), Token.expires_at > Now())


def digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def matches(token: str, kind: TokenKind) -> ColumnElement[bool]:
    return and_(Token.digest == digest(token), Token.kind == kind, ALIVE)


def issue(
    session: Session,
    kind: TokenKind,
    user: User | None,
    seconds: float | None,
    name: str | None = None,
) -> str:
    token = f"elm_{secrets.token_urlsafe(32)}"
    expires_at = None if seconds is None else Now() + seconds
    session.flush()
    session.add(
        Token(
            digest=digest(token),
            kind=kind,
            user_id=user and user.id,
            expires_at=expires_at,
            name=name,
        )
    )
    return token


def revoke_all(session: Session, user: User, *kinds: TokenKind, spared_digest: str = "") -> None:
    theirs = delete(Token).where(Token.user_id == user.id, Token.kind.in_(kinds))
    session.execute(theirs.where(Token.digest != spared_digest))


def user_of(database: Database, token: str, kind: TokenKind) -> User | None:
    with database.transaction() as session:
        return session.scalar(select(User).join(Token).where(matches(token, kind), ~User.disabled))


def _of(user: User) -> ColumnElement[bool]:
    return and_(Token.user_id == user.id, Token.kind == TokenKind.API)


def create(database: Database, user: User, name: str) -> str:
    with database.transaction() as session:
        if session.scalars(select(func.count()).where(_of(user))).one() >= MOST_API_TOKENS:
            raise WrongState(f"You have {MOST_API_TOKENS} tokens. Revoke one first.")
        audit.record(session, user, Action.ACCOUNT, None, "made an API token")
        return issue(session, TokenKind.API, user, None, name)


def listed(database: Database, user: User) -> list[Token]:
    with database.transaction() as session:
        return list(session.scalars(select(Token).where(_of(user)).order_by(Token.created_at)))


def revoke(database: Database, user: User, token_id: str) -> None:
    with database.transaction() as session:
        for token in session.scalars(select(Token).where(_of(user))):
            if token.id == token_id:
                session.delete(token)
                audit.record(session, user, Action.ACCOUNT, None, "revoked an API token")
                return
    raise NotFound("There is no such token.")
