"""Two large cohorts through REST with the default preset, on two workers. It takes a while."""

import threading
from functools import partial

import numpy as np
import psutil

from serving import ended, scratch, start, write_cohort
from support.processes import site
from support.rest import upload
from timing import heading, row, timed


def measure(n: int, n_features: int, n_regions: int) -> None:
    rng = np.random.default_rng(n)
    y, X = np.arange(n) % 2, 0.15 * rng.standard_normal((n, n_features), np.float32)
    X[:, :100] += 0.15 * 8 / n**0.5 * y[:, None]
    with scratch() as folder, site(folder) as running:
        api, files, peak, stop = (
            running.api,
            write_cohort(folder, X, y, n_regions),
            [0],
            threading.Event(),
        )
        workers = psutil.Process(running.process.pid).children()

        def watch() -> None:
            while not stop.wait(0.2):
                peak[0] = max(peak[0], *(worker.memory_info().rss for worker in workers))

        reading, cohort = timed(lambda: ended(api, upload(api, *files)))
        expected = api.post("/runs/estimate", json={"cohort_id": cohort["id"]}).json()
        threading.Thread(target=watch, daemon=True).start()
        seconds, run = timed(partial(ended, api, start(api, cohort["id"]), 1))
        stop.set()
        memory = f"{peak[0] / 2**30:.1f} ({expected['memory'] / 2**30:.1f})"
        accuracy = run["summary"]["held_out"]["balanced_accuracy"]
        row(
            f"{n:,} x {n_features:,}",
            reading,
            f"{seconds:,.0f} ({expected['seconds']:,.0f})",
            memory,
            accuracy,
        )


if __name__ == "__main__":
    heading(
        "cohort",
        "upload and read, s",
        "run, s (estimate)",
        "a worker's peak, GB (estimate)",
        "accuracy",
    )
    measure(10_000, 340, 0)
    measure(1000, 79_800, 400)
