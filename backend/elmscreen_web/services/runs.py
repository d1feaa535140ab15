"""Starting, cancelling and reading runs."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy.orm import Session

from elmscreen.result import Table, masks_npz, summary_json, table_csv
from elmscreen.runs import specify_run
from elmscreen_store import queue, results
from elmscreen_store.database import Database
from elmscreen_store.models import Run, RunStatus, Unit, UnitKind, User
from elmscreen_store.wake import wake
from elmscreen_web.report import standalone_report
from elmscreen_web.services import access, cohorts
from elmscreen_web.services.errors import NotFound, WrongState


def create(
    database: Database,
    user: User,
    cohort_id: str,
    method: str,
    preset: str,
    seed: int,
    settings: Mapping[str, Any],
) -> Run:
    with database.transaction() as session:
        cohort = cohorts.locked(session, user, cohort_id)
        data_id = cohorts.require_ready(cohort)
        spec = specify_run(cohort.description or {}, method, preset, seed, settings)
        session.add(
            run := Run(cohort_id=cohort.id, owner_id=user.id, data_id=data_id, **vars(spec))
        )
        session.flush()
        session.add(Unit(kind=UnitKind.ADVANCE, run_id=run.id))
    wake(database)
    return get(database, user, run.id)


def get(database: Database, user: User, run_id: str) -> Run:
    with database.transaction() as session:
        return access.run(session, user, run_id)


def newest(
    database: Database, user: User, limit: int, offset: int = 0, cohort_id: str | None = None
) -> list[Run]:
    query = access.runs_of(user).order_by(Run.created_at.desc(), Run.id).limit(limit).offset(offset)
    with database.transaction() as session:
        if cohort_id is not None:
            query = query.where(Run.cohort_id == access.cohort(session, user, cohort_id).id)
        return list(session.scalars(query))


def cancel(database: Database, user: User, run_id: str) -> Run:
    """A run that has already ended is returned as it is."""
    with database.transaction() as session:
        queue.end_run(session, access.run(session, user, run_id).id, RunStatus.CANCELLED)
        return access.run(session, user, run_id)


def _succeeded(session: Session, user: User, run_id: str) -> Run:
    run = access.run(session, user, run_id)
    if run.status != RunStatus.SUCCEEDED:
        raise WrongState(f"The run has no result: its status is {run.status}.")
    return run


def tables(database: Database, user: User, run_id: str) -> dict[str, Table]:
    with database.transaction() as session:
        return results.load_tables(session, _succeeded(session, user, run_id).id)


def file(database: Database, user: User, run_id: str, name: str) -> bytes:
    """One of the files that ``elmscreen run --out`` writes."""
    with database.transaction() as session:
        run = _succeeded(session, user, run_id)
        summary = run.summary or {}
        if name == "summary.json":
            return summary_json(summary)
        if name == "model.npz":
            return run.model or b""
        if name == "report.html":
            return standalone_report(run.cohort.name, summary, results.load_tables(session, run.id))
        if name == "masks.npz":
            features = results.load_tables(session, run.id, "features")["features"]
            return masks_npz(results.load_masks(session, run.id, summary["n_features"]), features)
        table = name.removesuffix(".csv")
        if table != name and table.isidentifier():
            for found in results.load_tables(session, run.id, table).values():
                return table_csv(found)
    raise NotFound("The run has no such file.")
