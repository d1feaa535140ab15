import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
from hypothesis import settings

from elmscreen import read_cohort
from support.cohorts import run, write_study
from support.processes import program, spare_port, started, wait_for

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_real_server(monkeypatch):
    """A developer's own database and broker must never be touched."""
    for name in list(os.environ):
        if name.startswith("ELMSCREEN_") and name != "ELMSCREEN_TEST_DATA":
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def data():
    if not (folder := os.environ.get("ELMSCREEN_TEST_DATA")):
        pytest.skip("ELMSCREEN_TEST_DATA does not name the folder of real data")
    return Path(folder)


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"))


@pytest.fixture(scope="session")
def expected_files(study):
    """What the library gives for the study. Every other interface must give the same."""
    return dict(run(read_cohort(study[0], labels=study[1])).files())


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="session")
def postgres():
    folders = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), os.environ["PATH"]]
    initdb = Path(program("initdb", path=os.pathsep.join(map(str, folders)))).resolve()
    user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root.
    port = spare_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        make = [initdb, "-D", "db", "-U", "test", "-A", "trust", "-E", "UTF8", "--locale=C", "-N"]
        subprocess.run(make, check=True, **options)
        serve = [
            initdb.with_name("postgres"),
            "-D",
            "db",
            "-F",
            "-h",
            "127.0.0.1",
            "-p",
            port,
            "-k",
            "",
        ]
        with started(serve, **options) as server:
            ready = [initdb.with_name("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
            wait_for(lambda: subprocess.run(ready).returncode == 0)
            yield f"postgresql://test@127.0.0.1:{port}"
            server.send_signal(2)  # A fast shutdown, which does not wait for clients.


@pytest.fixture
def postgres_url(postgres):
    name = f"test_{secrets.token_hex(4)}"
    with psycopg.connect(f"{postgres}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgres}/{name}"


@pytest.fixture
def redis_url(tmp_path):
    port = spare_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with started(command, cwd=tmp_path, stdout=subprocess.DEVNULL):
        wait_for(lambda: _listening(port))
        yield f"redis://127.0.0.1:{port}/0"
