"""Faults in a real lab server. Each run ends as an undisturbed one, or fails with a reason."""

from contextlib import ExitStack

import psutil
import pytest

from support.chaos import Chaos
from support.lab import LONG, Lab
from support.processes import computing, gone, wait_for
from support.rest import settled, start

pytestmark = pytest.mark.xdist_group("faults")


ENDLESS = {"n_hidden": 100_000, "n_candidates": 10_000, "candidates_per_layer": 1}


@pytest.fixture(scope="module")
def shared_lab(tmp_path_factory, study):
    with ExitStack() as stack:
        yield Lab(stack, tmp_path_factory.mktemp("lab"), study)


@pytest.fixture
def lab(shared_lab):
    if gone(shared_lab.worker):
        shared_lab.start_worker()
    return shared_lab


def test_killed_worker_processes(lab):
    run = lab.under_way()
    for process in lab.freeze():
        process.kill()
    assert "A worker died" in lab.ends_undisturbed(run)


@pytest.mark.slow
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


@pytest.mark.slow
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
    endless = start(lab.api, lab.cohort, **ENDLESS)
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


def test_random_faults_change_no_result(lab):
    """benchmarks/chaos.py does the same through 20 runs."""
    runs = [start(lab.api, lab.cohort, **LONG) for _ in range(2)]
    chaos = Chaos(lab, seed=0, most_seconds=0.5)
    chaos.strike_until_ended(runs, most_faults=4)
    assert chaos.struck.total() >= 2
    for run in runs:
        lab.ends_undisturbed(run)


@pytest.mark.parametrize("whom", ["the command", "every process"])
def test_a_worker_that_is_told_to_stop_gives_its_units_back(lab, whom):
    endless = start(lab.api, lab.cohort, **ENDLESS)
    wait_for(lab.both_busy)
    children = lab.worker.children() if whom == "every process" else []
    for process in (*children, lab.worker):
        process.terminate()
    wait_for(lambda: gone(lab.worker))
    units = f"FROM units WHERE run_id = '{endless[-16:]}' AND key LIKE 'rounds%' AND attempt > 0"
    assert lab.sql(f"SELECT string_agg(DISTINCT status || losses, '') {units}") == "waiting0"
    assert lab.api.get("/queue").json()["workers"] == []
    lab.api.post(f"{endless}/cancel")


@pytest.mark.slow
def test_a_batch_worker_finishes_what_waits_and_then_exits(shared_lab):
    if not gone((lab := shared_lab).worker):
        lab.worker.terminate()
    run = start(lab.api, lab.cohort, **LONG)
    lab.start_worker("--exit-when-idle", "1")
    assert lab.worker.wait(200) == 0
    assert lab.api.get(run).json()["status"] == "succeeded"
