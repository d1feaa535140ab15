"""The commands that use the database: serve, worker and token."""

import logging
import os
import signal
import socket
import threading
from argparse import Namespace

from pydantic import ValidationError
from sqlalchemy.exc import ArgumentError, OperationalError

from elmscreen.devices import resolve_device
from elmscreen.problems import InputError, Problem
from elmscreen_cli.cores import worker_count
from elmscreen_cli.terminal import say
from elmscreen_store.database import Database
from elmscreen_store.settings import Settings
from elmscreen_store.wake import QUEUE
from elmscreen_web.services import accounts
from elmscreen_worker.supervisor import local_workers

_SHUTDOWN_SECONDS = 3


def _open(arguments: Namespace) -> Database:
    """Flags beat variables."""
    given = {name: getattr(arguments, name, None) for name in Settings.model_fields}
    try:
        database = Database(Settings(**{k: v for k, v in given.items() if v is not None}))
        database.migrate()
    except ValidationError as invalid:
        causes = (f"The setting {e['loc'][0]} is not valid: {e['msg']}." for e in invalid.errors())
        raise InputError(*map(Problem, causes)) from None
    except (ArgumentError, OperationalError) as error:
        cause = f"The database cannot be opened: {getattr(error, 'orig', error)}"
        raise InputError(Problem(cause, "Check ELMSCREEN_DATABASE_URL or --data-dir.")) from None
    return database


def create_token(arguments: Namespace) -> None:
    say(accounts.create_api_token(_open(arguments), arguments.user))


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        cause = f"Cannot listen on {settings.host}:{settings.port} ({error.strerror})."
        raise InputError(Problem(cause, "Choose another with --host or --port.")) from None


def serve(arguments: Namespace) -> None:
    import uvicorn

    from elmscreen_web.app import create_app

    logging.basicConfig(format="%(asctime)s site: %(message)s")
    database = _open(arguments)
    settings = database.settings
    listener = _listen(settings)
    # asyncio sets this only on sockets that it made; without it, small replies wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    host = socket.gethostname() if settings.host in ("0.0.0.0", "::") else settings.host
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    n_workers = (settings.workers or 0) if settings.broker_url else worker_count(settings.workers)
    # The access log would hold the one-time link.
    config = uvicorn.Config(
        create_app(database, closing=lambda: server.should_exit),
        log_level="warning",
        access_log=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    server: uvicorn.Server = uvicorn.Server(config)
    # uvicorn raises the signal again once it has stopped, and the workers must still be ended.
    signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
    with local_workers(settings, n_workers):
        say(f"ELMscreen is at {address}")
        if token := accounts.issue_setup_token(database):
            say(f"Set up the administrator with this one-time link: {address}/setup/{token}")
        server.run([listener])


def worker(arguments: Namespace) -> None:
    resolve_device(arguments.device)
    settings = _open(arguments).settings
    n_workers = max(1, worker_count(settings.workers))
    if settings.broker_url is None:
        stop = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: stop.set())
        with local_workers(settings, n_workers):
            say(f"{n_workers} workers are polling the database.")
            stop.wait()
        return
    os.environ.update(settings.as_environment())
    from elmscreen_worker.tasks import app

    options = [f"--queues={QUEUE}", f"--concurrency={n_workers}", "--loglevel=warning"]
    app.worker_main(
        ["worker", *options, "--without-gossip", "--without-mingle", "--without-heartbeat"]
    )
