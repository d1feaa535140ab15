"""The tables. A change here needs a migration; a test compares the two."""

import secrets
from enum import StrEnum
from typing import Annotated, Any, ClassVar, cast

from sqlalchemy import (
    JSON,
    BigInteger,
    Double,
    ForeignKey,
    Index,
    LargeBinary,
    MetaData,
    Text,
    false,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from elmscreen import __version__
from elmscreen.evaluation.summary import Summary
from elmscreen.problems import Problem
from elmscreen.running.execution import WeightsSoFar
from elmscreen.running.spec import RunSpec, class_problems
from elmscreen_store.clock import Now


class CohortStatus(StrEnum):
    UPLOADING = "uploading"
    READING = "reading"
    NEEDS_INPUT = "needs_input"
    READY = "ready"
    FAILED = "failed"


class RunStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE_RUN = (RunStatus.QUEUED, RunStatus.RUNNING)


class Fault(StrEnum):
    """What must change before a failed run can succeed. With none, trying again may do."""

    SETTINGS = "settings"
    COHORT = "cohort"
    MEMORY = "memory"
    """Smaller settings, or a worker with more to spare."""


class UnitStatus(StrEnum):
    """Workers before 0.3.0 heed no version, and take whatever is "pending" or "running"."""

    WAITING = "waiting"
    CLAIMED = "claimed"
    DONE = "done"
    DROPPED = "dropped"


class UnitKind(StrEnum):
    READ = "read"
    """Turn a cohort's files into its data."""
    COMPUTE = "compute"
    """One unit of a run's plan."""
    ADVANCE = "advance"
    """Added once the run's other units are done: queue the next stage, or store the result."""


class Origin(StrEnum):
    UPLOAD = "upload"
    EXAMPLE = "example"
    JOIN = "join"


class Role(StrEnum):
    FILE = "file"
    LABELS = "labels"
    """An upload that is read only if an option names it."""
    PART = "part"
    """The data of one of the cohorts that were joined."""
    DATA = "data"
    ROSTER = "roster"
    """The subjects' columns before rules and matching, for the counts on the cohort's page."""


class TokenKind(StrEnum):
    API = "api"
    SESSION = "session"
    SETUP = "setup"
    """A one-time link that sets a password. One with no user sets up the administrator."""


class Action(StrEnum):
    UPLOAD = "upload"
    DOWNLOAD = "download"
    SHARE = "share"
    DELETE = "delete"
    ACCOUNT = "account"


PublicId = Annotated[str, mapped_column(primary_key=True, default=lambda: secrets.token_hex(8))]
CreatedAt = Annotated[float, mapped_column(default=Now())]
Flag = Annotated[bool, mapped_column(default=False, server_default=false())]
Zero = Annotated[float, mapped_column(default=0, server_default="0")]
Version = Annotated[str, mapped_column(default=__version__, server_default="")]
"""Of ELMscreen. Empty in rows from before 0.3.0."""
ByteCount = Annotated[int, mapped_column(BigInteger, default=0, server_default="0")]


def _part_of(table: str, **options: Any) -> Any:
    index = not options.get("primary_key")
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), index=index, **options)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(column_0_label)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        float: Double,
        bytes: LargeBinary,
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON(none_as_null=True),
    }


class User(Base):
    __tablename__ = "users"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str | None]
    is_admin: Mapped[bool]
    created_at: Mapped[CreatedAt]
    email: Mapped[str | None]
    disabled: Mapped[Flag]
    served_at: Mapped[Zero]
    """When a worker last took one of this user's units."""

    @property
    def has_password(self) -> bool:
        return self.password_hash is not None


class Token(Base):
    __tablename__ = "tokens"

    digest: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    user_id: Mapped[int | None] = _part_of("users")
    created_at: Mapped[CreatedAt]
    expires_at: Mapped[float | None]
    name: Mapped[str | None]

    @property
    def id(self) -> str:
        return self.digest[:16]


class Attempt(Base):
    """A recent try at signing in that has not succeeded."""

    __tablename__ = "attempts"

    id: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(index=True)
    name_digest: Mapped[str | None]
    """Of the name that was tried."""
    created_at: Mapped[CreatedAt]


class AuditEntry(Base):
    """It outlives what it tells of, so it holds ids and counts, never a file's or cohort's name."""

    __tablename__ = "audit"

    id: Mapped[int] = mapped_column(primary_key=True)
    created_at: Mapped[CreatedAt]
    user: Mapped[str]
    action: Mapped[str]
    cohort_id: Mapped[str | None] = mapped_column(index=True)
    detail: Mapped[str]


class Worker(Base):
    """One ``serve`` or ``worker`` command, with its processes."""

    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    host: Mapped[str]
    version: Mapped[str]
    device: Mapped[str]
    slots: Mapped[int]
    memory: Mapped[int] = mapped_column(BigInteger)
    alive_until: Mapped[float]

    @property
    def is_of_this_version(self) -> bool:
        return self.version == __version__


class Site(Base):
    """Where the site listens, so that other commands can print links to it. At most one row."""

    __tablename__ = "site"

    id: Mapped[int] = mapped_column(primary_key=True)
    host: Mapped[str]
    port: Mapped[int]
    public_url: Mapped[str | None]


class Probe(Base):
    """Written and deleted at once, to learn whether a disk that was full has room again."""

    __tablename__ = "probes"

    id: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class Cohort(Base):
    __tablename__ = "cohorts"

    id: Mapped[PublicId]
    owner_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    name: Mapped[str]
    origin: Mapped[str]
    status: Mapped[str]
    progress: Mapped[float] = mapped_column(default=0)
    options: Mapped[dict[str, Any]] = mapped_column(default=dict)
    problems: Mapped[list[Any]] = mapped_column(default=list)
    description: Mapped[dict[str, Any] | None]
    review: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    data_id: Mapped[int | None]
    """The blob of the latest reading. A run keeps the one that it was started on."""
    created_at: Mapped[CreatedAt]
    shared_with_lab: Mapped[Flag]
    upload_id: Mapped[str | None]
    """The cohort whose files this one is read from, if it has none of its own."""

    owner: Mapped[User] = relationship(lazy="joined", innerjoin=True)

    @property
    def owner_name(self) -> str:
        return self.owner.name

    @property
    def holder_id(self) -> str:
        """Of the cohort that holds this one's files."""
        return self.upload_id or self.id

    @property
    def blocks_runs(self) -> list[Problem]:
        """What must still be answered before a cohort that has been read can be run."""
        return class_problems(self.description or {}) if self.status == CohortStatus.READY else []


class Share(Base):
    __tablename__ = "shares"

    cohort_id: Mapped[str] = _part_of("cohorts", primary_key=True)
    user_id: Mapped[int] = _part_of("users", primary_key=True)


class Blob(Base):
    __tablename__ = "blobs"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    cohort_id: Mapped[str] = _part_of("cohorts")
    role: Mapped[str]
    name: Mapped[str]
    size: Mapped[int] = mapped_column(BigInteger)
    sha256: Mapped[str | None]
    upload: Mapped[int] = mapped_column(default=0, server_default="0")
    """Files that were sent together share a number, and later ones have a higher one."""
    description: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    """Of a cohort's data: what the settings of its runs are checked against."""


class Chunk(Base):
    __tablename__ = "chunks"

    blob_id: Mapped[int] = _part_of("blobs", primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class ColumnBlock(Base):
    """A copy of some neighbouring columns of a cohort's data, to plot one without loading all."""

    __tablename__ = "column_blocks"

    blob_id: Mapped[int] = _part_of("blobs", primary_key=True)
    of_regions: Mapped[bool] = mapped_column(primary_key=True)
    """Its columns are regions' means over their connections, rather than features."""
    first_column: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class Run(Base):
    __tablename__ = "runs"
    __table_args__ = (Index("ix_runs_request", "owner_id", "request_key", unique=True),)

    id: Mapped[PublicId]
    cohort_id: Mapped[str] = _part_of("cohorts")
    owner_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    started_by: Mapped[str] = mapped_column(server_default="")
    """A member's name. It stays when the run is handed over."""
    data_id: Mapped[int]
    method: Mapped[str]
    preset: Mapped[str]
    seed: Mapped[int]
    settings: Mapped[dict[str, Any]]
    vary: Mapped[dict[str, Any] | None]
    """The values of each setting or cohort option that its variations take."""
    version: Mapped[Version]
    """The one version that computes all its units."""
    status: Mapped[str] = mapped_column(default=RunStatus.QUEUED)
    progress: Mapped[float] = mapped_column(default=0)
    done_cost: Mapped[Zero]
    total_cost: Mapped[Zero]
    paused_seconds: Mapped[Zero]
    memory: Mapped[ByteCount]
    """What each of its units needs."""
    seconds_left: Mapped[float | None]
    error: Mapped[str | None]
    fault: Mapped[str | None]
    summary: Mapped[Summary | None] = mapped_column(JSON(none_as_null=True))
    """Set as soon as there is something to show; its ``complete`` says whether more will come."""
    model: Mapped[bytes | None] = mapped_column(deferred=True)
    source_id: Mapped[str | None]
    """The run that this one was copied from, or whose model it applies. It may be gone."""
    created_at: Mapped[CreatedAt] = mapped_column(index=True)
    started_at: Mapped[float | None]
    finished_at: Mapped[float | None] = mapped_column(index=True)
    log: Mapped[list[Any]] = mapped_column(default=list, server_default="[]")
    weights_so_far: Mapped[WeightsSoFar | None] = mapped_column(JSON(none_as_null=True))
    request_key: Mapped[str | None]
    """The client's idempotency key."""
    mailed: Mapped[Flag]
    hooked: Mapped[Flag]

    cohort: Mapped[Cohort] = relationship(lazy="joined")
    waits_for = cast(str | None, None)
    """Not stored: why no worker can take the run."""

    @property
    def spec(self) -> RunSpec:
        return RunSpec(self.method, self.preset, self.seed, self.settings)

    @property
    def device(self) -> str:
        return str(self.settings.get("device", "cpu"))

    @property
    def has_result(self) -> bool:
        return self.summary is not None

    @property
    def is_of_this_version(self) -> bool:
        return self.version == __version__


class Unit(Base):
    __tablename__ = "units"
    # Ids are never used twice: with the attempt, the id is a worker's proof of its claim.
    __table_args__ = (
        Index("ix_units_queue", "status", "owner_id", "position", "id"),
        Index("ix_units_stage", "run_id", "status"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    cohort_id: Mapped[str | None] = _part_of("cohorts")
    run_id: Mapped[str | None] = _part_of("runs")
    position: Mapped[int] = mapped_column(default=0)
    key: Mapped[str] = mapped_column(default="")
    cost: Mapped[float] = mapped_column(default=0)
    version: Mapped[Version]
    """Only a worker of this version takes it."""
    status: Mapped[str] = mapped_column(default=UnitStatus.WAITING)
    share_done: Mapped[float] = mapped_column(default=0)
    attempt: Mapped[int] = mapped_column(default=0)
    losses: Mapped[int] = mapped_column(default=0)
    lease_until: Mapped[float | None]
    owner_id: Mapped[int] = mapped_column(server_default="0")
    device: Mapped[str] = mapped_column(default="cpu", server_default="cpu")
    memory: Mapped[ByteCount]
    worker_id: Mapped[str | None]
    seconds: Mapped[float | None]
    """How long it took to compute."""
    result: Mapped[bytes | None]


class Mask(Base):
    __tablename__ = "masks"

    run_id: Mapped[str] = _part_of("runs", primary_key=True)
    round: Mapped[int] = mapped_column(primary_key=True)
    bits: Mapped[bytes]


class ResultTable(Base):
    """The feature and region weights, the accuracy per weight, and the other tables of a run."""

    __tablename__ = "result_tables"

    run_id: Mapped[str] = _part_of("runs", primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    columns: Mapped[bytes]
    """Compressed JSON."""


class ExportPiece(Base):
    """Part of a file that was made from a run's result, and is kept since that takes long."""

    __tablename__ = "export_pieces"

    run_id: Mapped[str] = _part_of("runs", primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    stamp: Mapped[str]
    """Stands for all that the file was made from. A file with another stamp is out of date."""
    data: Mapped[bytes]
