"""The commands as real processes, with real servers."""

import json
import subprocess

import redis

from support.processes import COMMAND, clean_environment, site, spare_port, started, wait_for
from support.rest import features_of_a_run, settled, start, upload


def test_one_machine(tmp_path, study, expected_files):
    with site(tmp_path) as running:
        api = running.api
        assert running.printed(r"one-time link: (http\S+/setup/\S+)")
        assert features_of_a_run(api, *study) == expected_files["features.csv"]
        run = start(api, f"/cohorts/{api.get('/cohorts').json()[0]['id']}", n_rounds=3000)
        with api.stream("GET", f"{run}/events") as stream:
            events = (
                json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:")
            )
            assert next(event for event in events if event["seconds_left"])["status"] == "running"
            running.process.terminate()  # The open stream must not hold it up.
            assert running.process.wait(30) == 0
    assert "Traceback" not in running.log.read_text()
    assert (tmp_path / "data/elmscreen.sqlite").stat().st_mode & 0o077 == 0


def test_a_run_survives_a_killed_site_and_leaves_no_worker_behind(tmp_path, study):
    def workers(of):
        found = subprocess.run(["ps", "-o", "pid=,stat=", *of], capture_output=True, text=True)
        return [line.split()[0] for line in found.stdout.splitlines() if "Z" not in line]

    with site(tmp_path, workers=1) as first:
        cohort = upload(first.api, *study)
        settled(first.api, cohort)
        run = start(first.api, cohort, n_rounds=100)
        wait_for(lambda: first.api.get(run).json()["progress"] > 0.1)
        everyone = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True).splitlines()
        [child] = [
            pid for pid, parent in map(str.split, everyone) if int(parent) == first.process.pid
        ]
        first.process.kill()
        wait_for(lambda: not workers(["-p", child]))
    with site(tmp_path) as second:
        assert settled(second.api, run)["status"] == "succeeded"
        undisturbed = features_of_a_run(second.api, *study, n_rounds=100)
        assert second.api.get(f"{run}/features.csv").content == undisturbed


def test_postgres_redis_and_a_celery_worker(
    tmp_path, study, expected_files, postgres_url, redis_url
):
    urls = {"database_url": postgres_url, "broker_url": redis_url}
    with site(tmp_path, workers="", **urls) as running, redis.from_url(redis_url) as broker:
        # With no worker yet, the wake-up waits in Redis. Losing it must lose no work.
        early = upload(running.api, *study)
        assert broker.llen("cpu") > 0
        broker.flushall()
        assert running.api.get(early).json()["status"] == "reading"
        with started(
            [*COMMAND, "worker", "--workers", 2], env=clean_environment(**urls), cwd=tmp_path
        ):
            assert settled(running.api, early)["status"] == "ready"
            assert features_of_a_run(running.api, *study) == expected_files["features.csv"]
    assert not (tmp_path / "data").exists()


def test_an_upload_is_accepted_while_the_broker_is_down(tmp_path, study):
    with site(tmp_path, workers=1, broker_url=f"redis://127.0.0.1:{spare_port()}") as running:
        assert settled(running.api, upload(running.api, *study))["status"] == "ready"
        assert running.printed("(broker cannot be reached)")
