import logging
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import select, update
from sqlalchemy.exc import DBAPIError

from elmscreen.running.plan import ScreeningPlan
from elmscreen_store import jobs, queue, wake, workers
from elmscreen_store.database import Database
from elmscreen_store.models import Unit, Worker
from elmscreen_worker import reading, running, work
from elmscreen_worker.presence import present
from elmscreen_worker.work import work_once
from support.rest import created, start, upload


def lapse(database):
    with database.transaction() as session:
        session.execute(update(Unit).values(lease_until=0))


def test_no_unit_is_claimed_twice_and_no_stage_advances_early(api, database, cohort):
    for _ in range(5):
        start(api, cohort)
        work_once(database)
    with ThreadPoolExecutor(8) as pool:
        claims = list(filter(None, pool.map(lambda _: queue.claim(database), range(80))))
    assert len({claim.id for claim in claims}) == len(claims) == 5 * 12
    assert {claim.kind for claim in claims} == {"compute"}


def test_a_short_run_is_not_stuck_behind_a_long_one(api, database, cohort):
    long = start(api, cohort, n_rounds=1000)
    while not api.get(long).json()["weights_so_far"]:
        work_once(database)
    short = start(api, cohort)
    while api.get(short).json()["status"] != "succeeded":
        work_once(database)
    waiting = api.get(long).json()
    assert 0 < waiting["progress"] < 0.5
    assert waiting["weights_so_far"]["n_rounds"] >= max(waiting["weights_so_far"]["weights"]) > 0
    steps = [line["text"].split(":")[0] for line in waiting["log"] if not line["is_answer"]]
    assert steps == ["Queued.", "Screening"]
    figure, findings = (line["text"] for line in waiting["log"] if line["is_answer"])
    assert ("balanced accuracy" in figure, "confirms" in findings) == (True, True)


def test_a_user_with_one_run_gets_as_many_workers_as_one_with_five(api, member, database, cohort):
    api.put(f"{cohort}/sharing", json={"lab": True})
    for _ in range(5):
        start(api, cohort)
        work_once(database)
    single = start(member("other"), cohort)[-16:]
    assert work_once(database).run_id == single
    assert sum(queue.claim(database).run_id == single for _ in range(10)) == 5


def test_memory_decides_what_is_accepted_and_who_takes_it(api, database, cohort):
    body = {"cohort_id": cohort[-16:], "settings": {"n_hidden": 256_000}}
    accepted = created(api.post("/runs", json=body))
    assert "No worker is running" in api.get(accepted).json()["waits_for"]
    database.settings.memory_gb = 0.5
    with present(database, 4, "cpu") as settings:
        refusal = api.post("/runs/estimate", json=body)
        assert (refusal.status_code, "has 0.5 GB" in refusal.json()["detail"]) == (422, True)
        assert "that the run needs" in api.get("/queue").json()["runs"][0]["waits_for"]
        expected = api.post("/runs/estimate", json={"cohort_id": cohort[-16:]}).json()
        assert (expected["n_workers"], expected["seconds"] > 0) == (1, True)
        small = start(api, cohort)
        limited = Database(settings)
        assert work_once(limited).run_id == small[-16:]
        assert [bool(queue.claim(limited)) for _ in range(2)] == [True, False]
        assert api.get("/queue").json()["workers"][0]["busy"] == 1
        metrics = text_string_to_metric_families(api.get("http://testserver/metrics").text)
        values = {
            (s.name, *s.labels.values()): s.value for family in metrics for s in family.samples
        }
        assert (values["elmscreen_worker_slots", "cpu"], values["elmscreen_runs", "queued"]) == (
            4,
            1,
        )
        limited.engine.dispose()
    assert api.get("/queue").json()["workers"] == []


def test_a_worker_that_lost_its_lease_cannot_write(api, database, drain, cohort, expected_files):
    run = start(api, cohort)
    work_once(database)
    frozen = queue.claim(database)
    lapse(database)
    successor = queue.claim(database)
    assert (successor.id, successor.attempt, successor.losses) == (frozen.id, 2, 1)
    assert not queue.heartbeat(database, frozen, 0.5)
    with database.transaction() as session:
        assert not queue.finish(session, frozen, result=b"stale")
    queue.release(database, successor)
    drain()
    assert api.get(f"{run}/features.csv").content == expected_files["features.csv"]


def test_five_lost_attempts_fail_the_run_with_a_reason(api, database, drain, cohort):
    run = start(api, cohort)
    for _ in range(5):  # A worker that is asked to stop loses nothing.
        queue.release(database, queue.claim(database))
    for _ in range(5):
        assert queue.claim(database).losses < 5
        lapse(database)
    drain()
    ended = api.get(run).json()
    assert (ended["status"], "lack of memory" in ended["error"]) == ("failed", True)


def test_cancelling_stops_the_unit_under_way(api, database, cohort, monkeypatch):
    begun = threading.Event()

    def endless(self, key, results, report):
        begun.set()
        while True:
            report(0.5)

    monkeypatch.setattr(ScreeningPlan, "compute", endless)
    run = start(api, cohort)
    work_once(database)
    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(work_once, database)
        begun.wait()
        assert api.post(f"{run}/cancel").json()["status"] == "cancelled"
        worker.result()
    assert (work_once(database), api.get(run).json()["status"]) == (None, "cancelled")


@pytest.mark.parametrize(
    ("error", "reason"), [(MemoryError, "out of memory"), (KeyError, "internal error")]
)
def test_a_unit_that_raises_fails_its_run(api, drain, cohort, monkeypatch, error, reason):
    def broken(*_):
        raise error

    monkeypatch.setattr(ScreeningPlan, "compute", broken)
    run = start(api, cohort)
    drain()
    assert reason in api.get(run).json()["error"]
    assert reason in api.get(f"http://testserver{run}").text


def test_a_parsers_crash_fails_that_upload_alone(api, database, tmp_path, study, monkeypatch):
    crashing = (
        "import os, runpy, scipy.io; scipy.io.whosmat = lambda file: os.kill(os.getpid(), 11);"
        " runpy.run_module('elmscreen_worker.reader', run_name='__main__')"
    )
    monkeypatch.setattr(reading, "CHILD", [sys.executable, "-c", crashing])
    (tmp_path / "in").mkdir()
    (tmp_path / "in/bad.mat").write_bytes(b"x")
    bad, good = upload(api, tmp_path / "in"), upload(api, *study)
    while work_once(database):
        pass
    failed = api.get(bad).json()
    assert (failed["status"], failed["problems"][0]["file"]) == ("failed", "bad.mat")
    assert api.get(good).json()["status"] == "ready"


def test_auto_takes_a_gpu_worker_while_one_is_alive(api, database, drain, cohort, gpu):
    small = {"device": "auto", "n_rounds": 1, "n_folds": 2, "n_hidden": 40}
    with present(database, 1, gpu) as settings:
        run = start(api, cohort, **small)
        limited = Database(settings)
        assert api.get(start(api, cohort, method="sfs")).json()["settings"]["device"] == "cpu"
    with present(database, 1, "cpu"):
        drain()
        assert "No GPU worker" in api.get(run).json()["waits_for"]
        assert api.get(start(api, cohort, **small)).json()["settings"]["device"] == "cpu"
    while work_once(limited, device=gpu) or work_once(limited):
        pass
    limited.engine.dispose()
    assert api.get(f"{run}/provenance.json").json()["device"] == "gpu"


def test_workers_of_other_versions_get_no_work_and_are_shown(api, database, cohort):
    run = start(api, cohort)
    work_once(database)
    queue.claim(database)
    with database.transaction() as session:
        # All that a worker of 0.1.0 or 0.2.0 would claim, or take from a lapsed lease.
        assert not session.scalars(
            select(Unit).where(Unit.status.in_(["pending", "running"]))
        ).all()
        session.execute(update(Unit).values(version="9.9.9"))
        old = Worker(id="old", host="node", version="0.2.0", device="cpu", slots=8, memory=2**40)
        workers.announce(session, old, 60)
    assert queue.claim(database) is None
    assert "No worker has the site's version" in api.get(run).json()["waits_for"]
    assert api.get("/queue").json()["workers"][0]["mismatched"]
    assert "A mismatched worker gets no work" in api.get("http://testserver/queue").text


@pytest.mark.parametrize("unit", ["compute", "advance"])
def test_deleting_a_run_under_way_logs_nothing(api, database, cohort, unit, monkeypatch, caplog):
    run = start(api, cohort)
    if unit == "compute":
        work_once(database)
    handler = work._HANDLERS[unit]

    def deleted_meanwhile(*arguments):
        assert api.delete(run).status_code == 204
        running._kept_plan.cache_clear()
        handler(*arguments)

    monkeypatch.setitem(work._HANDLERS, unit, deleted_meanwhile)
    assert work_once(database).kind == unit
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_wake_ups_do_not_pile_up_while_nobody_takes_them(api, database, cohort, redis_url):
    start(api, cohort)
    work_once(database)
    database.settings.broker_url = redis_url
    for _ in range(20):
        wake.sweep(database)
    with redis.from_url(redis_url) as broker:
        assert broker.llen(wake.QUEUE) == 1


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_a_process_that_freezes_with_a_lock_loses_it(api, database, cohort):
    run = start(api, cohort)
    frozen = Database(database.settings.model_copy(update={"lease_seconds": 0.5}))
    with pytest.raises(DBAPIError), frozen.transaction() as session:
        jobs.locked_run(session, run[-16:])
        cancelled = api.post(f"{run}/cancel").json()
    frozen.engine.dispose()
    assert cancelled["status"] == "cancelled"
