import os

import joblib
import pytest

from elmscreen.compute import machine
from support.cohorts import write

MB = 2**20


@pytest.fixture(autouse=True)
def bare_node(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 64)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)


@pytest.mark.parametrize(
    ("job", "cores", "megabytes"),
    [
        ({"CPUS_PER_TASK": 4, "CPUS_ON_NODE": 8, "MEM_PER_NODE": 500}, 4, 500),
        ({"CPUS_ON_NODE": 3, "MEM_PER_CPU": 100}, 3, 300),
        ({"CPUS_ON_NODE": 128, "MEM_PER_NODE": 0}, 64, None),
    ],
)
def test_a_slurm_job_uses_what_it_was_allotted(job, cores, megabytes, monkeypatch):
    whole = machine.memory_bytes()
    for name, value in job.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    assert machine.worker_count(None) == cores
    assert machine.memory_bytes() == (megabytes * MB if megabytes else whole)


@pytest.mark.parametrize(
    ("line", "limit"),
    [
        ("0::/slurm/job_7/step_batch", "slurm/job_7/memory.max"),
        ("4:memory:/slurm/job_7/step_batch", "memory/slurm/job_7/memory.limit_in_bytes"),
        ("0::/", "memory.max"),
        ("4:memory:/docker/f00d", "memory/memory.limit_in_bytes"),
    ],
)
def test_the_limit_of_any_enclosing_control_group_holds(line, limit, tmp_path):
    write(tmp_path / "cgroup", f"5:cpu,cpuacct:/other\n{line}\n")
    write(tmp_path / "slurm/job_7/step_batch/memory.max", "max\n")
    write(tmp_path / limit, f"{200 * MB}\n")
    assert machine.memory_bytes() == 200 * MB
