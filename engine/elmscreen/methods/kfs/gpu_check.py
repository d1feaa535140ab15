"""Holding the GPU's kernels against the CPU's, before any run depends on them."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.devices import using
from elmscreen.compute.gpu import runtime
from elmscreen.data.subjects import Subjects
from elmscreen.inference.findings import compute_findings
from elmscreen.learners.ridge import Regression, RidgePath, inner_folds
from elmscreen.methods.kfs.round import run_rounds
from elmscreen.methods.kfs.settings import PRESETS
from elmscreen.problems import InputError, Problem

_N_ROUNDS = 4
_TEAM_NODES = 2100
"""Enough for more than one block to a network."""


def _of_rounds() -> list[str]:
    """Small rounds, pruned one input at a time. Rounding may send one in four another way."""
    faults = []
    for n_classes, direct_links, n_hidden in ((2, False, _TEAM_NODES), (3, True, 150)):
        y = np.arange(36) % n_classes
        X = np.random.default_rng(0).standard_normal((36, 40), np.float32)
        X[np.arange(36), y] += 2
        X[:] = np.rint(256 * X) / 256  # The CPU's own rounding then changes nothing.
        settings = replace(
            PRESETS["default"],
            n_hidden=n_hidden,
            n_candidates=5,
            block_size=1,
            direct_links=direct_links,
        )
        theirs, ours = (
            run_rounds(
                placed,
                [(np.ones(40, np.float32), np.random.default_rng(n)) for n in range(_N_ROUNDS)],
                Subjects.of(y),
                settings,
            )
            for placed in (X, runtime.upload(X))
        )
        pairs = list(zip(theirs, ours, strict=True))
        if not all(
            np.allclose(a.full.outputs(X), b.full.outputs(runtime.upload(X)), atol=1e-2)
            for a, b in pairs
        ):
            faults.append(f"the networks for {n_classes} classes")
        if sum(a.record == b.record and (a.mask == b.mask).all() for a, b in pairs) < _N_ROUNDS - 1:
            faults.append(f"pruning for {n_classes} classes")
    return faults


def _products() -> list[Array]:
    """A kernel ELM's weights and held-out outputs, and a permutation test's p-values."""
    rng, y = np.random.default_rng(0), np.arange(36) % 2
    X, subjects = rng.standard_normal((36, 45), np.float32), Subjects.of(y)
    X[:, :5] += 2 * y[:, None]
    path = RidgePath(X, Regression.of(subjects), np.ones(1), bound=2)
    ends = np.column_stack(np.triu_indices(10, 1))
    tests = compute_findings(X, subjects, rng=rng, feature_regions=ends, search_pairs=False)
    fitted = path.held_out(inner_folds(subjects, rng)), *path.weights()
    return [*fitted, tests.features.p_fwer, tests.features.p_fdr, tests.components.p_fwer]


def disagreements() -> list[str]:
    with using("gpu"):
        ours = _products()
    agree = all(map(partial(np.allclose, atol=2e-3), _products(), ours, strict=True))
    return _of_rounds() + ["matrix products"] * (not agree)


@cache
def verified() -> bool:
    """False without a GPU."""
    name = "of unknown name"
    try:
        if not (name := runtime.device_name() or ""):
            return False
        faults = [f"it disagrees with the CPU on {what}" for what in disagreements()]
    except Exception as error:  # CuPy has many ways to say that a library is missing.
        faults = [f"{type(error).__name__}: {error}"]
    if faults:
        cause = f"The GPU ({name}) failed its check: {'; '.join(faults)}."
        raise InputError(
            Problem(cause, "Check the driver and the CUDA extra, or use the device cpu.")
        )
    runtime.free_memory()
    return True
