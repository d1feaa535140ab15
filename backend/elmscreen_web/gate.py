"""Every request passes here first, before its body is read. What is not listed as open is shut."""

import re
from base64 import b64encode
from hashlib import sha256
from urllib.parse import quote

from sqlalchemy.exc import DBAPIError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from elmscreen.reporting.rendering import IMPORT_MAP
from elmscreen_store.database import Database
from elmscreen_store.models import TokenKind
from elmscreen_web.failures import error_response, is_for_programs
from elmscreen_web.services import tokens
from elmscreen_web.services.errors import Forbidden, NotSignedIn, Refusal

SESSION_COOKIE = "elmscreen_session"
_OPEN = re.compile(
    r"/(healthz|readyz|openapi\.json|docs|sign-in|reset|setup/[^/]+|static/.+|api/v1/auth/.+)"
)
_SAFE = ("GET", "HEAD")
_OTHER_SITE = ("cross-site", "same-site")
_IMPORT_MAP = b64encode(sha256(IMPORT_MAP.encode()).digest()).decode()
_HEADERS = {
    # Plotly sets styles inline, and draws heatmaps as data URLs.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    f"script-src 'self' 'sha256-{_IMPORT_MAP}'; "
    "img-src 'self' data: blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Gate:
    def __init__(self, app: ASGIApp, database: Database) -> None:
        self._app, self._database = app, database

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request, refusal = Request(scope), None
        if request.method not in _SAFE and request.headers.get("sec-fetch-site") in _OTHER_SITE:
            refusal = error_response(request, Forbidden("Another site cannot make changes here."))
        elif not _OPEN.fullmatch(scope["path"]):
            try:
                refusal = await run_in_threadpool(self._admit, request)
            except (Refusal, DBAPIError) as error:
                refusal = error_response(request, error)
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _admit(self, request: Request) -> Response | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        kind = TokenKind.API
        if scheme.casefold() != "bearer":
            kind, token = TokenKind.SESSION, request.cookies.get(SESSION_COOKIE, "")
        user = tokens.user_of(self._database, token.strip(), kind) if token else None
        path = f"{request.scope['path']}?{request.url.query}".removesuffix("?")
        if user is None and not is_for_programs(request):
            return RedirectResponse(f"/sign-in?next={quote(path)}", 303)
        if user is None:
            raise NotSignedIn("Sign in, or send the header Authorization: Bearer TOKEN.")
        # Another site can make a browser send the cookie, but not a header of its own.
        changes = request.method not in _SAFE
        if kind == TokenKind.SESSION and changes and "x-requested-with" not in request.headers:
            raise Forbidden(
                "A change made with the session cookie needs the header X-Requested-With."
            )
        request.state.user, request.state.digest = user, tokens.digest(token.strip())
        return None
