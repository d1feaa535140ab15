"""What this process may use of the machine, within its container or its SLURM job."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

_MEMBERSHIP = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")
_MEMORY_LIMITS = {"": "memory.max", "memory": "memory.limit_in_bytes"}
"""By controller: version 2 of control groups has one tree with no name, version 1 has several."""


def _slurm(name: str) -> int | None:
    """None outside a job, and for 0, by which SLURM means all."""
    text = os.environ.get(f"SLURM_{name}", "")
    return int(text) or None if text.isdecimal() else None


def worker_count(wanted: int | None) -> int:
    """By default one for each allotted core. joblib heeds affinity and a container's quota."""
    if wanted is not None:
        return wanted
    from joblib import cpu_count

    cores = int(cpu_count())
    return min(cores, _slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE") or cores)


def _cgroup_limits() -> Iterator[int]:
    """Of this process's group and each one above it. A job's limit is set two or three up."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller in _MEMORY_LIMITS:
            path = PurePosixPath(group.lstrip("/"))
            for folder in (path, *path.parents):
                with suppress(OSError, ValueError):  # Absent, or "max".
                    yield int(
                        (_CGROUPS / controller / folder / _MEMORY_LIMITS[controller]).read_text()
                    )


def memory_bytes() -> int:
    limits = [int(psutil.virtual_memory().total), *_cgroup_limits()]
    # Not every cluster enforces a job's share through control groups.
    per_core = (_slurm("MEM_PER_CPU") or 0) * (_slurm("CPUS_ON_NODE") or 1)
    if megabytes := _slurm("MEM_PER_NODE") or per_core:
        limits.append(megabytes * 2**20)
    return min(limits)
