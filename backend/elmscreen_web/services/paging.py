"""One page of a long list."""

from dataclasses import dataclass

from sqlalchemy import Select
from sqlalchemy.orm import Session


@dataclass(frozen=True)
class Page[T]:
    items: list[T]
    more: bool


@dataclass(frozen=True)
class Window:
    limit: int = 100
    offset: int = 0

    def of[T](self, session: Session, query: Select[T]) -> Page[T]:
        rows = list(session.scalars(query.limit(self.limit + 1).offset(self.offset)))
        return Page(rows[: self.limit], len(rows) > self.limit)
