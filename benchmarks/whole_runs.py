"""`elmscreen run` from files to report, against release 0.2.0 and against nilearn.

    ./run python benchmarks/whole_runs.py [NAME...]

0.2.0 is taken from this clone's history, and installs itself. "wide" takes it over half an hour.
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

from elmscreen import read_cohort
from serving import scratch, write_cohort
from support.processes import COMMAND
from timing import heading, row, timed

RELEASE = "9bd8a50"
SHAPES = {"small": (200, 4005, 90), "tall": (10_000, 340, 0), "wide": (1000, 79_800, 400)}
AUTISM = {"label_column": "DX_GROUP", "positive": "1"}


def measured(command: list, *words: object) -> tuple[float, float]:
    """Seconds, and the peak of memory in GB, which Linux never puts below this process's own."""
    with scratch() as out:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        child = subprocess.Popen(list(map(str, [*command, "run", *words, "--out", out])), **quiet)
        seconds, (_, status, usage) = timed(partial(os.wait4, child.pid, 0))
    assert not status, words
    return seconds, usage.ru_maxrss / 2**20


def simulated(folder: Path, n: int, n_features: int, n_regions: int, effect: float) -> list:
    y = np.arange(n) % 2
    X = 0.15 * np.random.default_rng(n).standard_normal((n, n_features), np.float32)
    X[:, :100] += 0.15 * effect / n**0.5 * y[:, None]
    data, labels = write_cohort(folder, X, y, n_regions)
    return [data, "--labels", labels]


def abide(name: str) -> list:
    folder = Path(os.environ["ELMSCREEN_TEST_DATA"]) / "cohorts"
    flags = [
        word for key, value in AUTISM.items() for word in (f"--{key.replace('_', '-')}", value)
    ]
    return [folder / name, "--labels", folder / "abide-phenotypes.csv", *flags]


def against_nilearn() -> None:
    from nilearn.mass_univariate import permuted_ols

    data, _, labels, *_ = words = [*abide("abide-871"), "--time-axis", "rows"]
    cohort = read_cohort(data, labels=labels, time_axis="rows", **AUTISM)
    sites = np.array(cohort.sites)[:, None] == np.unique(cohort.sites)[1:]
    model = (cohort.y == "1")[:, None].astype(float), np.nan_to_num(cohort.X), sites.astype(float)
    theirs = timed(partial(permuted_ols, *model, n_perm=5000, verbose=0))[0]
    ours, memory = measured(COMMAND, *words)
    row("ABIDE-871, against `permuted_ols`", theirs, ours, theirs / ours, "", memory)


def main(names: list[str]) -> None:
    heading("run", "before, s", "now, s", "times as fast", "before, GB", "now, GB")
    with scratch() as folder:
        archive = subprocess.check_output(
            ["git", "archive", RELEASE], cwd=Path(__file__).parents[1]
        )
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        commands = [folder / "run"], COMMAND

        def compare(title: str, *words: object) -> None:
            (before, held), (now, holds) = (measured(command, *words) for command in commands)
            row(title, before, now, before / now, held, holds)

        tiny = [*simulated(folder / "tiny", 20, 45, 10, 0), "--set", "n_permutations=0"]
        for command in commands:  # Installs and compiles.
            for method in ("kfs", "sfs"):
                measured(command, *tiny, "--method", method)
        if "nilearn" in names:
            against_nilearn()
        if "permutation" in names:
            files = simulated(folder / "small", *SHAPES["small"], 8)
            each = []
            for command, n in zip(commands, (1, 20), strict=True):
                without, with_them = (
                    measured(command, *files, "--set", f"n_permutations={count}")[0]
                    for count in (0, n)
                )
                each.append((with_them - without) / n)
            row("one permutation, 200 x 4,005", *each, each[0] / each[1], "", "")
        if "sfs" in names:
            compare("ABIDE FreeSurfer, `sfs`", *abide("abide-freesurfer"), "--method", "sfs")
        for name in (name for name in names if name in SHAPES):
            for kind, effect in (("signal", 8), ("noise", 0)):
                title = "{:,} x {:,}, ".format(*SHAPES[name]) + kind
                compare(title, *simulated(folder / name, *SHAPES[name], effect))


if __name__ == "__main__":
    main(sys.argv[1:] or ["nilearn", "permutation", "sfs", *SHAPES])
