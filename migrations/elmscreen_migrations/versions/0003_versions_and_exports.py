"""The version that computes a run, what tells uploads apart, and copies that spare the site."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _create(table: str, key: list[str], *more: sa.schema.SchemaItem, **required: type) -> None:
    op.create_table(
        table,
        *(sa.Column(name, kind(), nullable=False) for name, kind in required.items()),
        *more,
        sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"),
    )


def _part_of(parent: str, table: str, column: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [f"{parent}.id"], name, ondelete="CASCADE")


def upgrade() -> None:
    for table, name in [("runs", "version"), ("runs", "started_by"), ("units", "version")]:
        op.add_column(table, sa.Column(name, sa.Text(), nullable=False, server_default=""))
    op.add_column("attempts", sa.Column("name_digest", sa.Text()))
    op.add_column("blobs", sa.Column("sha256", sa.Text()))
    op.add_column("blobs", sa.Column("upload", sa.Integer(), nullable=False, server_default="0"))
    public_url = sa.Column("public_url", sa.Text())
    _create("site", ["id"], public_url, id=sa.Integer, host=sa.Text, port=sa.Integer)
    _create("probes", ["id"], id=sa.Integer, data=sa.LargeBinary)
    _create(
        "column_blocks",
        ["blob_id", "of_regions", "first_column"],
        _part_of("blobs", "column_blocks", "blob_id"),
        blob_id=sa.Integer,
        of_regions=sa.Boolean,
        first_column=sa.Integer,
        data=sa.LargeBinary,
    )
    _create(
        "export_pieces",
        ["run_id", "name", "position"],
        _part_of("runs", "export_pieces", "run_id"),
        run_id=sa.Text,
        name=sa.Text,
        position=sa.Integer,
        stamp=sa.Text,
        data=sa.LargeBinary,
    )
    op.execute("UPDATE runs SET started_by = (SELECT name FROM users WHERE users.id = owner_id)")
    # An earlier version's worker may still be running. The site queues this work anew at its start.
    op.execute("UPDATE units SET status = 'dropped' WHERE status IN ('pending', 'running')")
