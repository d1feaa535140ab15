"""Postgres, Redis and a mail server on spare ports, which a test can stop and start again."""

import email.policy
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil
import psycopg
import redis
from aiosmtpd.controller import Controller

from support.processes import program, spare_port, wait_for


class Server:
    def __init__(self, command, url, **options):
        self.url = url
        self._command = list(map(str, command))
        self._options = options

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(self._command, **quiet, **self._options)
        wait_for(self._answers)

    def stop(self):
        self._process.send_signal(signal.SIGQUIT)  # As a crash would, without saving.
        self._process.wait()

    def processes(self):
        parent = psutil.Process(self._process.pid)
        return [parent, *parent.children()]

    @contextmanager
    def running(self):
        self.start()
        try:
            yield self
        finally:
            self.stop()


class Postgres(Server):
    def _answers(self):
        try:
            psycopg.connect(f"{self.url}/postgres").close()
        except psycopg.OperationalError:
            return False
        return True

    def new_database(self, name=None):
        name = name or f"test_{secrets.token_hex(4)}"
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"


class Redis(Server):
    def _answers(self):
        try:
            return self.ask("PING")
        except redis.ConnectionError:
            return False

    def ask(self, *words):
        with redis.from_url(self.url) as client:
            return client.execute_command(*words)

    def stop(self):
        self._process.kill()
        self._process.wait()


@contextmanager
def postgres_server(user="test", arguments=()):
    folders = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), os.environ["PATH"]]
    initdb = Path(program("initdb", path=os.pathsep.join(map(str, folders)))).resolve()
    owner = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    port = spare_port()
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, owner)
        make = [initdb, "-D", "db", "-U", user, "-A", "trust", "-E", "UTF8", "--locale=C", "-N"]
        subprocess.run(make, check=True, stdout=subprocess.DEVNULL, user=owner, cwd=folder)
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
        url = f"postgresql://{user}@127.0.0.1:{port}"
        with Postgres([*serve, *arguments], url, user=owner, cwd=folder).running() as server:
            yield server


@contextmanager
def redis_server(arguments=("--save", ""), password=""):
    port = spare_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, *arguments]
    url = f"redis://:{password}@127.0.0.1:{port}/0"
    with (
        tempfile.TemporaryDirectory() as folder,
        Redis(command, url, cwd=folder).running() as server,
    ):
        yield server


@contextmanager
def mail_server(**options):
    """Yields the list of what it has received, with its ``url`` and ``port``."""

    class Outbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    server = Controller(received := Outbox(), "127.0.0.1", spare_port(), **options)
    server.start()
    received.port = server.port
    received.url = f"smtp://127.0.0.1:{server.port}"
    try:
        yield received
    finally:
        server.stop()
