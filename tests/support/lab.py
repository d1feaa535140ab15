"""A lab server of real processes: Postgres, Redis, the site and a Celery worker."""

import psycopg

from elmscreen import read_cohort
from elmscreen.reporting.exports import export
from support.cohorts import run as run_here
from support.processes import computing, freeze_in_a_unit, site, spare_port, wait_for, worker
from support.rest import settled, start, upload
from support.servers import postgres_server, redis_server

LONG = {"n_rounds": 50, "n_hidden": 2000, "n_candidates": 200}


class Lab:
    def __init__(self, stack, folder, study):
        self._stack = stack
        self._folder = folder
        self.postgres, self.redis = map(stack.enter_context, (postgres_server(), redis_server()))
        urls = {"database_url": self.postgres.new_database(), "broker_url": self.redis.url}
        self.settings = urls | {"lease_seconds": 3, "port": spare_port()}
        self.start_site()
        self.start_worker()
        self.cohort = upload(self.api, *study)
        self.expected = export(
            run_here(read_cohort(study[0], labels=study[1]), **LONG), "features.csv"
        )
        assert settled(self.api, self.cohort)["status"] == "ready"

    def start_site(self):
        self.site = self._stack.enter_context(site(self._folder, workers="", **self.settings))
        self.api = self.site.api

    def start_worker(self, *flags):
        self.worker = self._stack.enter_context(
            worker(self._folder, ("worker", *flags), workers=2, **self.settings)
        )

    def worker_log(self):
        return (self._folder / "worker.log").read_text()

    def sql(self, statement):
        with psycopg.connect(self.settings["database_url"], autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.description and cursor.fetchone()[0]

    def under_way(self):
        """A run, at a moment when both processes hold one of its units."""
        run = start(self.api, self.cohort, **LONG)
        wait_for(self.both_busy)
        return run

    def both_busy(self):
        busy = "SELECT count(*) FROM units WHERE status = 'claimed' AND key LIKE 'rounds%'"
        return self.sql(busy) == 2

    def in_no_transaction(self):
        return not self.sql(
            """SELECT count(*) FROM pg_stat_activity
            WHERE backend_xid IS NOT NULL AND pid != pg_backend_pid()"""
        )

    def freeze(self):
        """Both processes, each with a unit that it is not about to commit."""
        wait_for(lambda: len(computing(self.worker)) == 2)
        processes = computing(self.worker)
        freeze_in_a_unit(processes, lambda: self.in_no_transaction() and self.both_busy())
        return processes

    def ends_undisturbed(self, run):
        ended = settled(self.api, run)
        assert ended["status"] == "succeeded", ended
        assert self.api.get(f"{run}/features.csv").content == self.expected
        return " ".join(line["text"] for line in ended["log"])
