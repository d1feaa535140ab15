"""How a round's time and memory grow, each size in a fresh process; and two cores against one."""

import resource
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

import numpy as np

from elmscreen import KFSELM
from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.data.subjects import Subjects
from elmscreen.data.synthetic import planted_edges
from elmscreen.methods.kfs.round import run_rounds
from elmscreen.methods.kfs.settings import PRESETS
from kfs_round import NO_GAINS
from timing import heading, row, timed

SIZES = [
    ("default", 200, 4000, 2000),
    ("default", 2000, 4000, 2000),
    ("default", 200, 40_000, 2000),
    ("default", 200, 4000, 20_000),
    ("paper", 180, 4005, 64_000),
    ("paper", 180, 40_050, 64_000),
]


def one_round(preset: str, n: int, n_features: int, n_hidden: int) -> tuple[float, float]:
    rng, y = np.random.default_rng(0), np.arange(n) % 2
    X = rng.standard_normal((n, n_features), np.float32)
    X[:, : n_features // 30] += 0.8 * y[:, None]
    X *= 0.3 if preset == "paper" else 1
    settings, subjects = replace(PRESETS[preset], n_hidden=n_hidden), Subjects.of(y)
    with one_blas_thread():
        run_rounds(X[:, :50], [(NO_GAINS, rng)], subjects, PRESETS["default"])
        seconds = timed(partial(run_rounds, X, [(NO_GAINS, rng)], subjects, settings))[0]
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


def main() -> None:
    heading("preset", "subjects", "features", "hidden nodes", "round, s", "the process's peak, MB")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for preset, *sizes in SIZES:
            row(
                preset,
                *(f"{size:,}" for size in sizes),
                *pool.submit(one_round, preset, *sizes).result(),
            )
    X, y, planted = planted_edges(180, seed=21)
    KFSELM(n_rounds=1).fit(X[:, :50], y)
    heading("screening", "one core, s", "two cores, s", "ratio", "planted among the top 120")
    for preset, n_rounds in (("paper", 12), ("default", 100)):
        screens = (
            KFSELM(preset=preset, n_rounds=n_rounds, n_jobs=n, random_state=0) for n in (1, 2)
        )
        (one, screen), (two, _) = (timed(partial(each.fit, X, y)) for each in screens)
        row(
            f"{preset}, {n_rounds} rounds",
            one,
            two,
            one / two,
            planted[screen.ranking_ <= 120].mean(),
        )


if __name__ == "__main__":
    main()
