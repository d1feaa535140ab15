"""The commands that use the database: the site, its workers, and looking after them."""

import os
import signal
import socket
import sys
import threading
from argparse import Namespace
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from http import HTTPStatus
from http.client import HTTPConnection
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from sqlalchemy.exc import ArgumentError, DBAPIError

from elmscreen.compute.devices import resolve_device
from elmscreen.compute.machine import worker_count
from elmscreen.methods.kfs.device import local_gpu
from elmscreen.problems import InputError, Problem, counted
from elmscreen_cli.terminal import say
from elmscreen_cli.warm_up import compiling
from elmscreen_store import site_address, workers
from elmscreen_store.database import SQLITE_FILE, Database, sqlite_path
from elmscreen_store.disk import refuse_network_folder
from elmscreen_store.logs import start_logging
from elmscreen_store.settings import Settings
from elmscreen_store.transfer import copy_database
from elmscreen_web.services import accounts, members
from elmscreen_worker.presence import ending_when_idle, present
from elmscreen_worker.supervisor import local_workers

_SHUTDOWN_SECONDS = 3


def _open(arguments: Namespace, *, to_copy: bool = False, **chosen: Any) -> Database:
    """Flags beat variables. A copy may be made on a network folder, or be taken off one."""
    given = {
        name: value
        for name in Settings.model_fields
        if (value := getattr(arguments, name, None)) is not None
    }
    try:
        settings = Settings(**given | chosen)
        if not to_copy and (path := sqlite_path(settings)):
            refuse_network_folder(path)
        database = Database(settings)
        database.migrate()
    except ValidationError as invalid:
        causes = (f"The setting {e['loc'][0]} is not valid: {e['msg']}." for e in invalid.errors())
        raise InputError(*map(Problem, causes)) from None
    except (ArgumentError, DBAPIError) as error:
        cause = f"The database cannot be opened: {getattr(error, 'orig', error)}"
        raise InputError(Problem(cause, "Check ELMSCREEN_DATABASE_URL or --data-dir.")) from None
    return database


def _open_beside_site(arguments: Namespace) -> Database:
    site_address.adopt(database := _open(arguments))
    return database


def invite(arguments: Namespace) -> None:
    from elmscreen_web.api.shapes import Invitation

    try:
        asked = Invitation(name=arguments.name, email=arguments.email, is_admin=arguments.admin)
        say(members.invite(_open_beside_site(arguments), None, **asked.model_dump()).link)
    except ValidationError as invalid:
        raise InputError(Problem(f"The {invalid.errors()[0]['loc'][0]} is not valid.")) from None


def reset(arguments: Namespace) -> None:
    database = _open_beside_site(arguments)
    with database.transaction() as session:
        user = members.required(session, arguments.name)
    say(members.reset(database, None, user.id).link)


def copy(arguments: Namespace) -> None:
    def at(place: str) -> Database:
        where = (
            {"database_url": place} if "://" in place else {"database_url": None, "data_dir": place}
        )
        return _open(arguments, to_copy=True, **({} if place == "-" else where))

    source = arguments.source
    if source != "-" and "://" not in source and not (Path(source) / SQLITE_FILE).exists():
        raise InputError(Problem(f"There is no {SQLITE_FILE} here.", "Name a data folder.", source))
    say(f"Copied {counted(copy_database(at(source), target := at(arguments.destination)), 'row')}.")
    target.engine.dispose()


def create_token(arguments: Namespace) -> None:
    say(accounts.create_api_token(_open(arguments), arguments.user))


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        cause = f"Cannot listen on {settings.host}:{settings.port} ({error.strerror})."
        raise InputError(Problem(cause, "Choose another with --host or --port.")) from None


def _device(settings: Settings) -> str:
    """A child checks the card, so that this process holds no context on it."""

    def has_gpu() -> bool:
        with ProcessPoolExecutor(1, get_context("spawn")) as child:
            try:
                return child.submit(local_gpu).result()
            except BrokenExecutor:
                raise InputError(Problem("The GPU's check crashed.", "Check the driver.")) from None

    return resolve_device(settings.device, lambda: bool(find_spec("cupy")) and has_gpu())


def serve(arguments: Namespace) -> None:
    import uvicorn

    from elmscreen_web.app import create_app

    database = _open(arguments)
    start_logging(settings := database.settings)
    listener = _listen(settings)
    # asyncio sets this only on sockets that it made; without it, small replies wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    settings.port = listener.getsockname()[1]
    site_address.record(database)
    n_workers = (settings.workers or 0) if settings.broker_url else worker_count(settings.workers)
    # uvicorn's access log would hold the one-time links.
    config = uvicorn.Config(
        create_app(database, closing=lambda: server.should_exit),
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    server: uvicorn.Server = uvicorn.Server(config)
    # uvicorn raises the signal again once it has stopped, and the workers must still be ended.
    signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
    device = _device(settings) if n_workers else "cpu"
    with (
        compiling(),
        present(database, n_workers, device) as inherited,
        local_workers(inherited, n_workers),
    ):
        say(f"ELMscreen is at {settings.link('')}")
        if token := accounts.issue_setup_token(database):
            link = settings.link(f"/setup/{token}")
            say(f"Set up the administrator with this one-time link: {link}")
        server.run([listener])


def worker(arguments: Namespace) -> None:
    database = _open(arguments)
    device = _device(database.settings)
    start_logging(database.settings)
    n_workers = max(1, worker_count(database.settings.workers))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with (
        compiling(),
        present(database, n_workers, device) as settings,
        ending_when_idle(database, settings),
    ):
        say(f"Working on {counted(n_workers, 'core')}{' and the GPU' * (device == 'gpu')}.")
        if settings.broker_url is None:
            stop = threading.Event()
            signal.signal(signal.SIGTERM, lambda *_: stop.set())
            with local_workers(settings, n_workers):
                stop.wait()
        else:
            os.environ.update(settings.as_environment())
            from elmscreen_worker.tasks import consume

            with local_workers(settings, n_workers, cores=False):
                consume(database, settings, n_workers)


def health(arguments: Namespace) -> None:
    if arguments.part == "site":
        settings = _open_beside_site(arguments).settings
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
        connection = HTTPConnection(host, settings.port, timeout=10)
        connection.request("GET", "/readyz")
        well = connection.getresponse().status == HTTPStatus.OK
    else:
        with _open(arguments).transaction() as session:
            well = any(worker.host == socket.gethostname() for worker in workers.alive(session))
    if not well:
        raise InputError(Problem(f"No {arguments.part} of this machine is ready."))
