"""Reading runs' results. What takes long is made in a child process, once, and kept.

A request that waits for a child holds no thread, so any number of them leave the site free.
"""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from elmscreen.reporting.comparison import Comparison
from elmscreen.reporting.exports import every_file_name
from elmscreen.reporting.figures.groups import values_by_group
from elmscreen.reporting.figures.style import Figure
from elmscreen.reporting.parts import OF_EVERY_FEATURE
from elmscreen.reporting.publication import PRINTED_FILES, Contents
from elmscreen_store import columns, kept_exports
from elmscreen_store.database import Database
from elmscreen_store.kept_exports import Content
from elmscreen_store.models import Run, User
from elmscreen_web.lanes import Lane
from elmscreen_web.services import access, exporting
from elmscreen_web.services.audit import DownloadLog
from elmscreen_web.services.errors import NotFound, WrongState
from elmscreen_web.services.runs import screening, with_result

_MOST_FEATURES_IN_SITE = 5000
"""Up to here, a page or a table takes far less time than starting a child does."""


def _is_small(run: Run) -> bool:
    return run.summary is not None and run.summary["n_features"] <= _MOST_FEATURES_IN_SITE


class Downloads:
    def __init__(self, database: Database) -> None:
        self._database = database
        # Two, so that no page waits behind a queue of workbooks.
        self._quick_lane = Lane(database.settings)
        self._slow_lane = Lane(database.settings)
        self.log = DownloadLog(database)

    def close(self) -> None:
        self._quick_lane.close()
        self._slow_lane.close()

    async def _query[T](self, query: Callable[[Session], T]) -> T:
        def in_transaction() -> T:
            with self._database.transaction() as session:
                return query(session)

        return await run_in_threadpool(in_transaction)

    async def in_child[T](self, task: Callable[..., T], *arguments: Hashable) -> T:
        return await self._quick_lane.run(task, *arguments)

    async def _content(self, run: Run, name: str) -> Content:
        database = self._database
        part = exporting.part_named(name)
        is_quick = part is not None or name.endswith(".csv")
        is_light = name.endswith(exporting.TEXTS) or part not in (None, *OF_EVERY_FEATURE)
        if is_light or (is_quick and _is_small(run)):
            data = await run_in_threadpool(exporting.make, database, run.id, name, False)
        elif kept := await run_in_threadpool(
            kept_exports.find, database, run.id, name, exporting.stamp(run)
        ):
            return kept
        else:
            lane = self._quick_lane if is_quick else self._slow_lane
            data = await lane.run(exporting.make, run.id, name, True)
        if data is None:
            raise NotFound("The run has no such file.")
        return Content.of(data)

    async def page(self, run: Run, part: str) -> bytes:
        """The HTML of a part of the result of a run that the caller has been allowed to see."""
        content = await self._content(run, exporting.PAGE + part)
        return await run_in_threadpool(b"".join, content.pieces)

    async def _complete(self, user: User, run_id: str) -> Run:
        run = await self._query(lambda session: with_result(session, user, run_id))
        if not (run.summary and run.summary["complete"]):
            raise WrongState(f"The run's files are not complete: its status is {run.status}.")
        return run

    async def contents(self, user: User, run_id: str) -> Contents:
        run = await self._complete(user, run_id)
        if _is_small(run):
            listed = await run_in_threadpool(exporting.contents, self._database, run.id)
        else:
            listed = await self._quick_lane.run(exporting.contents, run.id)
        if listed is None:
            raise NotFound("The run has lost its result.")
        return listed

    async def printed(self, user: User, run_id: str, wanted: exporting.Printed) -> Content:
        """Always drawn in a child: matplotlib is slow to load, and not safe among threads."""
        run = await self._complete(user, run_id)
        missing = NotFound(f"The run has no such figure; /runs/{run.id}/figures lists them.")
        if wanted.file not in PRINTED_FILES:
            raise missing
        content = await run_in_threadpool(
            kept_exports.find, self._database, run.id, wanted.name, exporting.stamp(run)
        )
        if content is None:
            if (data := await self._slow_lane.run(exporting.typeset, run.id, wanted)) is None:
                raise missing
            content = Content.of(data)
        await run_in_threadpool(
            self.log.record, user, run.cohort_id, f"{wanted.file} of run {run.id}"
        )
        return content

    async def file(self, user: User, run_id: str, name: str, subjects: bool = False) -> Content:
        """One of the files that ``elmscreen run --out`` writes."""
        run = await self._complete(user, run_id)
        if name not in every_file_name():
            raise NotFound("The run has no such file.")
        subjects &= name == exporting.REPORT
        content = await self._content(run, exporting.REPORT_WITH_SUBJECTS if subjects else name)
        detail = f"{name}{', with subjects,' * subjects} of run {run.id}"
        await run_in_threadpool(self.log.record, user, run.cohort_id, detail)
        return content

    async def compared(self, user: User, run_ids: Sequence[str]) -> tuple[list[Run], Comparison]:
        runs = await self._query(
            lambda session: [screening(with_result(session, user, run_id)) for run_id in run_ids]
        )
        if all(map(_is_small, runs)):
            return runs, await run_in_threadpool(exporting.comparison, self._database, *run_ids)
        return runs, await self._quick_lane.run(exporting.comparison, *run_ids)

    async def values(self, user: User, run_id: str, feature: int, region: int | None) -> Figure:
        number = feature if region is None else region
        title = "Value, as read" if region is None else "Mean of its connections"

        def figure(session: Session) -> Figure:
            column = columns.load(session, data_id, number, of_regions=region is not None)
            if column is None:
                raise NotFound("The run has no such feature, or no such region with connections.")
            return values_by_group(column.block, np.array([column.place]), title)

        data_id = await self._query(lambda session: access.run(session, user, run_id).data_id)
        if not await self._query(lambda session: columns.are_stored(session, data_id)):
            await self._quick_lane.run(exporting.store_columns, data_id)
        return await self._query(figure)
