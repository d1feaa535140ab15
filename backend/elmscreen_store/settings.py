"""Settings of the site and the workers, from ``ELMSCREEN_*`` variables."""

import socket
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ELMSCREEN_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    data_dir: Path = Field(default_factory=lambda: user_data_path("elmscreen", appauthor=False))
    workers: int | None = Field(default=None, ge=0)
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    lease_seconds: float = Field(default=30, ge=3)
    """How long a silent worker keeps its unit before another may take it."""
    memory_gb: float | None = Field(default=None, gt=0)
    """What this machine's workers may use together."""
    device: Literal["auto", "cpu", "gpu"] = "auto"
    exit_when_idle: float | None = Field(default=None, gt=0)
    """The seconds without work after which ``worker`` ends."""
    worker_id: str | None = None
    """Set for its child processes by the command that starts workers."""
    public_url: str | None = Field(default=None, pattern=r"^https?://[^/\s]+/?$")
    smtp_url: str | None = Field(default=None, pattern=r"^smtp(s|\+starttls)?://.", repr=False)
    mail_from: str = "elmscreen@localhost"
    webhook_url: str | None = Field(default=None, pattern=r"^https?://.", repr=False)
    log_level: Literal["info", "warning"] = "warning"

    def link(self, path: str) -> str:
        """An address on the site, for use outside it."""
        host = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        direct = f"http://{f'[{host}]' if ':' in host else host}:{self.port}"
        return (self.public_url or direct).rstrip("/") + path

    def as_environment(self) -> dict[str, str]:
        """For child processes. Passwords in the URLs must not show in a command line."""
        values = self.model_dump(exclude_none=True)
        return {f"ELMSCREEN_{name.upper()}": str(value) for name, value in values.items()}
