"""What the benchmarks of the site share."""

import io
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np

from elmscreen.arrays import Array
from support.cohorts import lines, write


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def write_cohort(folder: Path, X: Array, y: Array, n_regions: int = 0) -> tuple[Path, Path]:
    """One .npy matrix a subject or, without regions, one table; and the labels."""
    ids = [f"sub-{row:05}" for row in range(len(X))]
    if n_regions:
        upper = np.triu_indices(n_regions, 1)
        for name, edges in zip(ids, X, strict=True):
            matrix = np.eye(n_regions, dtype=np.float32)
            matrix[upper] = matrix.T[upper] = edges
            np.save(file := io.BytesIO(), matrix)
            write(folder / "cohort" / f"{name}.npy", file.getvalue())
    else:
        header = ("id", *(f"measure {column}" for column in range(X.shape[1])))
        rows = ((name, *values) for name, values in zip(ids, X.round(4).tolist(), strict=True))
        write(folder / "cohort/table.csv", lines(header, *rows))
    return folder / "cohort", write(
        folder / "labels.csv", lines(("id", "dx"), *zip(ids, y, strict=True))
    )


def ended(api: httpx.Client, url: str, pause: float = 0.1) -> dict:
    while (state := api.get(url).json())["status"] in ("reading", "queued", "running"):
        time.sleep(pause)
    assert state["status"] in ("ready", "succeeded"), state
    return state


def start(api: httpx.Client, cohort: str, method: str = "kfs", **settings: object) -> str:
    body = {"cohort_id": cohort[-16:], "method": method, "settings": settings}
    return "/runs/" + api.post("/runs", json=body).raise_for_status().json()["id"]
