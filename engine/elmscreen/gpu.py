"""Checks and times the GPU path: ``python -m elmscreen.gpu``. It needs only the engine."""

import time

import numpy as np

from elmscreen.compute.gpu import runtime
from elmscreen.methods.kfs.device import local_device
from elmscreen.methods.kfs.estimator import KFSELM
from elmscreen.problems import InputError


def main() -> None:
    try:
        local_device("gpu")
    except InputError as error:
        raise SystemExit(str(error)) from None
    print(f"{runtime.device_name()} agrees with the CPU.")

    y, X = np.arange(180) % 2, np.random.default_rng(0).normal(0, 0.3, (180, 4005))
    X[:, :120] += 0.24 * y[:, None]
    for preset, n_rounds in (("paper", 17), ("default", 100)):
        seconds = {}
        for device in ("cpu", "gpu"):
            KFSELM(preset=preset, n_rounds=1, device=device).fit(X[:, :50], y)
            start = time.perf_counter()
            screen = KFSELM(preset=preset, n_rounds=n_rounds, device=device, random_state=0).fit(
                X, y
            )
            seconds[device] = time.perf_counter() - start
            share = np.mean(screen.ranking_[:120] <= 120)
            print(
                f"{preset}, {n_rounds} rounds, {device}: {seconds[device]:.2f} s, {share:.0%} found"
            )
        print(f"The GPU is {seconds['cpu'] / seconds['gpu']:.1f} times as fast as one core.")


if __name__ == "__main__":
    main()
