"""Signing in and out, invitations and resets. These are the only open routes under /api."""

from fastapi import APIRouter, BackgroundTasks, Request, Response

from elmscreen_web.api.shapes import Reset, Setup, SignIn
from elmscreen_web.dependencies import Address, Db
from elmscreen_web.gate import SESSION_COOKIE
from elmscreen_web.services import accounts, attempts, tokens

router = APIRouter(prefix="/auth", tags=["auth"])


def remember(token: str, request: Request, response: Response) -> None:
    public = request.app.state.database.settings.public_url or ""
    secure = request.url.scheme == "https" or public.startswith("https")
    response.set_cookie(SESSION_COOKIE, token, tokens.SESSION_SECONDS, secure=secure, httponly=True)


@router.post("/setup", status_code=204)
def set_up(body: Setup, database: Db, request: Request, response: Response) -> None:
    """Set a password with the token of a one-time link, such as an invitation or a reset."""
    remember(accounts.set_up(database, body.token, body.name, body.password), request, response)


@router.post("/sign-in", status_code=204)
def sign_in(
    body: SignIn, database: Db, address: Address, request: Request, response: Response
) -> None:
    remember(accounts.sign_in(database, body.name, body.password, address), request, response)


@router.post("/reset", status_code=204)
def ask_for_reset(body: Reset, database: Db, address: Address, later: BackgroundTasks) -> None:
    """E-mail a password link, if the server sends e-mail and the member has an address."""
    name = body.name.casefold()
    attempts.count(database, name, {f"reset by {address}": 10, f"reset of {name}": 3})
    later.add_task(accounts.mail_reset_link, database, body.name)


@router.post("/sign-out", status_code=204)
def sign_out(database: Db, request: Request, response: Response) -> None:
    if token := request.cookies.get(SESSION_COOKIE):
        accounts.sign_out(database, token)
        response.delete_cookie(SESSION_COOKIE)
