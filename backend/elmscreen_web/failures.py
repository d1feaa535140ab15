"""One shape for every error: JSON under /api, and a page elsewhere."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from pydantic_core import ErrorDetails
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException

from elmscreen.problems import InputError, Problem
from elmscreen.reading.limits import LimitError
from elmscreen.reporting.rendering import render
from elmscreen_store.disk import is_lack_of_room
from elmscreen_web.services.attempts import WINDOW_SECONDS
from elmscreen_web.services.errors import Internal, NotFound, Refusal, Unavailable

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": str(WINDOW_SECONDS)}}
_NO_PAGE = "There is nothing at this address."
_HTTP_DETAILS = {
    404: _NO_PAGE,
    405: "That cannot be done at this address.",
    413: "That is more than the server takes at once.",
}
_ADVICE = {"string_pattern_mismatch": "Check its spelling, and leave out special characters."}


def is_for_programs(request: Request) -> bool:
    return bool(request.scope["path"].startswith(("/api/", "/metrics", "/readyz")))


def _in_plain_words(error: ErrorDetails, *, for_people: bool) -> Problem:
    """pydantic's messages speak of strings, patterns and parsing."""
    field = ".".join(map(str, error["loc"][1:])) or "request"
    name = field.replace("_", " ") if for_people else field
    if error["type"] == "missing":
        return Problem(f"The {name} is missing.")
    advice = re.sub(r"^(String|Input|List)", "It", error["msg"]).partition(", unable to parse")[0]
    return Problem(f"The {name} is not valid.", _ADVICE.get(error["type"], f"{advice}."))


def _as_input_error(request: Request, error: Exception) -> InputError:
    if isinstance(error, RequestValidationError):
        if not is_for_programs(request):
            return NotFound(_NO_PAGE)
        for_people = "x-requested-with" in request.headers
        return InputError(*(_in_plain_words(e, for_people=for_people) for e in error.errors()[:20]))
    if isinstance(error, InputError):
        return error
    cause = getattr(error, "orig", error)
    if is_lack_of_room(cause):
        return Unavailable(
            "The server's disk is full, so nothing was changed. Tell the administrator."
        )
    if isinstance(error, OperationalError):
        return Unavailable("The database cannot be reached. Try again shortly.")
    return Internal("ELMscreen met an internal error. The administrator's log tells where.")


def error_response(request: Request, error: Exception) -> Response:
    problems: list[Problem] = []
    headers: Mapping[str, str] | None = None
    if isinstance(error, HTTPException):
        status = error.status_code
        detail = _HTTP_DETAILS.get(status, error.detail)
        headers = error.headers
    else:
        error = _as_input_error(request, error)
        detail = str(error)
        if isinstance(error, Refusal):
            status = error.status
            headers = _HEADERS.get(status)
        else:
            status = 413 if isinstance(error, LimitError) else 422
            problems = error.problems
    if not is_for_programs(request):
        user = getattr(request.state, "user", None)
        return HTMLResponse(render("error.html", detail=detail, user=user), status, headers)
    # As ASCII, since a message may quote text that is not valid Unicode.
    body = json.dumps({"detail": detail, "problems": list(map(asdict, problems))})
    return Response(body, status, headers, "application/json")


def answer_failures(app: FastAPI) -> None:
    for kind in (RequestValidationError, InputError, HTTPException, OperationalError, Exception):
        app.add_exception_handler(kind, error_response)
