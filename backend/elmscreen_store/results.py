"""A run's units' results while it runs, and its result once it has ended."""

import json
import zlib
from collections.abc import Iterator, Mapping

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from elmscreen.arrays import Array, Arrays, unpack
from elmscreen.plan import Stage
from elmscreen.result import Result, Table
from elmscreen_store.database import Database
from elmscreen_store.models import Mask, ResultTable, Run, RunStatus, Unit, UnitKind, UnitStatus
from elmscreen_store.queue import end_run


class UnitResults(Mapping[str, Arrays]):
    """The finished units of a run, each fetched when first used."""

    def __init__(self, database: Database, run_id: str) -> None:
        self._database = database
        self._fetched: dict[str, Arrays] = {}
        query = select(Unit.key, Unit.id).where(
            Unit.run_id == run_id, Unit.kind == UnitKind.COMPUTE, Unit.status == UnitStatus.DONE
        )
        with database.transaction() as session:
            self._ids = {row.key: row.id for row in session.execute(query)}

    def __getitem__(self, key: str) -> Arrays:
        if key not in self._fetched:
            with self._database.transaction() as session:
                self._fetched[key] = unpack(session.get_one(Unit, self._ids[key]).result or b"")
        return self._fetched[key]

    def __contains__(self, key: object) -> bool:
        return key in self._ids

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)


def queue_stage(session: Session, run: Run, stage: Stage) -> None:
    """The stage's units, and the unit that advances the run after them."""
    first = session.scalars(select(func.count()).where(Unit.run_id == run.id)).one()
    session.add_all(
        Unit(kind=UnitKind.COMPUTE, run_id=run.id, position=place, key=unit.key, cost=unit.cost)
        for place, unit in enumerate(stage.units, first)
    )
    session.add(Unit(kind=UnitKind.ADVANCE, run_id=run.id))
    run.later_cost = stage.later_cost


def store_result(session: Session, run_id: str, result: Result) -> None:
    session.add_all(
        ResultTable(run_id=run_id, name=name, columns=zlib.compress(json.dumps(table).encode()))
        for name, table in result.tables.items()
    )
    session.add_all(
        Mask(run_id=run_id, round=number, bits=np.packbits(mask).tobytes())
        for number, mask in enumerate(result.masks, 1)
    )
    values = {"summary": result.summary, "model": result.model, "progress": 1}
    end_run(session, run_id, RunStatus.SUCCEEDED, **values)


def load_tables(session: Session, run_id: str, name: str | None = None) -> dict[str, Table]:
    query = select(ResultTable).where(ResultTable.run_id == run_id).order_by(ResultTable.name)
    rows = session.scalars(query if name is None else query.where(ResultTable.name == name))
    return {row.name: json.loads(zlib.decompress(row.columns)) for row in rows}


def load_masks(session: Session, run_id: str, n_features: int) -> Array:
    rows = session.scalars(select(Mask.bits).where(Mask.run_id == run_id).order_by(Mask.round))
    packed = np.array([np.frombuffer(bits, np.uint8) for bits in rows])
    return np.unpackbits(packed, axis=1, count=n_features).view(bool)
