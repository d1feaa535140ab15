"""The commands as real processes, with real servers."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from elmscreen import read_cohort
from elmscreen.reporting.exports import all_files
from elmscreen_cli.main import main
from elmscreen_store.settings import Settings
from elmscreen_worker.supervisor import local_workers
from support.cohorts import run as run_here
from support.cohorts import write, zipped
from support.processes import (
    COMMAND,
    clean_environment,
    freeze_in_a_unit,
    gone,
    program,
    site,
    spare_port,
    wait_for,
    worker,
)
from support.rest import features_of_a_run, settled, start, upload
from support.servers import postgres_server, redis_server

ROOT = Path(__file__).parents[2]


def holds_a_unit(connection):
    return connection.execute("SELECT count(*) FROM units WHERE status = 'claimed'").fetchone()[0]


@pytest.mark.slow
def test_one_machine(tmp_path, study, expected_files, capsys):
    with site(tmp_path) as running:
        api = running.api
        assert running.printed(r"one-time link: (http\S+/setup/\S+)")
        assert main(["user", "invite", "new", "--data-dir", str(tmp_path / "data")]) == 0
        assert capsys.readouterr().out.startswith(f"{running.url}/setup/")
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


@pytest.mark.slow
def test_the_default_survives_a_killed_worker_and_site_and_leaves_no_orphan(tmp_path, study):
    with site(tmp_path, workers=1, lease_seconds=3) as first:
        cohort = upload(first.api, *study)
        settled(first.api, cohort)
        run = start(first.api, cohort, n_rounds=100)
        wait_for(lambda: first.api.get(run).json()["progress"] > 0.05)
        parent = psutil.Process(first.process.pid)
        [victim] = parent.children()
        with closing(sqlite3.connect(tmp_path / "data/elmscreen.sqlite")) as connection:
            freeze_in_a_unit([victim], partial(holds_a_unit, connection))
        victim.kill()
        wait_for(lambda: "A worker died" in str(first.api.get(run).json()["log"]))
        [successor] = parent.children()
        parent.kill()
        wait_for(lambda: gone(successor))
    with site(tmp_path) as second:
        assert settled(second.api, run)["status"] == "succeeded"
        undisturbed = run_here(read_cohort(study[0], labels=study[1]), n_rounds=100)
        assert (
            second.api.get(f"{run}/features.csv").content == all_files(undisturbed)["features.csv"]
        )


@pytest.mark.slow
def test_the_compose_files_commands_make_a_working_lab_server(tmp_path, study, expected_files):
    """No Docker engine is needed: each service's command runs as a plain process."""
    compose = [
        program("docker-compose"),
        "-f",
        ROOT / "docker-compose.yml",
        "--env-file",
        os.devnull,
    ]
    compose += ["--profile", "gpu", "config", "--format", "json"]
    bare = {"PATH": os.environ["PATH"]}
    assert b"PASSWORD" in subprocess.run(compose, capture_output=True, env=bare).stderr
    passwords = {"POSTGRES_PASSWORD": "first-secret", "REDIS_PASSWORD": "second-secret"}
    services = json.loads(subprocess.check_output(compose, env=bare | passwords))["services"]
    assert [name for name, service in services.items() if service.get("ports")] == ["site"]
    assert all(
        service["healthcheck"]["test"] and ("build" in service or service["user"])
        for service in services.values()
    )
    assert "\nUSER elmscreen" in (ROOT / "Dockerfile").read_text()
    assert services["gpu-worker"]["command"][2:] == ["--device", "gpu", "--workers", "1"]

    with (
        postgres_server("elmscreen", services["postgres"]["command"][1:]) as postgres,
        redis_server(services["redis"]["command"][1:], passwords["REDIS_PASSWORD"]) as redis,
    ):
        postgres.new_database("elmscreen")
        hosts = {
            "postgres:5432": urlsplit(postgres.url).port,
            "redis:6379": urlsplit(redis.url).port,
        }

        def settings_of(name):
            text = json.dumps(services[name]["environment"])
            for host, port in hosts.items():
                text = text.replace(host, f"127.0.0.1:{port}")
            variables = {
                k[10:].lower(): v for k, v in json.loads(text).items() if k.startswith("ELMSCREEN_")
            }
            return variables | {"public_url": "", "port": site_port}

        def healthy(name):
            check = [*COMMAND, *services[name]["healthcheck"]["test"][2:]]
            return subprocess.run(check, env=clean_environment(**settings_of(name))).returncode == 0

        site_port = spare_port()
        assert services["site"]["command"] == ["elmscreen", "serve"]
        with site(tmp_path, workers="", **settings_of("site")) as running:
            assert (healthy("site"), healthy("worker")) == (True, False)
            with worker(tmp_path, services["worker"]["command"][1:], **settings_of("worker")):
                assert features_of_a_run(running.api, *study) == expected_files["features.csv"]
                assert healthy("worker")
    assert not (tmp_path / "data").exists()

    lines = [
        *running.log.read_text().splitlines(),
        *(tmp_path / "worker.log").read_text().splitlines(),
    ]
    logs = [
        json.loads(line)
        for line in lines
        if not line.startswith(("ELMscreen is", "Set up", "Working"))
    ]
    assert {"Request", "Finished a unit."} <= {entry["message"] for entry in logs}
    assert not [
        text
        for text in ("elm_", "secret", "sub-0", "patient")
        if text in json.dumps(logs).replace("elmscreen_", "")
    ]


def test_the_documented_rest_example(tmp_path, study):
    [script] = re.findall(
        r"```python\n(import .*?httpx.*?)```", (ROOT / "docs/rest.md").read_text(), re.DOTALL
    )
    write(
        tmp_path / "matrices.zip",
        zipped({path.name: path.read_text() for path in study[0].iterdir()}),
    )
    write(tmp_path / "participants.csv", study[1].read_text())
    with site(tmp_path) as running:
        variables = {"ELMSCREEN_URL": running.url, "ELMSCREEN_TOKEN": running.token}
        output = subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=variables, text=True
        )
    assert "tell the groups apart" in output
    assert (tmp_path / "features.csv").read_text().startswith("feature,rank,weight")


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(tmp_path, study):
    with site(tmp_path, workers=1) as running:
        features_of_a_run(running.api, *study)
        [run] = running.api.get("/runs").json()
        ids = f'[parameters]\nrun_id = "{run["id"]}"\ncohort_id = "{run["cohort_id"]}"\n'
        fuzz = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{running.url}/openapi.json",
        ]
        fuzz += ["-H", f"Authorization: Bearer {running.token}", "--phases", "examples,fuzzing"]
        fuzz += ["-c", "not_a_server_error,response_schema_conformance", "--seed", "1"]
        fuzz += ["-n", os.environ.get("FUZZ_EXAMPLES", "8"), "--exclude-path-regex", "events$"]
        # Once on real ids, and once on ids of its own.
        for config, more in ((ids, ["--exclude-method", "DELETE"]), ("", [])):
            write(tmp_path / "schemathesis.toml", config)
            done = subprocess.run([*fuzz, *more], cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(("cores", "expected"), [(True, ["cpu"] * 3 + ["gpu"]), (False, ["gpu"])])
def test_one_process_serves_the_card(tmp_path, cores, expected):
    before = set(psutil.Process().children())
    with local_workers(Settings(data_dir=tmp_path, device="gpu"), 3, cores=cores):
        started = set(psutil.Process().children()) - before
        assert sorted(child.cmdline()[-2] for child in started) == expected
