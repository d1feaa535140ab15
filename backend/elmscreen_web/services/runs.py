"""Starting, cancelling and reading runs."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy.orm import Session

from elmscreen.result import PREDICTION, Table, masks_npz, summary_json, table_csv
from elmscreen.runs import RunSpec, specify_run
from elmscreen_store import queue, results
from elmscreen_store.database import Database
from elmscreen_store.models import Blob, Run, RunStatus, Unit, UnitKind, User
from elmscreen_store.wake import wake
from elmscreen_web.report import standalone_report
from elmscreen_web.services import access, cohorts
from elmscreen_web.services.errors import NotFound, WrongState


def _queue(session: Session, run: Run) -> Run:
    session.add(run)
    session.flush()
    session.add(Unit(kind=UnitKind.ADVANCE, run_id=run.id))
    return run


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
        run = Run(cohort_id=cohort.id, owner_id=user.id, data_id=data_id, **vars(spec))
        _queue(session, run)
    wake(database)
    return get(database, user, run.id)


def copy(
    database: Database, user: User, run_id: str, seed: int | None, settings: Mapping[str, Any]
) -> Run:
    """A run of the same data with these changes, which starts from the units that still hold."""
    with database.transaction() as session:
        source = _screening(access.run(session, user, run_id))
        cohorts.locked(session, user, source.cohort_id)
        description = session.get_one(Blob, source.data_id).description or {}
        seed = source.seed if seed is None else seed
        spec = specify_run(
            description, source.method, source.preset, seed, {**source.settings, **settings}
        )
        same = {"cohort_id": source.cohort_id, "data_id": source.data_id, "source_id": source.id}
        run = _queue(session, Run(owner_id=user.id, **same, **vars(spec)))
        results.reuse_units(session, run, source)
    wake(database)
    return get(database, user, run.id)


def predict(database: Database, user: User, run_id: str, cohort_id: str, ids_are_new: bool) -> Run:
    """The prediction belongs to the new cohort, and has its own copy of the model."""
    with database.transaction() as session:
        cohort = cohorts.locked(session, user, cohort_id)
        source = _screening(_with_result(session, user, run_id))
        spec = RunSpec(PREDICTION, source.preset, source.seed, {"ids_are_new": ids_are_new})
        own = {"cohort_id": cohort.id, "data_id": cohorts.require_ready(cohort), **vars(spec)}
        run = _queue(session, Run(owner_id=user.id, source_id=source.id, model=source.model, **own))
    wake(database)
    return get(database, user, run.id)


def _screening(run: Run) -> Run:
    if run.method == PREDICTION:
        raise WrongState("This is a prediction. Use the run that made its model.")
    return run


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


def _with_result(session: Session, user: User, run_id: str) -> Run:
    run = access.run(session, user, run_id)
    if not run.has_result:
        raise WrongState(f"The run has no result: its status is {run.status}.")
    return run


def tables(database: Database, user: User, run_id: str) -> dict[str, Table]:
    with database.transaction() as session:
        return results.load_tables(session, _with_result(session, user, run_id).id)


def file(database: Database, user: User, run_id: str, name: str) -> bytes:
    """One of the files that ``elmscreen run --out`` writes."""
    with database.transaction() as session:
        run = _with_result(session, user, run_id)
        summary = run.summary or {}
        if not summary["complete"]:
            raise WrongState(f"The run's files are not complete: its status is {run.status}.")
        if name == "summary.json":
            return summary_json(summary)
        if name == "model.npz":
            return run.model or b""
        if name == "report.html":
            return standalone_report(run.cohort.name, summary, results.load_tables(session, run.id))
        if name == "masks.npz" and run.method != PREDICTION:
            features = results.load_tables(session, run.id, "features")["features"]
            return masks_npz(results.load_masks(session, run.id, summary["n_features"]), features)
        table = name.removesuffix(".csv")
        if table != name and table.isidentifier():
            for found in results.load_tables(session, run.id, table).values():
                return table_csv(found)
    raise NotFound("The run has no such file.")
