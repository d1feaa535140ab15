"""One shape for every error: JSON under /api, and a page elsewhere."""

import json
from collections.abc import Mapping
from dataclasses import asdict

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException

from elmscreen.problems import InputError, Problem
from elmscreen.reading.limits import LimitError
from elmscreen.reporting.rendering import render
from elmscreen_web.services.attempts import WINDOW_SECONDS
from elmscreen_web.services.errors import Refusal

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": str(WINDOW_SECONDS)}}


def is_for_programs(request: Request) -> bool:
    return bool(request.scope["path"].startswith(("/api/", "/metrics", "/readyz")))


def error_response(request: Request, error: Exception) -> Response:
    problems: list[Problem] = []
    headers: Mapping[str, str] | None = None
    if isinstance(error, RequestValidationError):
        where = [".".join(map(str, e["loc"][1:])) or "The request" for e in error.errors()]
        invalid = [
            Problem(f"{name}: {e['msg']}.") for name, e in zip(where, error.errors(), strict=True)
        ]
        error = InputError(*invalid[:20])
    if isinstance(error, Refusal):
        status, detail, headers = error.status, str(error), _HEADERS.get(error.status)
    elif isinstance(error, InputError):
        status, detail, problems = (
            413 if isinstance(error, LimitError) else 422,
            str(error),
            error.problems,
        )
    elif isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, error.headers
    elif not isinstance(error, OperationalError):
        status, detail = 500, "ELMscreen met an internal error. The server's log tells where."
    else:
        status, detail = 503, "The database cannot be reached, or is full. Try again shortly."
    if not is_for_programs(request):
        user = getattr(request.state, "user", None)
        return HTMLResponse(render("error.html", detail=detail, user=user), status, headers)
    # As ASCII, since a message may quote text that is not valid Unicode.
    body = json.dumps({"detail": detail, "problems": list(map(asdict, problems))})
    return Response(body, status, headers, "application/json")


def answer_failures(app: FastAPI) -> None:
    for kind in (RequestValidationError, InputError, HTTPException, OperationalError, Exception):
        app.add_exception_handler(kind, error_response)
