"""One shape for every error: JSON under /api, and a page elsewhere."""

from dataclasses import asdict

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException

from elmscreen.problems import InputError, Problem
from elmscreen.reading.limits import LimitError
from elmscreen_web.rendering import render
from elmscreen_web.services.errors import Refusal


def _answer(request: Request, error: Exception) -> Response:
    problems: list[Problem] = []
    headers = None
    if isinstance(error, RequestValidationError):
        where = [".".join(map(str, found["loc"][1:])) or "The request" for found in error.errors()]
        found = [
            Problem(f"{name}: {e['msg']}.") for name, e in zip(where, error.errors(), strict=True)
        ]
        error = InputError(*found[:20])
    if isinstance(error, InputError):
        status, detail, problems = (
            413 if isinstance(error, LimitError) else 422,
            str(error),
            error.problems,
        )
    elif isinstance(error, Refusal):
        status, detail = error.status, str(error)
    elif isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, error.headers
    else:
        status, detail = 503, "The database cannot be reached, or is full. Try again shortly."
    if not request.scope["path"].startswith("/api/"):
        user = getattr(request.state, "user", None)
        return HTMLResponse(render("error.html", detail=detail, user=user), status, headers)
    return JSONResponse(
        {"detail": detail, "problems": list(map(asdict, problems))}, status, headers
    )


def answer_failures(app: FastAPI) -> None:
    for kind in (RequestValidationError, InputError, Refusal, HTTPException, OperationalError):
        app.add_exception_handler(kind, _answer)
