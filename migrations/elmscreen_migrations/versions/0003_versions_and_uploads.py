"""The version that computes a run and its units, and what tells one upload from another."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table in ("runs", "units"):
        op.add_column(table, sa.Column("version", sa.Text(), nullable=False, server_default=""))
    op.add_column("blobs", sa.Column("sha256", sa.Text()))
    op.add_column("blobs", sa.Column("upload", sa.Integer(), nullable=False, server_default="0"))
    # An earlier version's worker may still be running. The site queues this work anew at its start.
    op.execute("UPDATE units SET status = 'dropped' WHERE status IN ('pending', 'running')")
