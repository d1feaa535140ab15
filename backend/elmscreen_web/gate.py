"""Every request passes here first, before its body is read. What is not listed as open is shut."""

import re
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from elmscreen_store.database import Database
from elmscreen_store.models import TokenKind
from elmscreen_web.services import accounts

SESSION_COOKIE = "elmscreen_session"
_OPEN = re.compile(r"/(healthz|readyz|openapi\.json|sign-in|setup/[^/]+|static/.+|api/v1/auth/.+)")
_HEADERS = {
    # Plotly sets styles inline, and draws heatmaps as data URLs.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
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

        refusal = None
        if not _OPEN.fullmatch(scope["path"]):
            refusal = await run_in_threadpool(self._admit, Request(scope))
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _admit(self, request: Request) -> Response | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        kind = TokenKind.API
        if scheme.casefold() != "bearer":
            kind, token = TokenKind.SESSION, request.cookies.get(SESSION_COOKIE, "")
        user = accounts.user_of(self._database, token.strip(), kind) if token else None
        path = request.scope["path"]
        if user is None and not path.startswith("/api/"):
            return RedirectResponse(f"/sign-in?next={quote(path)}", 303)
        if user is None:
            detail = "Sign in, or send the header Authorization: Bearer TOKEN."
            return JSONResponse(
                {"detail": detail, "problems": []}, 401, {"WWW-Authenticate": "Bearer"}
            )
        # Another site can make a browser send the cookie, but not a header of its own.
        changes = request.method not in ("GET", "HEAD")
        if kind == TokenKind.SESSION and changes and "x-requested-with" not in request.headers:
            detail = "A change made with the session cookie needs the header X-Requested-With."
            return JSONResponse({"detail": detail, "problems": []}, 403)
        request.state.user = user
        return None
