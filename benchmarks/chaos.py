"""Twenty runs while workers, Redis and Postgres are killed, frozen and restarted at random.

Usage: chaos.py [SEED]. It fails unless every result equals that of an undisturbed run.
"""

import sys
from contextlib import ExitStack

from serving import scratch
from support.chaos import Chaos
from support.cohorts import write_study
from support.lab import LONG, Lab
from support.rest import created, settled
from timing import heading, row

N_RUNS = 20
FILES = ("features.csv", "predictions.csv", "summary.json", "model.npz")


def start_all(lab: Lab) -> list[str]:
    """Both methods in turn, each run with a seed of its own."""
    requests = [
        {"method": "kfs", "settings": LONG | {"device": "cpu"}},
        {"method": "sfs", "settings": {"n_permutations": 9}},
    ]
    cohort = {"cohort_id": lab.cohort[-16:]}
    return [
        created(lab.api.post("/runs", json=requests[seed % 2] | cohort | {"seed": seed}))
        for seed in range(N_RUNS)
    ]


def files(lab: Lab, run: str) -> list[bytes] | None:
    if (ended := settled(lab.api, run))["status"] != "succeeded":
        print(ended["error"])
        return None
    return [lab.api.get(f"{run}/{name}").raise_for_status().content for name in FILES]


def main(seed: int) -> None:
    with scratch() as folder, ExitStack() as stack:
        lab = Lab(stack, folder, write_study(folder))
        expected = [files(lab, run) for run in start_all(lab)]
        runs = start_all(lab)
        chaos = Chaos(lab, seed, most_seconds=8)  # Leases last 3 s.
        chaos.strike_until_ended(runs, most_faults=90)
        results = [files(lab, run) for run in runs]
        n_lost = lab.sql("SELECT count(*) FROM units WHERE attempt > 1")
    n_equal = sum(bool(a) and a == b for a, b in zip(expected, results, strict=True))
    heading("fault", "times")
    for fault, times in sorted(chaos.struck.items()):
        row(fault, times)
    heading("runs", "units that were taken again", "failed", "equal to an undisturbed run")
    row(N_RUNS, n_lost, results.count(None), n_equal)
    assert n_equal == N_RUNS


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
