"""What this machine, or its container, has to offer."""

from contextlib import suppress
from pathlib import Path

import psutil

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def worker_count(wanted: int | None) -> int:
    """By default one a core. joblib also heeds a container's CPU quota."""
    if wanted is not None:
        return wanted
    from joblib import cpu_count

    return int(cpu_count())


def memory_bytes() -> int:
    limits = [int(psutil.virtual_memory().total)]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)
