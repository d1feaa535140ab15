import os
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings

from elmscreen import read_cohort
from elmscreen.compute import devices
from elmscreen.compute.compiled import is_compiled
from elmscreen.compute.devices import using
from elmscreen.compute.gpu import runtime
from elmscreen.methods.kfs import device as local
from elmscreen.reporting.exports import all_files
from support.cohorts import run, write_study
from support.pretend_gpu import pretend_cupy
from support.servers import postgres_server, redis_server

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_real_server(monkeypatch):
    """A developer's own database and broker must never be touched."""
    for name in list(os.environ):
        if name.startswith("ELMSCREEN_") and name != "ELMSCREEN_TEST_DATA":
            monkeypatch.delenv(name)


@pytest.fixture(scope="session", autouse=True)
def _lanes_in_threads():
    """For apps inside the tests' process. A site that a test starts has real children."""

    class Threads(ThreadPoolExecutor):
        def shutdown(self, kill_workers=False):
            super().shutdown()

    with patch("elmscreen_web.lanes._start_child", lambda settings: Threads(1)):
        yield


def pytest_sessionstart():
    """Once, where every process that the tests start would otherwise compile by itself."""
    if not is_compiled():
        subprocess.run([sys.executable, "-m", "elmscreen_cli.warm_up"], check=True)


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also the slow tests, on both databases")


def _is_second_database(item):
    """A test for either database takes one, by its name. The queue's tests take both."""
    database = getattr(item, "callspec", None) and item.callspec.params.get("database")
    if not database or any("database" in m.args[0] for m in item.iter_markers("parametrize")):
        return False
    first = ("sqlite", "postgres")[zlib.crc32(item.originalname.encode()) % 2]
    return database != first and item.path.name != "test_queue.py"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """The browser's tests share one site, so they go to one process."""
    for item in items:
        if item.path.parent.name == "browser":
            item.add_marker(pytest.mark.xdist_group("browser"))
    if not config.getoption("--all"):
        extra = [i for i in items if i.get_closest_marker("slow") or _is_second_database(i)]
        config.hook.pytest_deselected(items=extra)
        items[:] = [item for item in items if item not in extra]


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
    return all_files(run(read_cohort(study[0], labels=study[1])))


@pytest.fixture(scope="session")
def _cupy(tmp_path_factory):
    return None if local.local_gpu() else pretend_cupy(tmp_path_factory.mktemp("cuda"))


@pytest.fixture
def gpu(_cupy, monkeypatch):
    """A real one if there is one. No test may pass by falling back on the CPU."""
    if _cupy is not None:
        monkeypatch.setattr(runtime, "_cupy", lambda: _cupy)
        monkeypatch.setattr(local, "find_spec", lambda name: True)
    monkeypatch.setattr("elmscreen.methods.kfs.settings.FEWEST_GPU_NODES", 10)
    monkeypatch.setattr(devices.logger, "warning", lambda *words: pytest.fail(str(words)))
    return "gpu"


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    with using(request.getfixturevalue("gpu") if request.param == "gpu" else "cpu"):
        yield request.param


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture
def redis_url():
    with redis_server() as server:
        yield server.url
