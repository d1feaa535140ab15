"""Turning stored results into pages and files. These know no user, and can run in a `Lane`."""

import hashlib
import logging
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy.exc import DBAPIError, IntegrityError

from elmscreen import __version__
from elmscreen.data.cohort import Cohort
from elmscreen.reporting import exports
from elmscreen.reporting.comparison import Comparison, compare
from elmscreen.reporting.publication import Contents, Publication
from elmscreen.reporting.rendering import render
from elmscreen.reporting.report import result_view, standalone_report
from elmscreen.running.result import Result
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


@dataclass(frozen=True)
class Printed:
    """A figure or the manuscript, as a reader asked for it. 0 columns is what suits each figure."""

    file: str
    show: str | None
    columns: int

    @property
    def name(self) -> str:
        return f"{self.file}?{self.show or ''}&{self.columns}"

    @property
    def by_weight(self) -> bool:
        return (self.show or "").startswith(("weight", "round"))


def stamp(run: Run) -> str:
    """It changes with whatever, besides its name, a run's file depends on."""
    origin = (__version__, run.version, run.summary and run.summary["complete"], run.cohort.name)
    return hashlib.sha256(repr(origin).encode()).hexdigest()[:16]


def part_named(name: str) -> str | None:
    return name.removeprefix(PAGE) if name.startswith(PAGE) else None


def _load(database: Database, run_id: str, with_masks: bool) -> tuple[Run, Result] | None:
    with database.transaction() as session:
        if (run := session.get(Run, run_id)) is None or not run.has_result:
            return None
        return run, load_result(session, run, with_masks=with_masks)


def _keep(database: Database, run: Run, name: str, content: bytes) -> None:
    try:
        with database.transaction() as session:
            kept_exports.keep(session, run.id, name, stamp(run), content)
    except DBAPIError:
        logger.warning("A file could not be kept, and will be made again.")


def make(database: Database, run_id: str, name: str, keep: bool) -> bytes | None:
    """None if the run has no such file, or has lost its result."""
    part = part_named(name)
    with_masks = part == "findings" if part else not name.endswith(_WITHOUT_MASKS)
    if (loaded := _load(database, run_id, with_masks)) is None:
        return None
    run, result = loaded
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
        _keep(database, run, name, content)
    return content


def contents(database: Database, run_id: str) -> Contents | None:
    loaded = _load(database, run_id, with_masks=False)
    return loaded and Publication(loaded[1]).contents()


def typeset(database: Database, run_id: str, wanted: Printed) -> bytes | None:
    """Views by weight or round are too many to keep."""
    if (loaded := _load(database, run_id, wanted.by_weight or "rounds" in wanted.file)) is None:
        return None
    run, result = loaded
    publication = Publication(result, wanted.show, wanted.columns or None)
    if wanted.file not in publication.file_names():
        return None
    content = publication.file(wanted.file, run.cohort.name)
    if not wanted.by_weight:
        _keep(database, run, wanted.name, content)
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
