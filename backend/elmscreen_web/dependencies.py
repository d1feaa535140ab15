"""What routes receive."""

from typing import Annotated

from fastapi import Depends, Query, Request

from elmscreen_store.database import Database
from elmscreen_store.models import User


async def _database(request: Request) -> Database:
    database: Database = request.app.state.database
    return database


async def _user(request: Request) -> User:
    user: User = request.state.user  # Set by the gate.
    return user


Db = Annotated[Database, Depends(_database)]
Me = Annotated[User, Depends(_user)]
Limit = Annotated[int, Query(ge=1, le=500)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
