"""Steps 2 and 3 of a round: sweeping inputs and hidden nodes while accuracy does not fall."""

from collections.abc import Callable, Sequence

from elmscreen.compute.devices import on_gpu
from elmscreen.methods.kfs.cpu_sweeps import CpuSweeps
from elmscreen.methods.kfs.gpu_sweeps import GpuSweeps
from elmscreen.methods.kfs.sweeps import Pruned, Sweeps, Task


def _sweeps(tasks: Sequence[Task], heartbeat: Callable[[], None]) -> Sweeps:
    return (GpuSweeps if on_gpu(tasks[0].z) else CpuSweeps)(tasks, heartbeat)


def prune(tasks: Sequence[Task], heartbeat: Callable[[], None] = lambda: None) -> list[Pruned]:
    """Inputs until a sweep removes none, then nodes; again if any of those went."""
    sweeps, active = _sweeps(tasks, heartbeat), list(range(len(tasks)))
    before = list(map(sweeps.correct, active))
    trials: list[list[tuple[int, int]]] = [[] for _ in tasks]
    while active:
        for index in active:
            trials[index].append(sweeps.sizes(index))
        sweeps.sweep_inputs(active)
        if settled := [index for index in active if sweeps.sizes(index) == trials[index][-1]]:
            sweeps.sweep_nodes(settled)
        active = [index for index in active if sweeps.sizes(index) != trials[index][-1]]
    return [
        Pruned(*sweeps.survivors(n), before[n], sweeps.correct(n), trials[n])
        for n in range(len(tasks))
    ]
