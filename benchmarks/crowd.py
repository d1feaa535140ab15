"""The site while 50 watch a run, 20 browse results of 1,000 x 79,800, and 40 export at once.

Usage: crowd.py [FOLDER]. With a folder, the large cohort and its runs are kept for the next time.
"""

import random
import sqlite3
import statistics
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import psutil

from serving import ended, scratch, start, write_cohort
from support.processes import site
from support.rest import created, upload
from timing import heading, row, timed

N_SUBJECTS = 1000
N_REGIONS = 400
N_FEATURES = N_REGIONS * (N_REGIONS - 1) // 2
N_WATCHERS = 50
N_MEMBERS = 20
N_EXPORTS = 40
EXPORTS = ("tables.xlsx", "tables.xlsx", "report.html", "features.csv", "masks.mat")
MEAN_PAUSE_SECONDS = 2
LEAST_SECONDS = 40


def prepare(folder: Path) -> None:
    """Two finished runs. Their tables have the full size however few their rounds are."""
    rng = np.random.default_rng(0)
    y = np.arange(N_SUBJECTS) % 2
    X = 0.1 * rng.standard_normal((N_SUBJECTS, N_FEATURES), np.float32)
    X[:, :200] += 0.04 * y[:, None]
    with scratch() as inputs, site(folder, workers=1) as running:
        api = running.api
        api.timeout = 600
        ended(api, cohort := upload(api, *write_cohort(inputs, X, y, N_REGIONS)), 1)
        ended(api, run := start(api, cohort, n_rounds=4, n_folds=2, n_repeats=1), 1)
        ended(api, created(api.post(f"{run}/copy", json={})), 1)


def crowd(url: str, token: str, runs: list[str], watched: str) -> dict[str, list[float]]:
    """In a process of its own, so that it does not slow the one that measures. Gives seconds."""
    api = httpx.Client(
        base_url=f"{url}/api/v1",
        headers={"Authorization": f"Bearer {token}"},
        timeout=600,
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
        trust_env=False,
    )
    seconds = defaultdict(list)
    done = threading.Event()

    def fetch(kind: str, address: str) -> None:
        began = time.perf_counter()
        with api.stream("GET", address) as answer:
            for _ in answer.raise_for_status().iter_raw():
                pass
        seconds[kind].append(time.perf_counter() - began)

    def browse(seed: int) -> None:
        rng = random.Random(seed)
        while not done.wait(rng.expovariate(1 / MEAN_PAUSE_SECONDS)):
            run = rng.choice(runs)
            steps = {
                "result page": f"{url}{run}",
                "a feature's values": f"{run}/values?feature={rng.randrange(N_FEATURES)}",
                "a region's values": f"{run}/values?region={rng.randrange(N_REGIONS)}",
                "home page": f"{url}/",
            }
            fetch(*rng.choice(list(steps.items())))

    with ThreadPoolExecutor(N_WATCHERS + N_MEMBERS + N_EXPORTS) as pool:
        watchers = [pool.submit(fetch, "watching", f"{watched}/events") for _ in range(N_WATCHERS)]
        members = [pool.submit(browse, seed) for seed in range(N_MEMBERS)]
        began = time.monotonic()
        try:
            for kind in ("export, first time", "export, kept"):
                files = [f"{runs[n % 2]}/{EXPORTS[n % len(EXPORTS)]}" for n in range(N_EXPORTS)]
                list(pool.map(partial(fetch, kind), files))
            time.sleep(max(0, began + LEAST_SECONDS - time.monotonic()))
        finally:
            done.set()
            api.post(f"{watched}/cancel")
        for future in (*watchers, *members):
            future.result()
    del seconds["watching"]
    return dict(seconds)


def megabytes(processes: list[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def measure(folder: Path) -> None:
    with closing(sqlite3.connect(folder / "data/elmscreen.sqlite")) as connection, connection:
        connection.execute("DELETE FROM export_pieces")
    with site(folder, workers=2) as running, ProcessPoolExecutor(1) as pool:
        api = running.api
        listed = api.get("/runs").json()
        runs = [f"/runs/{run['id']}" for run in listed if run["status"] == "succeeded"]
        process = psutil.Process(running.process.pid)
        workers = process.children()
        ended(api, example := f"/cohorts/{api.post('/cohorts/example').json()['id']}")

        def status() -> float:
            time.sleep(0.05)
            return 1000 * timed(lambda: api.get(runs[0]).raise_for_status())[0]

        idle = [status() for _ in range(200)]
        watched = start(api, example, n_rounds=5000)
        load = pool.submit(crowd, running.url, running.token, runs, watched)
        busy = []
        memory = []
        while not load.done():
            busy.append(status())
            children = [child for child in process.children() if child not in workers]
            memory.append((megabytes([process]), megabytes([process, *children])))
        seconds = load.result()

    heading("a run's status, ms", "idle", "under load", "ratio")
    for title, percentile in (("median", 50), ("95th percentile", 95)):
        before, during = (float(np.percentile(times, percentile)) for times in (idle, busy))
        row(title, before, during, during / before)
    heading("the site's peak, MB", "with its children that export")
    row(*map(float, np.max(memory, axis=0)))
    heading("request", "number", "median, s", "longest, s")
    for kind, times in sorted(seconds.items()):
        row(kind, len(times), statistics.median(times), max(times))


def main() -> None:
    with scratch() as temporary:
        folder = Path(sys.argv[1]).resolve() if sys.argv[1:] else temporary
        if not (folder / "data").exists():
            folder.mkdir(exist_ok=True)
            prepare(folder)
        measure(folder)


if __name__ == "__main__":
    main()
