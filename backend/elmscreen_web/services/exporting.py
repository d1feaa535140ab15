"""Turning stored results into pages and files. These know no user, and can run in a `Lane`."""

import hashlib
import logging
from contextlib import suppress

from sqlalchemy.exc import DBAPIError, IntegrityError

from elmscreen import __version__
from elmscreen.data.cohort import Cohort
from elmscreen.reporting import exports
from elmscreen.reporting.comparison import Comparison, compare
from elmscreen.reporting.rendering import render
from elmscreen.reporting.report import result_view, standalone_report
from elmscreen_store import blobs, columns, kept_exports
from elmscreen_store.database import Database
from elmscreen_store.models import Run
from elmscreen_store.results import load_result

PAGE = "page/"
"""With a part's name, in place of a file's: what of that page is the same for every member."""
REPORT = "report.html"
REPORT_WITH_SUBJECTS = "report.html?subjects"
TEXTS = (".json", ".txt")
_WITHOUT_MASKS = (*TEXTS, ".csv", ".xlsx")

logger = logging.getLogger(__name__)


def stamp(run: Run) -> str:
    """It changes with whatever, besides its name, a run's file depends on."""
    origin = (__version__, run.version, run.summary and run.summary["complete"], run.cohort.name)
    return hashlib.sha256(repr(origin).encode()).hexdigest()[:16]


def part_named(name: str) -> str | None:
    return name.removeprefix(PAGE) if name.startswith(PAGE) else None


def make(database: Database, run_id: str, name: str, keep: bool) -> bytes | None:
    """None if the run has no such file, or has lost its result."""
    part = part_named(name)
    with_masks = part == "findings" if part else not name.endswith(_WITHOUT_MASKS)
    with database.transaction() as session:
        if (run := session.get(Run, run_id)) is None or not run.has_result:
            return None
        result = load_result(session, run, with_masks=with_masks)
    if part:
        view = result_view(result, [part], subjects=True)
        content = render("parts/run_result.html", run=run, part=part, **view).encode()
    elif name in (REPORT, REPORT_WITH_SUBJECTS):
        content = standalone_report(run.cohort.name, result, subjects=name != REPORT)
    elif exports.has_file(result, name):
        content = exports.export(result, name)
    else:
        return None
    if keep:
        try:
            with database.transaction() as session:
                kept_exports.keep(session, run_id, name, stamp(run), content)
        except DBAPIError:
            logger.warning("A file could not be kept, and will be made again.")
    return content


def comparison(database: Database, *run_ids: str) -> Comparison:
    with database.transaction() as session:
        results = [
            load_result(session, session.get_one(Run, run_id), with_masks=False)
            for run_id in run_ids
        ]
    return compare(results)


def store_columns(database: Database, data_id: int) -> None:
    with database.transaction() as session:
        cohort = Cohort.from_bytes(blobs.read(session, data_id))
    with suppress(IntegrityError), database.transaction() as session:  # Stored meanwhile.
        columns.store(session, data_id, cohort)
