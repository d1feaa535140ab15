"""A run is a plan: stages of independent units, and a reduction of their results.

The library, the command and the server's workers all execute plans through this interface.
"""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from elmscreen.arrays import Arrays
from elmscreen.reproducibility import one_blas_thread
from elmscreen.result import Result

Results: TypeAlias = Mapping[str, Arrays]
"""Finished units' results, by key."""
Report: TypeAlias = Callable[[float], None]
"""Called often with the share of a unit that is done. It raises `Stopped` to end the unit."""


def part_of(report: Report, index: int, n_parts: int) -> Report:
    """The report for one of several equal parts of the work."""
    return lambda share: report((index + share) / n_parts)


class Stopped(Exception):
    """The unit's result is no longer wanted."""


@dataclass(frozen=True)
class Unit:
    key: str
    cost: float
    """Roughly, seconds on one core. Only progress depends on it."""
    device: str = "cpu"


@dataclass(frozen=True)
class Stage:
    units: list[Unit]
    """Empty when only the reduction is left."""
    later_cost: float = 0.0
    """The expected cost of the stages after this one."""
    title: str = ""
    preview: bool = False
    """Whether the units before this stage already reduce to a result worth showing."""


class Plan(Protocol):
    """Every method is a pure function of the plan's cohort, settings, seed and ``results``."""

    def next_stage(self, results: Results) -> Stage: ...

    def compute(self, key: str, results: Results, report: Report) -> Arrays: ...

    def weights_so_far(self, key: str, results: Results) -> dict[str, Any] | None:
        """The leading features, if finishing the unit ``key`` has changed them."""

    def reduce(self, results: Results) -> Result: ...


def execute(plan: Plan, n_jobs: int = 1, report: Report = lambda share: None) -> Result:
    """Run a plan in this process. ``report`` gets the share of the whole run that is done."""
    results: dict[str, Arrays] = {}
    spent: dict[str, float] = {}
    stop, lock = threading.Event(), threading.Lock()

    def compute(unit: Unit) -> Arrays:
        def report_unit(share: float) -> None:
            if stop.is_set():
                raise Stopped
            with lock:
                if spent.get(unit.key) != share * unit.cost:
                    spent[unit.key] = share * unit.cost
                    report(min(1.0, sum(spent.values()) / total))

        arrays = plan.compute(unit.key, results, report_unit)
        report_unit(1.0)
        return arrays

    with one_blas_thread(), ThreadPoolExecutor(n_jobs) as pool:
        try:
            while (stage := plan.next_stage(results)).units:
                total = sum(spent.values()) + sum(u.cost for u in stage.units) + stage.later_cost
                done = list(pool.map(compute, stage.units))
                results.update(zip((unit.key for unit in stage.units), done, strict=True))
        finally:
            stop.set()  # After an error or Ctrl-C, units under way end at their next report.
        return plan.reduce(results)
