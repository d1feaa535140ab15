"""Starting, steering and listing runs. ``key`` is a client's idempotency key."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from elmscreen.methods.costs import Costs
from elmscreen.running.result import PREDICTION
from elmscreen.running.spec import RunSpec, check_memory, specify_run
from elmscreen_store import jobs, results, workers
from elmscreen_store.database import Database
from elmscreen_store.models import ACTIVE_RUN, Action, Blob, Run, RunStatus, User, Worker
from elmscreen_store.wake import wake
from elmscreen_web.services import access, audit, cohorts
from elmscreen_web.services.errors import WrongState
from elmscreen_web.services.paging import Page, Window


@dataclass(frozen=True)
class Estimate:
    seconds: float
    """If the run has the workers to itself; with none running, on one core."""
    core_seconds: float
    memory: int
    """Bytes, for each worker process."""
    n_workers: int
    device: str


def _specify(
    session: Session, data_id: int, request: RunSpec
) -> tuple[RunSpec, Costs[Any], list[Worker]]:
    """The complete request, what it costs, and the workers that could take it."""
    description = session.get_one(Blob, data_id).description or {}
    alive = workers.alive(session)
    spec = specify_run(
        description,
        request.method,
        request.preset,
        request.seed,
        request.settings,
        lambda: bool(workers.suited(alive, "gpu")),
    )
    costs = spec.costs(description)
    suited = workers.suited(alive, spec.settings["device"])
    if suited:
        check_memory(
            costs.peak_bytes, max(worker.memory for worker in suited), "the largest worker"
        )
    return spec, costs, suited


def _new(session: Session, data_id: int, request: RunSpec, **values: Any) -> Run:
    spec, costs, _ = _specify(session, data_id, request)
    return Run(data_id=data_id, memory=costs.peak_bytes, **vars(spec), **values)


def _start(database: Database, user: User, key: str | None, make: Callable[[Session], Run]) -> Run:
    """A request that is repeated with its key gets the run that the first one started."""
    earlier = select(Run).where(Run.owner_id == user.id, Run.request_key == key)
    try:
        with database.transaction() as session:
            run = make(session)
            run.owner_id = user.id
            run.started_by = user.name
            run.request_key = key
            session.add(run)
            session.flush()
            if run.method != PREDICTION and (source := run.source_id):
                results.reuse_units(session, run, session.get_one(Run, source))
            jobs.log(session, run, "Queued.")
            jobs.advance_if_idle(session, run)
    except IntegrityError:
        with database.transaction() as session:
            if key is None or (first := session.scalar(earlier)) is None:
                raise
        if (first.cohort_id, first.source_id, first.spec) != (
            run.cohort_id,
            run.source_id,
            run.spec,
        ):
            raise WrongState("This Idempotency-Key was used for another request.") from None
        return get(database, user, first.id)
    wake(database)
    return get(database, user, run.id)


def estimate(database: Database, user: User, cohort_id: str, request: RunSpec) -> Estimate:
    with database.transaction() as session:
        data_id = cohorts.require_ready(access.cohort(session, user, cohort_id))
        _, costs, suited = _specify(session, data_id, request)
        memory = costs.peak_bytes
        device = costs.design.device
        seconds = costs.total * workers.pace(session, device)
    slots = sum(min(worker.slots, worker.memory // memory) for worker in suited)
    # Stages follow each other, so more workers do little for a short run.
    return Estimate(max(seconds / max(slots, 1), min(seconds, 10)), seconds, memory, slots, device)


def create(
    database: Database, user: User, key: str | None, cohort_id: str, request: RunSpec
) -> Run:
    def make(session: Session) -> Run:
        data_id = cohorts.require_ready(access.locked_cohort(session, user, cohort_id))
        return _new(session, data_id, request, cohort_id=cohort_id)

    return _start(database, user, key, make)


def copy(
    database: Database,
    user: User,
    key: str | None,
    run_id: str,
    seed: int | None,
    settings: Mapping[str, Any],
) -> Run:
    """A run of the same data with these changes, which starts from the units that still hold."""

    def make(session: Session) -> Run:
        access.locked_cohort(session, user, access.run(session, user, run_id).cohort_id)
        source = screening(access.run(session, user, run_id))
        new_seed = source.seed if seed is None else seed
        request = replace(source.spec, seed=new_seed, settings={**source.settings, **settings})
        return _new(session, source.data_id, request, cohort_id=source.cohort_id, source_id=run_id)

    return _start(database, user, key, make)


def predict(
    database: Database, user: User, key: str | None, run_id: str, cohort_id: str, **options: Any
) -> Run:
    """The prediction belongs to the new cohort."""

    def make(session: Session) -> Run:
        data_id = cohorts.require_ready(access.locked_cohort(session, user, cohort_id))
        source = screening(with_result(session, user, run_id))
        named = options | {"model_name": options.get("model_name") or source.cohort.name}
        spec = RunSpec(PREDICTION, source.preset, source.seed, named)
        return Run(cohort_id=cohort_id, data_id=data_id, source_id=run_id, **vars(spec))

    return _start(database, user, key, make)


def screening(run: Run) -> Run:
    if run.method == PREDICTION:
        raise WrongState("This is a prediction. Use the run that made its model.")
    return run


def with_result(session: Session, user: User, run_id: str) -> Run:
    if not (run := access.run(session, user, run_id)).has_result:
        raise WrongState(f"The run has no result: its status is {run.status}.")
    return run


def explained(session: Session, runs: list[Run]) -> list[Run]:
    """With ``waits_for`` set where no worker can take a run."""
    if any(run.status in ACTIVE_RUN for run in runs):
        alive = workers.alive(session)
        for run in runs:
            run.waits_for = workers.obstacle(alive, run)
    return runs


def get(database: Database, user: User, run_id: str) -> Run:
    with database.transaction() as session:
        return explained(session, [access.run(session, user, run_id)])[0]


def newest(
    database: Database,
    user: User,
    window: Window,
    cohort_id: str | None = None,
    *,
    waiting: bool = False,
) -> Page[Run]:
    """``waiting``: only the runs that the user started and that have not ended."""
    query = access.runs_of(user).order_by(Run.created_at.desc(), Run.id)
    if waiting:
        query = query.where(Run.owner_id == user.id, Run.status.in_(ACTIVE_RUN))
    with database.transaction() as session:
        if cohort_id is not None:
            query = query.where(Run.cohort_id == access.cohort(session, user, cohort_id).id)
        explained(session, (page := window.of(session, query)).items)
        return page


def cancel(database: Database, user: User, run_id: str) -> Run:
    """A run that has already ended is returned as it is."""
    with database.transaction() as session:
        jobs.end_run(session, access.steerable_run(session, user, run_id).id, RunStatus.CANCELLED)
    return get(database, user, run_id)


def resume(database: Database, user: User, run_id: str) -> Run:
    """A run that was not cancelled and has not failed is returned as it is."""
    with database.transaction() as session:
        access.locked_cohort(session, user, access.run(session, user, run_id).cohort_id)
        run = access.steerable_run(session, user, run_id)
        if run.method == PREDICTION and run.status != RunStatus.SUCCEEDED:
            access.run(session, user, str(run.source_id))  # Its model may no longer be shared.
        jobs.resume_run(session, run.id)
    wake(database)
    return get(database, user, run_id)


def remove(database: Database, user: User, run_id: str) -> None:
    with database.transaction() as session:
        run = access.steerable_run(session, user, run_id)
        session.execute(delete(Run).where(Run.id == run.id))
        audit.record(session, user, Action.DELETE, run.cohort_id, f"run {run.id}")
    database.forget_deleted()
