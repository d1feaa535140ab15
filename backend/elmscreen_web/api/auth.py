"""Signing in and out. These are the only open routes under /api."""

from fastapi import APIRouter, Request, Response

from elmscreen_web.api.shapes import Setup, SignIn
from elmscreen_web.dependencies import Db
from elmscreen_web.gate import SESSION_COOKIE
from elmscreen_web.services import accounts

router = APIRouter(prefix="/auth", tags=["auth"])


def _remember(token: str, request: Request, response: Response) -> None:
    secure = request.url.scheme == "https"
    response.set_cookie(
        SESSION_COOKIE, token, accounts.SESSION_SECONDS, secure=secure, httponly=True
    )


@router.post("/setup", status_code=204)
def set_up(body: Setup, database: Db, request: Request, response: Response) -> None:
    """Set the administrator's name and password, with the token of the one-time link."""
    _remember(accounts.set_up(database, body.token, body.name, body.password), request, response)


@router.post("/sign-in", status_code=204)
def sign_in(body: SignIn, database: Db, request: Request, response: Response) -> None:
    _remember(accounts.sign_in(database, body.name, body.password), request, response)


@router.post("/sign-out", status_code=204)
def sign_out(database: Db, request: Request, response: Response) -> None:
    if token := request.cookies.get(SESSION_COOKIE):
        accounts.sign_out(database, token)
        response.delete_cookie(SESSION_COOKIE)
