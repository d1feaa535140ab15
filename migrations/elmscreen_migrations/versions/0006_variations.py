"""What a run varies, and what kind of cause made it fail."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("runs", sa.Column("vary", sa.JSON(none_as_null=True)))
    op.add_column("runs", sa.Column("fault", sa.Text()))
