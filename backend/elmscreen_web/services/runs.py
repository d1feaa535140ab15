"""Starting, steering and listing runs. ``key`` is a client's idempotency key."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from elmscreen.problems import InputError, Problem, listing
from elmscreen.running.result import PREDICTION
from elmscreen.running.spec import RunSpec, check_memory, specify_run
from elmscreen.running.variations.axes import OPTIONS, Axes, axes_of, refusal
from elmscreen.running.variations.grid import Grid
from elmscreen_store import jobs, results, workers
from elmscreen_store.database import Database
from elmscreen_store.models import (
    ACTIVE_RUN,
    Action,
    Blob,
    Cohort,
    Origin,
    Run,
    RunStatus,
    User,
    Worker,
)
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
    n_analyses: int
    """The main one and its variations."""


@dataclass(frozen=True)
class _Specified:
    spec: RunSpec
    """Complete."""
    vary: Axes | None
    n_analyses: int
    seconds: float
    unshared: float
    memory: int
    workers: list[Worker]
    """Those that could take it."""


def _grid(cohort: Cohort, axes: Axes, spec: RunSpec, description: Mapping[str, Any]) -> Grid:
    if cohort.origin != Origin.UPLOAD and (options := [name for name in axes if name in OPTIONS]):
        cause = f"The cohort was not read from files, so {listing(options)} cannot vary."
        raise refusal(cause, "Vary only settings.")
    return Grid(axes, spec, description, cohort.options)


def _specify(
    session: Session, cohort: Cohort, data_id: int, request: RunSpec, vary: Mapping[str, Any]
) -> _Specified:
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
    n_analyses, seconds, memory = 1, costs.total, costs.peak_bytes
    if axes := axes_of(vary):
        grid = _grid(cohort, axes, spec, description)
        n_analyses, seconds, memory = len(grid.variations), seconds + grid.seconds, grid.peak_bytes
    if suited := workers.suited(alive, spec.settings["device"]):
        check_memory(memory, max(worker.memory for worker in suited), "the largest worker")
    return _Specified(spec, axes or None, n_analyses, seconds, costs.unshared, memory, suited)


def _new(cohort: Cohort, data_id: int, asked: _Specified, source_id: str | None = None) -> Run:
    return Run(
        cohort_id=cohort.id,
        data_id=data_id,
        memory=asked.memory,
        vary=asked.vary,
        source_id=source_id,
        **vars(asked.spec),
    )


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
        asked = attrgetter("cohort_id", "source_id", "spec", "vary")
        if asked(first) != asked(run):
            raise WrongState("This Idempotency-Key was used for another request.") from None
        return get(database, user, first.id)
    wake(database)
    return get(database, user, run.id)


def estimate(
    database: Database, user: User, cohort_id: str, request: RunSpec, vary: Mapping[str, Any] = {}
) -> Estimate:
    with database.transaction() as session:
        cohort = access.cohort(session, user, cohort_id)
        asked = _specify(session, cohort, cohorts.require_ready(cohort), request, vary)
        device, memory = asked.spec.settings["device"], asked.memory
        pace = workers.pace(session, device)
    seconds = asked.seconds * pace
    slots = sum(min(worker.slots, worker.memory // memory) for worker in asked.workers)
    # Stages follow each other, so more workers do little for a short run.
    waiting = asked.unshared * pace + max(seconds / max(slots, 1), min(seconds, 5))
    return Estimate(waiting, seconds, memory, slots, device, asked.n_analyses)


def create(
    database: Database,
    user: User,
    key: str | None,
    cohort_id: str,
    request: RunSpec,
    vary: Mapping[str, Any] = {},
) -> Run:
    def make(session: Session) -> Run:
        cohort = access.locked_cohort(session, user, cohort_id)
        data_id = cohorts.require_ready(cohort)
        return _new(cohort, data_id, _specify(session, cohort, data_id, request, vary))

    return _start(database, user, key, make)


def copy(
    database: Database,
    user: User,
    key: str | None,
    run_id: str,
    seed: int | None,
    settings: Mapping[str, Any],
    vary: Mapping[str, Any] = {},
    reset: Sequence[str] = (),
) -> Run:
    """A run of the same data with these changes, which starts from the units that still hold.

    What ``reset`` names is not taken over: a setting is then the preset's, unless it is given.
    """

    def make(session: Session) -> Run:
        cohort = access.locked_cohort(session, user, access.run(session, user, run_id).cohort_id)
        source = screening(access.run(session, user, run_id))
        if unknown := [name for name in reset if name not in (*source.settings, "vary")]:
            raise InputError(Problem(f"The run has no setting {listing(unknown)} to reset."))
        kept = {name: value for name, value in source.settings.items() if name not in reset}
        new_seed = source.seed if seed is None else seed
        request = replace(source.spec, seed=new_seed, settings={**kept, **settings})
        axes = axes_of(vary) or ({} if "vary" in reset else source.vary or {})
        asked = _specify(session, cohort, source.data_id, request, axes)
        return _new(cohort, source.data_id, asked, run_id)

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
