"""The lab server, with Postgres, Redis and Celery on this machine."""

import os
import signal
import statistics
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import httpx
import psutil
import psycopg

from elmscreen.data.synthetic import planted_edges
from serving import ended, scratch, start, write_cohort
from support.processes import clean_environment, site, wait_for, worker
from support.rest import upload
from support.servers import postgres_server, redis_server
from timing import heading, row, timed


def sql(urls: dict, statement: str):
    with psycopg.connect(urls["database_url"], autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.description and cursor.fetchone()


def shares(urls: dict, run: str) -> tuple[float, float]:
    """The run's seconds, and its units' own."""
    in_units = f"(SELECT sum(seconds) FROM units WHERE run_id = '{run}')"
    return sql(urls, f"SELECT finished_at - created_at, {in_units} FROM runs WHERE id = '{run}'")


def latencies(api: httpx.Client, run: str) -> list[float]:
    def median(url: str) -> float:
        times = [(timed(partial(api.get, url))[0], time.sleep(0.02))[0] for _ in range(100)]
        return 1000 * statistics.median(times)

    return [median("/runs?limit=50"), median(f"/runs/{run}")]


def watch(api: httpx.Client, run: str) -> None:
    with api.stream("GET", f"{run}/events") as stream:
        for _ in stream.iter_raw():
            pass


def under_load(api: httpx.Client, urls: dict, cohort: str, run: str) -> None:
    idle = latencies(api, run)
    columns = "cohort_id, owner_id, data_id, method, preset, seed, settings, status, progress, "
    columns += "summary, log, created_at"
    copies = f"SELECT lpad(n::text, 16, '0'), {columns} FROM runs, generate_series(1, 1000) n"
    sql(urls, f"INSERT INTO runs (id, {columns}) {copies} WHERE id = '{run}'")
    stored = latencies(api, run)
    long = start(api, cohort, n_rounds=5000)
    watchers = [threading.Thread(target=watch, args=(api, long)) for _ in range(50)]
    for watcher in watchers:
        watcher.start()
    time.sleep(3)
    busy = latencies(api, run)
    api.post(f"{long}/cancel")
    for watcher in watchers:
        watcher.join()
    row(
        "list 50 of 1,000 runs: idle, and with 50 watchers and busy workers, ms",
        stored[0],
        busy[0],
        busy[0] / stored[0],
    )
    row(
        "a run's status: on an empty server, and under that load, ms",
        idle[1],
        busy[1],
        busy[1] / idle[1],
    )


def sleeping(api: httpx.Client, urls: dict, cohort: str) -> None:
    command = [sys.executable, Path(__file__).with_name("sleepers.py"), "64"]
    with subprocess.Popen(
        command, env=clean_environment(**urls), start_new_session=True
    ) as process:
        try:
            parent = psutil.Process(process.pid)
            wait_for(lambda: len(parent.children()) >= 64 and psutil.cpu_percent(2) < 20, 300)
            for n_units in (64, 64 * 12):  # The first lets each process load and connect.
                seconds, in_units = shares(
                    urls, ended(api, start(api, cohort, n_rounds=n_units), 1)["id"]
                )
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    row(
        "64 workers on units that sleep 5 s: worker-seconds in all, and in units",
        64 * seconds,
        in_units,
        in_units / 64 / seconds,
    )


def main() -> None:
    heading("measure", "first", "second", "ratio")
    postgres = postgres_server(arguments=("-c", "max_connections=300"))
    with scratch() as folder, postgres as database, redis_server() as redis:
        urls = {"database_url": database.new_database(), "broker_url": redis.url}
        with site(folder, workers="", **urls) as running:
            api, times = running.api, {}
            cohort = upload(api, *write_cohort(folder, *planted_edges(seed=41)[:2], 90))
            for n_workers in (1, 2):
                with worker(folder, workers=n_workers, **urls):
                    ended(api, cohort)
                    ended(api, start(api, cohort, n_rounds=1))
                    run = ended(api, start(api, cohort), 0.5)["id"]
                    times[n_workers] = shares(urls, run)
                    if n_workers == 2:
                        row(
                            "a default run on 200 x 4,005: one worker, and two, s",
                            times[1][0],
                            times[2][0],
                            times[1][0] / times[2][0],
                        )
                        row(
                            "one worker: the run, and all but its units' own work, s",
                            times[1][0],
                            times[1][0] - times[1][1],
                            1 - times[1][1] / times[1][0],
                        )
                        under_load(api, urls, cohort, run)
            sleeping(api, urls, cohort)


if __name__ == "__main__":
    main()
