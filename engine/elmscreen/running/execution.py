"""A run is a plan: stages of independent units, and a reduction of their results.

The library, the command and the server's workers all execute plans through this interface.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Protocol, TypedDict

from elmscreen.arrays import Arrays
from elmscreen.compute.devices import compute_on
from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.compute.units import OnProgress, Results, Stage, Stopped, Unit
from elmscreen.running.result import Result


class WeightsSoFar(TypedDict):
    n_rounds: int
    features: list[str]
    weights: list[int]


class Plan(Protocol):
    """Every method is a pure function of the plan's cohort, settings, seed and ``results``."""

    def next_stage(self, results: Results) -> Stage: ...

    def compute(self, key: str, results: Results, on_progress: OnProgress) -> Arrays: ...

    def weights_so_far(self, key: str, results: Results) -> WeightsSoFar | None:
        """The leading features, if finishing the unit ``key`` has changed them."""

    def reduce(self, results: Results) -> Result: ...


def execute(plan: Plan, n_jobs: int = 1, on_progress: OnProgress = lambda share: None) -> Result:
    """Run a plan in this process. ``on_progress`` gets the share of the whole run that is done."""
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
                    on_progress(min(1.0, sum(spent.values()) / total))

        arrays = compute_on(unit.device, partial(plan.compute, unit.key, results, report_unit))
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
