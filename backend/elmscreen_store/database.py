"""Connecting to SQLite or Postgres, and bringing the schema up to date."""

from contextlib import AbstractContextManager
from importlib.resources import files
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.orm import Session, sessionmaker

from elmscreen.problems import InputError, Problem
from elmscreen_store.settings import Settings

SQLITE_FILE = "elmscreen.sqlite"
_MIGRATION_LOCK = 0x454C4D
# A large upload holds SQLite's one write lock for as long as it takes to store.
_SQLITE_WAIT_SECONDS = 120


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
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            connect_args={"connect_timeout": 10},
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

    def transaction(self) -> AbstractContextManager[Session]:
        """Commits on leaving. On both databases each read sees the latest commit."""
        return self._sessions.begin()

    def forget_deleted(self) -> None:
        """SQLite's log would keep deleted rows. Postgres reclaims them by itself."""
        if self.engine.name == "sqlite":
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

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
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, revision)
            except CommandError as error:
                cause = f"The database was written by a later version of ELMscreen ({error})."
                raise InputError(Problem(cause, "Upgrade ELMscreen.")) from None
