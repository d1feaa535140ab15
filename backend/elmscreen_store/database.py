"""Connecting to SQLite or Postgres, and bringing the schema up to date."""

import logging
import os
import shutil
from contextlib import AbstractContextManager
from importlib.resources import files
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, delete, event, insert, make_url, select
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session, sessionmaker

from elmscreen.problems import InputError, Problem
from elmscreen_store.disk import is_lack_of_room
from elmscreen_store.models import Probe
from elmscreen_store.settings import Settings

SQLITE_FILE = "elmscreen.sqlite"
_MIGRATION_LOCK = 0x454C4D
# A large upload holds SQLite's one write lock for as long as it takes to store.
_SQLITE_WAIT_SECONDS = 120
_LEAST_FREE_BYTES = 16 * 2**20
_PROBE_BYTES = 2**20

logger = logging.getLogger(__name__)


def sqlite_path(settings: Settings) -> Path | None:
    """None if the database is of another kind."""
    if settings.database_url is None:
        return settings.data_dir.resolve() / SQLITE_FILE
    url = make_url(settings.database_url)
    return Path(url.database or "") if url.get_backend_name() == "sqlite" else None


def _engine(settings: Settings) -> Engine:
    if settings.database_url is None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = settings.data_dir.resolve() / SQLITE_FILE
        if not path.exists():  # Closing a second handle would drop this process's SQLite locks.
            path.touch(mode=0o600)
        url = URL.create("sqlite", database=str(path))
    else:
        url = make_url(settings.database_url)
    # Statements' parameters would put subject data into logs.
    options: dict[str, Any] = {"hide_parameters": True, "max_overflow": 40}
    if url.get_backend_name() in ("postgres", "postgresql"):
        # A process that freezes inside a transaction would hold its locks against all others.
        patience = f"-c idle_in_transaction_session_timeout={round(2 * settings.lease_seconds)}s"
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            connect_args={
                "connect_timeout": 10,
                "options": f"{url.query.get('options', '')} {patience}",
            },
            **options,
        )
    if url.get_backend_name() != "sqlite":
        cause = "ELMSCREEN_DATABASE_URL names an unsupported database."
        raise InputError(Problem(cause, "Give a postgresql:// or sqlite:// URL."))
    engine = create_engine(url, connect_args={"timeout": _SQLITE_WAIT_SECONDS}, **options)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")

    return engine


class Database:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine = _engine(settings)
        self._sessions = sessionmaker(self.engine, expire_on_commit=False)
        self._was_full = False
        event.listen(self.engine, "handle_error", self._note_failure)

    def _note_failure(self, context: ExceptionContext) -> None:
        self._was_full |= is_lack_of_room(context.original_exception)

    def transaction(self) -> AbstractContextManager[Session]:
        """Commits on leaving. On both databases each read sees the latest commit."""
        return self._sessions.begin()

    def forget_deleted(self) -> None:
        """SQLite's log would keep deleted rows. Postgres reclaims them by itself."""
        if self.engine.name == "sqlite":
            try:
                with self.engine.connect() as connection:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            except OperationalError:
                logger.warning("Deleted rows stay in SQLite's log until the disk has room.")

    def has_room(self) -> bool:
        """Raises if the database is down, or still refuses writes after it has refused one."""
        with self.engine.connect() as connection:
            connection.execute(select(1))
        if self._was_full:
            for statement in (insert(Probe).values(data=os.urandom(_PROBE_BYTES)), delete(Probe)):
                with self.engine.begin() as connection:
                    connection.execute(statement)
            self._was_full = False
            self.forget_deleted()
        path = sqlite_path(self.settings)
        return path is None or shutil.disk_usage(path).free >= _LEAST_FREE_BYTES

    def migrate(self, revision: str = "head") -> None:
        """Safe to call from several processes at once."""
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        location = str(files("elmscreen_migrations")).replace("%", "%%")
        config.set_main_option("script_location", location)
        with self.engine.begin() as connection:
            if self.engine.name == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, revision)
            except CommandError as error:
                cause = f"The database was written by a later version of ELMscreen ({error})."
                raise InputError(Problem(cause, "Upgrade ELMscreen.")) from None
