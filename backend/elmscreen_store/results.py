"""A run's units' results while it runs, and its result once it has ended."""

import json
import zlib
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import cast

import numpy as np
from pydantic_core import from_json
from sqlalchemy import insert, literal, select
from sqlalchemy.orm import Session

from elmscreen.arrays import Arrays, unpack
from elmscreen.data.tables import Table
from elmscreen.evaluation.summary import Summary
from elmscreen.running.result import Result
from elmscreen_store.database import Database
from elmscreen_store.jobs import clear_result, end_run
from elmscreen_store.models import Mask, ResultTable, Run, RunStatus, Unit, UnitKind, UnitStatus

_FINISHED = (Unit.kind == UnitKind.COMPUTE, Unit.status == UnitStatus.DONE)


class _OnFirstUse[Source, Value](Mapping[str, Value]):
    """Has the keys of ``_sources``, and loads each value once, when it is first used."""

    def __init__(self) -> None:
        self._loaded: dict[str, Value] = {}

    @property
    @abstractmethod
    def _sources(self) -> Mapping[str, Source]: ...

    @abstractmethod
    def _load(self, source: Source) -> Value: ...

    def __getitem__(self, key: str) -> Value:
        if key not in self._loaded:
            self._loaded[key] = self._load(self._sources[key])
        return self._loaded[key]

    def __contains__(self, key: object) -> bool:
        return key in self._sources

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)


class UnitResults(_OnFirstUse[int, Arrays]):
    """The finished units of a run."""

    def __init__(self, database: Database, run_id: str) -> None:
        super().__init__()
        self._database, self._run_id = database, run_id

    @cached_property
    def _sources(self) -> dict[str, int]:
        query = select(Unit.key, Unit.id).where(Unit.run_id == self._run_id, *_FINISHED)
        with self._database.transaction() as session:
            return {row.key: row.id for row in session.execute(query)}

    def _load(self, source: int) -> Arrays:
        with self._database.transaction() as session:
            return unpack(session.get_one(Unit, source).result or b"")


def reuse_units(session: Session, run: Run, source: Run) -> None:
    """Copy those finished units of ``source`` that ``run`` would only repeat. They cost nothing."""
    done = select(Unit.id, Unit.key).where(
        Unit.run_id == source.id, Unit.version == run.version, *_FINISHED
    )
    ids = [id_ for id_, key in session.execute(done) if run.spec.can_reuse(key, source.spec)]
    for start in range(0, len(ids), 5000):
        same = select(
            literal(run.id), literal(run.owner_id), Unit.kind, Unit.key, Unit.status, Unit.result
        )
        same = same.where(Unit.id.in_(ids[start : start + 5000]))
        session.execute(
            insert(Unit).from_select(
                ["run_id", "owner_id", "kind", "key", "status", "result"], same
            )
        )


def store_result(session: Session, run: Run, result: Result) -> None:
    """It replaces a result that was not complete. A complete one ends the run."""
    clear_result(session, run)
    session.add_all(
        ResultTable(run_id=run.id, name=name, columns=zlib.compress(json.dumps(table).encode()))
        for name, table in result.tables.items()
    )
    session.add_all(
        Mask(run_id=run.id, round=number, bits=np.packbits(mask).tobytes())
        for number, mask in enumerate(() if result.masks is None else result.masks, 1)
    )
    run.summary, run.model = result.summary, result.model
    if result.summary["complete"]:
        end_run(session, run.id, RunStatus.SUCCEEDED)


class _StoredTables(_OnFirstUse[bytes, Table]):
    def __init__(self, stored: dict[str, bytes]) -> None:
        super().__init__()
        self._stored = stored

    @property
    def _sources(self) -> dict[str, bytes]:
        return self._stored

    def _load(self, source: bytes) -> Table:
        table: Table = from_json(zlib.decompress(source))
        return table


def load_result(session: Session, run: Run, *, with_masks: bool) -> Result:
    """``with_masks`` also loads the model. Unpacked, masks are the largest part by far."""
    rows = session.scalars(select(ResultTable).where(ResultTable.run_id == run.id))
    tables = _StoredTables({row.name: row.columns for row in rows})
    summary = cast(Summary, run.summary)
    rounds = select(Mask.bits).where(Mask.run_id == run.id).order_by(Mask.round)
    if not (with_masks and (bits := session.scalars(rounds).all())):
        return Result(summary, tables, model=run.model if with_masks else None)
    packed = np.frombuffer(b"".join(bits), np.uint8).reshape(len(bits), -1)
    masks = np.unpackbits(packed, axis=1, count=summary["n_features"]).view(bool)
    return Result(summary, tables, masks, run.model)
