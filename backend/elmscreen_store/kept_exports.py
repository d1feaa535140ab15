"""Files that take long to make from a result. They are kept, and read back a piece at a time."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from elmscreen_store.database import Database
from elmscreen_store.models import ExportPiece

_PIECE_BYTES = 2**19


@dataclass(frozen=True)
class Content:
    size: int
    pieces: Iterable[bytes]

    @classmethod
    def of(cls, data: bytes) -> Content:
        starts = range(0, len(data) or 1, _PIECE_BYTES)
        return cls(len(data), (data[start : start + _PIECE_BYTES] for start in starts))


def keep(session: Session, run_id: str, name: str, stamp: str, data: bytes) -> None:
    earlier = delete(ExportPiece).where(ExportPiece.run_id == run_id, ExportPiece.name == name)
    session.connection().execute(earlier)
    for position, piece in enumerate(Content.of(data).pieces):
        row = {"run_id": run_id, "name": name, "position": position, "stamp": stamp, "data": piece}
        session.execute(insert(ExportPiece), row)


def find(database: Database, run_id: str, name: str, stamp: str) -> Content | None:
    """No connection is held between pieces, so a slow download keeps none from others."""
    which = (ExportPiece.run_id == run_id, ExportPiece.name == name, ExportPiece.stamp == stamp)

    def piece(position: int) -> bytes:
        query = select(ExportPiece.data).where(*which, ExportPiece.position == position)
        with database.transaction() as session:
            return session.scalars(query).one()

    totals = select(func.count(), func.sum(func.length(ExportPiece.data))).where(*which)
    with database.transaction() as session:
        n_pieces, size = session.execute(totals).one()
    return Content(size, map(piece, range(n_pieces))) if n_pieces else None
