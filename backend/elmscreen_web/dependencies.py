"""What routes receive."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel

from elmscreen_store.database import Database
from elmscreen_store.models import User
from elmscreen_web.services.downloads import Downloads
from elmscreen_web.services.paging import Page, Window


async def _database(request: Request) -> Database:
    database: Database = request.app.state.database
    return database


async def _downloads(request: Request) -> Downloads:
    downloads: Downloads = request.app.state.downloads
    return downloads


async def _user(request: Request) -> User:
    user: User = request.state.user  # Set by the gate.
    return user


async def _window(
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Window:
    return Window(limit, offset)


@dataclass
class Paging:
    """Where more follows, the Link header names the next page."""

    window: Window
    request: Request
    response: Response

    def answer[Shape: BaseModel](self, shape: type[Shape], page: Page[Any]) -> list[Shape]:
        if page.more:
            after = self.request.url.include_query_params(
                offset=self.window.offset + self.window.limit
            )
            self.response.headers["Link"] = f'<{after.path}?{after.query}>; rel="next"'
        return [shape.model_validate(item) for item in page.items]


async def _paging(
    window: Annotated[Window, Depends(_window)], request: Request, response: Response
) -> Paging:
    return Paging(window, request, response)


async def _address(request: Request) -> str:
    return request.client.host if request.client else "unknown"


Db = Annotated[Database, Depends(_database)]
Results = Annotated[Downloads, Depends(_downloads)]
Me = Annotated[User, Depends(_user)]
Paged = Annotated[Paging, Depends(_paging)]
Address = Annotated[str, Depends(_address)]
PageNumber = Annotated[int, Query(ge=1, le=10**6)]
RunIds = Annotated[list[str], Query(alias="run", min_length=2, max_length=8)]
