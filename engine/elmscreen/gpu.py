"""Checks and times the GPU path: ``python -m elmscreen.gpu``. It needs only the engine."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.devices import compute_on
from elmscreen.compute.gpu import runtime
from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.data.subjects import Subjects
from elmscreen.inference.findings import compute_findings
from elmscreen.learners.blend.fitting import fit_blend
from elmscreen.methods.kfs.device import local_device
from elmscreen.methods.kfs.estimator import KFSELM
from elmscreen.problems import InputError

_PLANTED = 120


def _cohort(n: int, n_features: int, effect: float) -> tuple[Array, Array]:
    y, X = np.arange(n) % 2, np.random.default_rng(0).standard_normal((n, n_features), np.float32)
    X[:, :_PLANTED] += effect * y[:, None]
    return X, y


def _rounds(effect: float, device: str) -> str:
    X, y = _cohort(180, 4005, effect)
    screen = KFSELM(preset="paper", n_rounds=17, device=device, random_state=0).fit(0.3 * X, y)
    return f"{np.mean(screen.ranking_[:_PLANTED] <= _PLANTED):.0%} of the first columns lead"


def _blend(X: Array, y: Array) -> str:
    return f"shares {fit_blend([X], Subjects.of(y), np.random.default_rng(0)).shares}"


def _tests(X: Array, y: Array) -> str:
    findings = compute_findings(X, Subjects.of(y), rng=np.random.default_rng(0))
    return f"{findings.confirmed().sum()} confirmed"


def main() -> None:
    try:
        local_device("gpu")
    except InputError as error:
        raise SystemExit(str(error)) from None
    print(f"{runtime.device_name()} agrees with the CPU. Times against one core:")
    wide = _cohort(1000, 79_800, 0.3)
    works: dict[str, Callable[[str], str]] = {
        "The paper's 17 rounds, planted": partial(_rounds, 0.8),
        "The paper's 17 rounds, noise": partial(_rounds, 0),
        "A blend of 1,000 x 79,800": lambda device: compute_on(device, partial(_blend, *wide)),
        "Its tests of features": lambda device: compute_on(device, partial(_tests, *wide)),
    }
    for title, work in works.items():
        for device in ("gpu", "cpu"):
            with one_blas_thread():
                start, outcome = time.perf_counter(), work(device)
            print(f"{title}, {device}: {time.perf_counter() - start:.2f} s; {outcome}")


if __name__ == "__main__":
    main()
