"""Reading runs' results."""

from collections.abc import Sequence

import numpy as np

from elmscreen.data.cohort import Cohort
from elmscreen.reporting import exports
from elmscreen.reporting.comparison import Comparison, compare
from elmscreen.reporting.figures.groups import values_by_group
from elmscreen.reporting.figures.style import Figure
from elmscreen.reporting.report import standalone_report
from elmscreen.running.result import Result
from elmscreen_store import blobs
from elmscreen_store.database import Database
from elmscreen_store.models import Action, User
from elmscreen_store.results import load_result
from elmscreen_web.services import access, audit
from elmscreen_web.services.errors import NotFound, WrongState
from elmscreen_web.services.runs import screening, with_result


def result(database: Database, user: User, run_id: str) -> Result:
    with database.transaction() as session:
        return load_result(session, with_result(session, user, run_id))


def comparison(database: Database, user: User, run_ids: Sequence[str]) -> Comparison:
    with database.transaction() as session:
        return compare(
            [
                load_result(session, screening(with_result(session, user, run_id)))
                for run_id in run_ids
            ]
        )


def file(database: Database, user: User, run_id: str, name: str, subjects: bool = False) -> bytes:
    """One of the files that ``elmscreen run --out`` writes."""
    with database.transaction() as session:
        stored = load_result(session, run := with_result(session, user, run_id))
    if not stored.summary["complete"]:
        raise WrongState(f"The run's files are not complete: its status is {run.status}.")
    if name == "report.html":
        content = standalone_report(run.cohort.name, stored, subjects=subjects)
    elif exports.has_file(stored, name):
        content = exports.export(stored, name)
    else:
        raise NotFound("The run has no such file.")
    with database.transaction() as session:
        detail = f"{name}{', with subjects,' * subjects} of run {run.id}"
        audit.record(session, user, Action.DOWNLOAD, run.cohort_id, detail)
    return content


def values(database: Database, user: User, run_id: str, feature: int, region: int | None) -> Figure:
    with database.transaction() as session:
        cohort = Cohort.from_bytes(blobs.read(session, access.run(session, user, run_id).data_id))
    if region is None and feature < len(cohort.features):
        return values_by_group(cohort, np.array([feature]), "Value, as read")
    if (ends := cohort.feature_regions) is not None and (
        edges := (ends == region).any(axis=1) & (ends[:, 1] >= 0)
    ).any():
        return values_by_group(cohort, np.flatnonzero(edges), "Mean of its connections")
    raise NotFound("The run has no such feature, or no such region with connections.")
