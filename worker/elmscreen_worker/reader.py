"""The child process that reads one cohort's files and stores what it finds."""

import io
import json
import sys
import warnings
from dataclasses import asdict
from functools import partial

from sqlalchemy import delete, select

from elmscreen.data.cohort import Cohort
from elmscreen.data.synthetic import example_cohort
from elmscreen.problems import InputError
from elmscreen.reading.options import parse_options
from elmscreen.reading.read import join_cohorts, read_sources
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


def _read(database: Database, cohort_id: str) -> Cohort:
    with database.transaction() as session:
        stored = session.get_one(models.Cohort, cohort_id)
        files = session.scalars(
            select(Blob).where(Blob.cohort_id == cohort_id).order_by(Blob.id)
        ).all()
    if stored.origin == Origin.EXAMPLE:
        return example_cohort()

    def sources(role: Role) -> list[Source]:
        return [
            Source(blob.name, blob.size, partial(blobs.open_blob, database, blob), blob.upload)
            for blob in files
            if blob.role == role
        ]

    if stored.origin == Origin.JOIN:
        parts = [Cohort.from_bytes(part.open().read()) for part in sources(Role.PART)]
        return join_cohorts(parts, **stored.options)
    options = parse_options(stored.options)
    return read_sources(sources(Role.FILE), options, sources(Role.LABELS), _report)


def read_and_store(database: Database, claim: Claim) -> None:
    cohort_id = str(claim.cohort_id)
    try:
        cohort = _read(database, cohort_id)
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
    description = cohort.describe()
    overview = review(cohort)
    with database.transaction() as session:
        if not queue.finish(session, claim):
            return
        in_use = select(Run.data_id).where(Run.cohort_id == cohort_id)
        stale = (Blob.cohort_id == cohort_id, Blob.role == Role.DATA, Blob.id.not_in(in_use))
        session.connection().execute(delete(Blob).where(*stale))
        stored = session.get_one(models.Cohort, cohort_id)
        [stored.data_id] = blobs.put(session, cohort_id, [data])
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
