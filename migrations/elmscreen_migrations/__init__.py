"""Alembic migrations, applied at start by `elmscreen_store.database.Database.migrate`."""
