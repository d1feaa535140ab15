"""Your own account and tokens, and the lab's members."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from elmscreen_web.api.auth import remember
from elmscreen_web.api.shapes import (
    EmailChange,
    HandOver,
    Invitation,
    MemberChange,
    MemberOut,
    NewToken,
    PasswordChange,
    TokenIn,
    TokenOut,
)
from elmscreen_web.dependencies import Address, Db, Me
from elmscreen_web.services import accounts, members, tokens

router = APIRouter(tags=["people"])

MemberId = Annotated[int, Path(ge=1, lt=2**31)]


@router.get("/me")
def get_me(user: Me) -> MemberOut:
    return MemberOut.model_validate(user)


@router.post("/me/email")
def change_email(body: EmailChange, database: Db, user: Me, address: Address) -> MemberOut:
    """Password links go to this address, so changing it takes the password."""
    accounts.confirm(database, user, body.password, address)
    return MemberOut.model_validate(accounts.change_email(database, user, body.email))


@router.post("/me/password", status_code=204)
def change_password(
    body: PasswordChange,
    database: Db,
    user: Me,
    address: Address,
    request: Request,
    response: Response,
) -> None:
    """Signs out your other browsers, and revokes your other API tokens."""
    accounts.confirm(database, user, body.password, address)
    session_token = accounts.change_password(
        database, user, body.new_password, request.state.digest, keep_tokens=body.keep_tokens
    )
    remember(session_token, request, response)


@router.get("/tokens")
def list_tokens(database: Db, user: Me) -> list[TokenOut]:
    return [TokenOut.model_validate(token) for token in tokens.listed(database, user)]


@router.post("/tokens", status_code=201)
def create_token(body: TokenIn, database: Db, user: Me) -> NewToken:
    """The token is shown this once."""
    return NewToken(token=tokens.create(database, user, body.name))


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(token_id: str, database: Db, user: Me) -> None:
    tokens.revoke(database, user, token_id)


@router.get("/members")
def list_members(database: Db, user: Me) -> list[MemberOut]:
    """Only administrators see the e-mail addresses."""
    hidden = {} if user.is_admin else {"email": None}
    return [
        MemberOut.model_validate(member).model_copy(update=hidden)
        for member in members.everyone(database)
    ]


@router.post("/members", status_code=201)
def invite_member(body: Invitation, database: Db, user: Me) -> members.Link:
    """For administrators. Pass the link on: it works once, within seven days."""
    return members.invite(database, user, **body.model_dump())


@router.patch("/members/{member_id}")
def change_member(member_id: MemberId, body: MemberChange, database: Db, user: Me) -> MemberOut:
    """For administrators."""
    flags = body.model_dump(exclude_none=True)
    return MemberOut.model_validate(members.change(database, user, member_id, **flags))


@router.post("/members/{member_id}/reset", status_code=201)
def reset_password(member_id: MemberId, database: Db, user: Me) -> members.Link:
    """For administrators. A link with which the member chooses a new password."""
    return members.reset(database, user, member_id)


@router.post("/members/{member_id}/hand-over")
def hand_over(member_id: MemberId, body: HandOver, database: Db, user: Me) -> members.Holdings:
    """For administrators. Give a disabled member's cohorts and runs to another member."""
    return members.hand_over(database, user, member_id, body.to)
