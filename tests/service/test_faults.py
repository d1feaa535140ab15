"""Faults in a real lab server. Each run ends as an undisturbed one, or fails with a reason."""

from contextlib import ExitStack

import psutil
import psycopg
import pytest

from elmscreen import read_cohort
from elmscreen.reporting.exports import all_files
from support.cohorts import run as run_here
from support.processes import computing, freeze_in_a_unit, gone, site, spare_port, wait_for, worker
from support.rest import settled, start, upload
from support.servers import postgres_server, redis_server

pytestmark = pytest.mark.xdist_group("faults")

LONG = {"n_rounds": 50, "n_hidden": 2000, "n_candidates": 200}


class Lab:
    def __init__(self, stack, folder, study):
        self._stack, self._folder = stack, folder
        self.postgres, self.redis = map(stack.enter_context, (postgres_server(), redis_server()))
        urls = {"database_url": self.postgres.new_database(), "broker_url": self.redis.url}
        self.settings = urls | {"lease_seconds": 3, "port": spare_port()}
        self.start_site()
        self.start_worker()
        self.cohort = upload(self.api, *study)
        self.expected = all_files(run_here(read_cohort(study[0], labels=study[1]), **LONG))
        assert settled(self.api, self.cohort)["status"] == "ready"

    def start_site(self):
        self.site = self._stack.enter_context(site(self._folder, workers="", **self.settings))
        self.api = self.site.api

    def start_worker(self):
        self.worker = self._stack.enter_context(worker(self._folder, workers=2, **self.settings))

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
        assert self.api.get(f"{run}/features.csv").content == self.expected["features.csv"]
        return " ".join(line["text"] for line in ended["log"])


@pytest.fixture(scope="module")
def lab(tmp_path_factory, study):
    with ExitStack() as stack:
        yield Lab(stack, tmp_path_factory.mktemp("lab"), study)


def test_killed_worker_processes(lab):
    run = lab.under_way()
    for process in lab.freeze():
        process.kill()
    assert "A worker died" in lab.ends_undisturbed(run)


def test_all_workers_killed(lab):
    run = lab.under_way()
    for process in (lab.worker, *lab.freeze()):
        process.kill()
    assert "No worker is running" in wait_for(lambda: lab.api.get(run).json()["waits_for"])
    lab.start_worker()
    assert "A worker died" in lab.ends_undisturbed(run)


def test_a_worker_frozen_past_its_lease(lab):
    run = lab.under_way()
    frozen, other = lab.freeze()
    other.resume()
    units = (
        f"SELECT string_agg(units::text, '' ORDER BY id) FROM units WHERE run_id = '{run[-16:]}'"
    )
    try:
        assert "A worker died or fell silent" in lab.ends_undisturbed(run)
        before = lab.sql(units)
    finally:
        frozen.resume()
    # Once it holds a unit of the next run, it has done what it could with the old one.
    lab.api.post(f"{lab.under_way()}/cancel")
    assert lab.sql(units) == before
    assert not gone(frozen)


def test_a_killed_site(lab):
    run = lab.under_way()
    lab.site.process.kill()
    lab.redis.ask("FLUSHALL")
    wait_for(lambda: lab.sql(f"SELECT status FROM runs WHERE id = '{run[-16:]}'") == "succeeded")
    lab.start_site()
    lab.ends_undisturbed(run)


def test_redis_flushed_then_restarted(lab):
    run = lab.under_way()
    lab.redis.ask("FLUSHALL")
    lab.redis.stop()
    lab.redis.start()
    lab.ends_undisturbed(run)


def test_redis_down_at_submit(lab):
    lab.redis.stop()
    run = start(lab.api, lab.cohort, **LONG)
    lab.redis.start()
    lab.ends_undisturbed(run)


def test_postgres_restarted(lab):
    run = lab.under_way()
    processes = lab.freeze()
    lab.postgres.stop()
    for process in processes:
        process.resume()
    assert [lab.api.get(url).status_code for url in (run, f"{lab.site.url}/readyz")] == [503, 503]
    wait_for(
        lambda: "missed a heartbeat" in lab.worker_log() or "could not store" in lab.worker_log()
    )
    lab.postgres.start()
    lab.ends_undisturbed(run)


def test_failed_writes_give_a_reason_and_a_retry_loses_nothing(lab):
    lab.sql(
        """CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN RAISE disk_full; END';
        CREATE TRIGGER no_space BEFORE UPDATE OF result ON units FOR EACH ROW
            WHEN (NEW.key LIKE 'fold%') EXECUTE FUNCTION no_space()"""
    )
    ended = settled(lab.api, run := start(lab.api, lab.cohort, **LONG))
    lab.sql("DROP TRIGGER no_space ON units")
    assert (ended["status"], "free space" in ended["error"]) == ("failed", True)
    lab.api.post(f"{run}/resume")
    lab.ends_undisturbed(run)


def test_cancelling_frees_the_workers(lab):
    endless = start(
        lab.api, lab.cohort, n_hidden=100_000, n_candidates=10_000, candidates_per_layer=1
    )
    wait_for(lab.both_busy)
    lab.api.post(f"{endless}/cancel")
    lab.ends_undisturbed(start(lab.api, lab.cohort, **LONG))


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux can limit another process's memory")
def test_a_unit_that_runs_out_of_memory(lab):
    lab.ends_undisturbed(lab.under_way())
    for process in computing(lab.worker):
        process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 2**26, psutil.RLIM_INFINITY))
    ended = settled(
        lab.api, start(lab.api, lab.cohort, n_hidden=256_000, n_rounds=1, n_candidates=100)
    )
    for process in computing(lab.worker):
        process.rlimit(psutil.RLIMIT_AS, (psutil.RLIM_INFINITY,) * 2)
    assert (ended["status"], "fewer hidden nodes" in ended["error"]) == ("failed", True)
