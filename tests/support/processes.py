"""Real servers on spare ports of this machine."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest

COMMAND = [sys.executable, "-m", "elmscreen_cli"]


def need(available, what):
    """Skip without it, except in CI, where a skip would hide a broken set-up."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return available


def program(*names, path=None):
    executable = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    return need(executable, names[0])


def spare_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "Timed out."
        time.sleep(0.05)
    return outcome


def clean_environment(**settings):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("ELMSCREEN_")}
    return kept | {f"ELMSCREEN_{name.upper()}": str(value) for name, value in settings.items()}


@contextmanager
def started(command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()


class Site:
    def __init__(self, process, log, environment, command):
        self.process, self.log = process, log
        self.url = wait_for(lambda: self.printed(r"is at (\S+)"))
        token = subprocess.check_output([*command, "token", "create"], env=environment, text=True)
        self.token = token.strip()
        headers = {"Authorization": f"Bearer {self.token}"}
        self.api = httpx.Client(
            base_url=f"{self.url}/api/v1", headers=headers, timeout=60, trust_env=False
        )

    def printed(self, pattern):
        assert self.process.poll() is None, self.log.read_text()
        match = re.search(pattern, self.log.read_text())
        return match and match[1]


@contextmanager
def site(folder, command=COMMAND, **settings):
    environment = clean_environment(
        **{"data_dir": folder / "data", "port": 0, "workers": 2, **settings}
    )
    log = folder / "site.log"
    with (
        log.open("w") as output,
        started(
            [*command, "serve"], env=environment, stdout=output, stderr=output, cwd=folder
        ) as process,
    ):
        running = Site(process, log, environment, command)
        with running.api:
            yield running


@contextmanager
def worker(folder, arguments=("worker",), **settings):
    """Whatever a test has done to it, none of its processes is left afterwards."""
    log = (folder / "worker.log").open("a")
    options = {"stdout": log, "stderr": log, "cwd": folder, "start_new_session": True}
    with (
        log,
        subprocess.Popen(
            [*COMMAND, *arguments], env=clean_environment(**settings), **options
        ) as process,
    ):
        try:
            yield psutil.Process(process.pid)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def computing(parent):
    """The children that take units, which are those that yield the processor."""
    return [child for child in parent.children() if child.nice() > parent.nice()]


def freeze_in_a_unit(processes, hold_units):
    """Suspend them at a moment when ``hold_units()`` is true, so that a fault is sure to strike."""

    def caught():
        for process in processes:
            process.suspend()
        wait_for(lambda: all(p.status() == psutil.STATUS_STOPPED for p in processes))
        if hold_units():
            return True
        for process in processes:
            process.resume()
        return False

    wait_for(caught)


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
