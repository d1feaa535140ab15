"""Several cohorts from one upload."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("cohorts", sa.Column("upload_id", sa.Text()))
