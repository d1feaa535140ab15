"""The child process that reads one cohort's files and stores what it finds."""

import io
import json
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from sqlalchemy import delete, select

from elmscreen.data.cohort import Cohort
from elmscreen.data.synthetic import example_cohort
from elmscreen.problems import InputError
from elmscreen.reading.options import parse_options
from elmscreen.reading.read import Parsed, join_cohorts, read_sources
from elmscreen.reading.sources import Source
from elmscreen.reporting.review import review
from elmscreen_store import blobs, columns, models, queue
from elmscreen_store.database import Database
from elmscreen_store.logs import start_logging
from elmscreen_store.models import Blob, CohortStatus, Origin, Role, Run
from elmscreen_store.queue import Claim
from elmscreen_store.settings import Settings


def _report(share: float, file: str | None) -> None:
    print(json.dumps([share, file]), flush=True)


def read_stored(
    database: Database,
    cohort_id: str,
    options: Mapping[str, Any] | None = None,
    parsed: Parsed | None = None,
    on_progress: Callable[[float, str], None] = lambda share, file: None,
) -> Cohort:
    """The cohort's files, read with its own options or with these in their place.

    Calls for one cohort that share ``parsed``, which starts empty, parse the files less often.
    """
    with database.transaction() as session:
        stored = session.get_one(models.Cohort, cohort_id)
        files = session.scalars(
            select(Blob).where(Blob.cohort_id == stored.holder_id).order_by(Blob.id)
        ).all()
    if stored.origin == Origin.EXAMPLE:
        return example_cohort()

    def sources(role: Role) -> list[Source]:
        return [
            Source(blob.name, blob.size, partial(blobs.open_blob, database, blob), blob.upload)
            for blob in files
            if blob.role == role
        ]

    options = stored.options if options is None else options
    if stored.origin == Origin.JOIN:
        parts = [Cohort.from_bytes(part.open().read()) for part in sources(Role.PART)]
        return join_cohorts(parts, **options)
    return read_sources(
        sources(Role.FILE), parse_options(options), sources(Role.LABELS), on_progress, parsed
    )


def read_and_store(database: Database, claim: Claim) -> None:
    cohort_id = str(claim.cohort_id)
    try:
        cohort = read_stored(database, cohort_id, on_progress=_report)
    except InputError as error:
        with database.transaction() as session:
            if queue.finish(session, claim):
                stored = session.get_one(models.Cohort, cohort_id)
                stored.status = (
                    CohortStatus.NEEDS_INPUT if error.answerable else CohortStatus.FAILED
                )
                stored.problems = [asdict(problem) for problem in error.problems]
        return
    _report(1, None)
    data = blobs.NewBlob(Role.DATA, "cohort.npz", io.BytesIO(cohort.to_bytes()))
    rosters = [
        blobs.NewBlob(Role.ROSTER, "roster.npz", io.BytesIO(roster.to_bytes()))
        for roster in filter(None, [cohort.roster])
    ]
    description = cohort.describe()
    overview = review(cohort)
    with database.transaction() as session:
        if not queue.finish(session, claim):
            return
        in_use = select(Run.data_id).where(Run.cohort_id == cohort_id)
        stale = (
            Blob.cohort_id == cohort_id,
            Blob.role.in_([Role.DATA, Role.ROSTER]),
            Blob.id.not_in(in_use),
        )
        session.connection().execute(delete(Blob).where(*stale))
        stored = session.get_one(models.Cohort, cohort_id)
        stored.data_id = blobs.put(session, cohort_id, [data, *rosters])[0]
        session.get_one(Blob, stored.data_id).description = description
        columns.store(session, stored.data_id, cohort)
        stored.status = CohortStatus.READY
        stored.progress = 1
        stored.description = description
        stored.review = overview
        stored.problems = [asdict(problem) for problem in cohort.problems]


if __name__ == "__main__":
    start_logging(settings := Settings())
    warnings.simplefilter("ignore")  # A parser's warnings may quote the files.
    database = Database(settings)
    claim = Claim(**json.loads(sys.argv[1]))
    try:
        read_and_store(database, claim)
    except Exception:
        if queue.is_wanted(database, claim):  # Otherwise its cohort was deleted meanwhile.
            raise
