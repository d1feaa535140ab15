"""Copying everything from one database to another: a backup, a restore, or a move to Postgres."""

from sqlalchemy import delete, func, insert, select, text

from elmscreen.problems import InputError, Problem
from elmscreen_store.database import Database
from elmscreen_store.models import Base, Token

_PASSING = {"attempts", "export_pieces", "probes", "site", "workers"}
# Rows of the other tables can be megabytes each.
_SMALL_ROWS = {"audit", "blobs", "masks", "tokens"}


def copy_database(source: Database, target: Database) -> int:
    """From one snapshot, so the source may be in use, and all or nothing. Returns the row count."""
    tables = [table for table in Base.metadata.sorted_tables if table.name not in _PASSING]
    n_rows = 0
    with source.engine.connect() as reader, target.engine.begin() as writer:
        writer.execute(delete(Token).where(Token.user_id.is_(None)))  # A first start's link.
        if any(writer.scalar(select(func.count()).select_from(table)) for table in tables):
            raise InputError(Problem("The target already holds data.", "Give an empty database."))
        is_sqlite = source.engine.name == "sqlite"
        reader.exec_driver_sql(
            "BEGIN" if is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        )
        for table in tables:
            options = {"yield_per": 1000 if table.name in _SMALL_ROWS else 20}
            for rows in (
                reader.execute(select(table), execution_options=options).mappings().partitions()
            ):
                writer.execute(insert(table), list(map(dict, rows)))
                n_rows += len(rows)
            if target.engine.name == "postgresql" and table.autoincrement_column is not None:
                sequence = f"pg_get_serial_sequence('{table.name}', 'id')"
                writer.execute(text(f"SELECT setval({sequence}, MAX(id)) FROM {table.name}"))
    return n_rows
