"""Default runs through REST on a new site with two workers, against what the site expected."""

import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from serving import ended, scratch, start
from support.processes import site
from support.rest import upload
from timing import heading, row, timed
from whole_runs import AUTISM, SHAPES, abide, simulated


def measure(title: str, words: list, method: str = "kfs", **options: str) -> None:
    with scratch() as folder, site(folder, workers=2) as running:
        api, peak, stop = running.api, [0], threading.Event()
        workers = psutil.Process(running.process.pid).children()

        def watch() -> None:
            while not stop.wait(0.2):
                peak[0] = max(peak[0], *(worker.memory_info().rss for worker in workers))

        reading, cohort = timed(lambda: ended(api, upload(api, words[0], words[2], **options)))
        asked = {"cohort_id": cohort["id"], "method": method}
        expected = api.post("/runs/estimate", json=asked).json()
        threading.Thread(target=watch, daemon=True).start()
        began, url, ends = time.monotonic(), start(api, cohort["id"], method), {}
        while (state := api.get(url).json())["status"] in ("queued", "running"):
            if state["seconds_left"] is not None:
                ends[time.monotonic() - began] = state["seconds_left"]
            time.sleep(0.3)
        seconds = time.monotonic() - began
        halfway = min(ends, key=lambda at: abs(at - seconds / 2))
        stop.set()
        memory = peak[0] / 2**30, expected["memory"] / 2**30
        row(title, reading, seconds, expected["seconds"], seconds - halfway, ends[halfway], *memory)


def cohorts(folder: Path) -> Iterator[tuple[str, list]]:
    for name, shape in SHAPES.items():
        yield "{:,} x {:,}".format(*shape), simulated(folder / name, *shape, 8)


if __name__ == "__main__":
    heading(
        "cohort",
        "upload and read, s",
        "run, s",
        "estimate",
        "left halfway, s",
        "estimate",
        "a worker's peak, GB",
        "estimate",
    )
    with scratch() as files:
        for cohort in cohorts(files):
            measure(*cohort)
    if os.environ.get("ELMSCREEN_TEST_DATA"):
        measure("ABIDE-871", abide("abide-871"), time_axis="rows", **AUTISM)
        measure("ABIDE FreeSurfer, `sfs`", abide("abide-freesurfer"), "sfs", **AUTISM)
