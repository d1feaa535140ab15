"""One page of a long list."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from sqlalchemy import Select
from sqlalchemy.orm import Session

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    more: bool


@dataclass(frozen=True)
class Window:
    limit: int = 100
    offset: int = 0

    def of(self, session: Session, query: Select[T]) -> Page[T]:
        rows = list(session.scalars(query.limit(self.limit + 1).offset(self.offset)))
        return Page(rows[: self.limit], len(rows) > self.limit)
