"""Files and arrays of any size, kept in the database so that a worker needs no shared disk."""

import hashlib
import io
import tempfile
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple, cast

from sqlalchemy import insert, literal, select
from sqlalchemy.orm import Session

from elmscreen_store.database import Database
from elmscreen_store.models import Blob, Chunk

_CHUNK_BYTES = 4 * 2**20
_IN_MEMORY_BYTES = 64 * 2**20


class NewBlob(NamedTuple):
    role: str
    name: str
    file: IO[bytes]

    @property
    def size(self) -> int:
        return self.file.seek(0, io.SEEK_END)

    @property
    def sha256(self) -> str:
        self.file.seek(0)
        return hashlib.file_digest(cast(io.BufferedIOBase, self.file), "sha256").hexdigest()


def put(session: Session, cohort_id: str, new: Sequence[NewBlob], upload: int = 0) -> list[int]:
    """Returns the blobs' ids."""
    blobs = [
        Blob(
            cohort_id=cohort_id,
            role=blob.role,
            name=blob.name,
            size=blob.size,
            sha256=blob.sha256,
            upload=upload,
        )
        for blob in new
    ]
    session.add_all(blobs)
    session.flush()
    batch = []
    n_bytes = 0
    for blob, (_, _, file) in zip(blobs, new, strict=True):
        file.seek(0)
        for position in range(-(-blob.size // _CHUNK_BYTES)):
            data = file.read(_CHUNK_BYTES)
            batch.append({"blob_id": blob.id, "position": position, "data": data})
            if (n_bytes := n_bytes + len(data)) >= _CHUNK_BYTES:
                session.execute(insert(Chunk), batch)
                batch = []
                n_bytes = 0
    if batch:
        session.execute(insert(Chunk), batch)
    return [blob.id for blob in blobs]


def copy(session: Session, blob_id: int, cohort_id: str, role: str) -> None:
    original = session.get_one(Blob, blob_id)
    session.add(
        twin := Blob(cohort_id=cohort_id, role=role, name=original.name, size=original.size)
    )
    session.flush()
    chunks = select(literal(twin.id), Chunk.position, Chunk.data).where(Chunk.blob_id == blob_id)
    session.execute(insert(Chunk).from_select(["blob_id", "position", "data"], chunks))


def _chunks(session: Session, blob: Blob) -> Iterator[bytes]:
    for position in range(-(-blob.size // _CHUNK_BYTES)):
        query = select(Chunk.data).where(Chunk.blob_id == blob.id, Chunk.position == position)
        yield session.scalars(query).one()


def read(session: Session, blob_id: int) -> bytes:
    return b"".join(_chunks(session, session.get_one(Blob, blob_id)))


def open_blob(database: Database, blob: Blob) -> IO[bytes]:
    """A copy that can seek, on disk if it is large."""
    file = io.BytesIO() if blob.size <= _IN_MEMORY_BYTES else tempfile.TemporaryFile()  # noqa: SIM115
    with database.transaction() as session:
        file.writelines(_chunks(session, blob))
    file.seek(0)
    return file
