"""Stored runs' settings and results, in the shape of version 0.3.0."""

import json
import zlib

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_RUNS = sa.table(
    "runs",
    *(sa.column(name) for name in ("id", "method", "preset")),
    *(sa.column(name, sa.JSON(none_as_null=True)) for name in ("settings", "summary")),
)
_TABLES = sa.table(
    "result_tables", sa.column("run_id"), sa.column("name"), sa.column("columns", sa.LargeBinary)
)


def upgrade() -> None:
    connection = op.get_bind()
    for run_id in connection.scalars(sa.select(_RUNS.c.id)).all():
        # Every start loads this file, and only a database that has runs needs the engine.
        from elmscreen.running import upgrades

        run = connection.execute(sa.select(_RUNS).where(_RUNS.c.id == run_id)).one()
        settings = upgrades.upgraded_settings(run.method, run.preset, run.settings)
        summary = run.summary and upgrades.upgraded_summary(run.summary)
        change = sa.update(_RUNS).where(_RUNS.c.id == run_id)
        connection.execute(change.values(settings=settings, summary=summary))
        features = (_TABLES.c.run_id == run_id, _TABLES.c.name == "features")
        if stored := connection.scalar(sa.select(_TABLES.c["columns"]).where(*features)):
            table = upgrades.upgraded_features(json.loads(zlib.decompress(stored)))
            columns = zlib.compress(json.dumps(table).encode())
            connection.execute(sa.update(_TABLES).where(*features).values(columns=columns))
