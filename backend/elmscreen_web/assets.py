"""Static files, among them plotly.js from the installed plotly package."""

import gzip
from functools import cache
from importlib.metadata import version

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from elmscreen.reporting.rendering import plotly_js

router = APIRouter(include_in_schema=False)

# Browsers keep the files, but ask each time whether they have changed.
_REVALIDATE = {"Cache-Control": "no-cache"}


class Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_REVALIDATE)
        return response


@cache
def _compressed_plotly() -> bytes:
    return gzip.compress(plotly_js().read_bytes(), 5)


@router.get("/static/plotly.min.js")
def plotly(request: Request) -> Response:
    headers = _REVALIDATE | {"ETag": f'W/"{version("plotly")}"', "Vary": "Accept-Encoding"}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return FileResponse(plotly_js(), headers=headers)
    headers["Content-Encoding"] = "gzip"
    return Response(_compressed_plotly(), media_type="text/javascript", headers=headers)
