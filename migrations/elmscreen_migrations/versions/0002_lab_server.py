"""Members, sharing, the audit log, workers, and a queue that is fair between users."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _required(name: str, kind: type, default: str | sa.False_) -> sa.Column[object]:
    return sa.Column(name, kind(), nullable=False, server_default=default)


def _columns(**kinds: type) -> list[sa.Column[object]]:
    return [sa.Column(name, kind(), nullable=False) for name, kind in kinds.items()]


def upgrade() -> None:
    op.create_table(
        "attempts",
        *_columns(id=sa.Integer, key=sa.Text, created_at=sa.Double),
        sa.PrimaryKeyConstraint("id", name="pk_attempts"),
    )
    op.create_table(
        "audit",
        *_columns(
            id=sa.Integer, created_at=sa.Double, user=sa.Text, action=sa.Text, detail=sa.Text
        ),
        sa.Column("cohort_id", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pk_audit"),
    )
    op.create_table(
        "workers",
        *_columns(id=sa.Text, host=sa.Text, version=sa.Text, device=sa.Text, slots=sa.Integer),
        *_columns(memory=sa.BigInteger, alive_until=sa.Double),
        sa.PrimaryKeyConstraint("id", name="pk_workers"),
    )
    op.create_table(
        "shares",
        *_columns(cohort_id=sa.Text, user_id=sa.Integer),
        sa.ForeignKeyConstraint(
            ["cohort_id"], ["cohorts.id"], "fk_shares_cohort_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_shares_user_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("cohort_id", "user_id", name="pk_shares"),
    )
    # No table is rebuilt: on SQLite, dropping the old one would cascade to its children's rows.
    added: dict[str, list[sa.Column[Any]]] = {
        "users": [
            sa.Column("email", sa.Text()),
            _required("disabled", sa.Boolean, sa.false()),
            _required("served_at", sa.Double, "0"),
        ],
        "tokens": [sa.Column("name", sa.Text())],
        "cohorts": [_required("shared_with_lab", sa.Boolean, sa.false())],
        "runs": [
            *(
                _required(name, sa.Double, "0")
                for name in ("done_cost", "total_cost", "paused_seconds")
            ),
            *(_required(name, sa.Boolean, sa.false()) for name in ("mailed", "hooked")),
            _required("memory", sa.BigInteger, "0"),
            _required("log", sa.JSON, "[]"),
            sa.Column("weights_so_far", sa.JSON()),
            sa.Column("request_key", sa.Text()),
        ],
        "units": [
            _required("owner_id", sa.Integer, "0"),
            _required("device", sa.Text, "cpu"),
            _required("memory", sa.BigInteger, "0"),
            sa.Column("worker_id", sa.Text()),
            sa.Column("seconds", sa.Double()),
        ],
    }
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column)
    op.execute(
        """UPDATE units SET owner_id = COALESCE(
            (SELECT owner_id FROM runs WHERE runs.id = run_id),
            (SELECT owner_id FROM cohorts WHERE cohorts.id = units.cohort_id))"""
    )
    op.execute(
        """UPDATE runs SET
            total_cost = later_cost
                + (SELECT COALESCE(SUM(cost), 0) FROM units WHERE run_id = runs.id),
            done_cost = (SELECT COALESCE(SUM(cost), 0) FROM units
                WHERE run_id = runs.id AND units.status = 'done')"""
    )
    op.execute(
        """DELETE FROM units WHERE kind = 'advance' AND status = 'pending' AND run_id IN
            (SELECT run_id FROM units WHERE kind = 'compute'
                AND status IN ('pending', 'running'))"""
    )
    op.drop_column("runs", "later_cost")
    op.drop_index("ix_units_queue", "units")
    op.create_index("ix_units_queue", "units", ["status", "owner_id", "position", "id"])
    op.create_index("ix_units_stage", "units", ["run_id", "status"])
    op.create_index("ix_runs_request", "runs", ["owner_id", "request_key"], unique=True)
    for table, name in [
        ("attempts", "key"),
        ("audit", "cohort_id"),
        ("runs", "created_at"),
        ("runs", "finished_at"),
    ]:
        op.create_index(f"ix_{table}_{name}", table, [name])
