"""The GPU path as a whole. test_pruning.py holds its kernels against the plain reference."""

import ctypes
from importlib.metadata import PackageNotFoundError, files

import numpy as np
import pytest

from elmscreen import KFSELM, InputError
from elmscreen.compute.gpu import layer as gpu_layer
from elmscreen.compute.gpu import runtime
from elmscreen.methods.kfs import gpu_check, screening
from support.cohorts import run, shifted, table_cohort
from support.processes import need

SMALL = {"n_rounds": 5, "n_hidden": 60, "n_candidates": 10, "block_size": 1}


@pytest.mark.parametrize("architecture", ["sm_75", "sm_90"])
def test_every_kernel_compiles(architecture):
    """With the compiler that CuPy uses."""
    try:
        libraries = {file.name: file.locate() for file in files("nvidia-cuda-nvrtc-cu12")}
    except PackageNotFoundError:
        need(None, "NVRTC")
    nvrtc, program, size = (
        ctypes.CDLL(libraries["libnvrtc.so.12"]),
        ctypes.c_void_p(),
        ctypes.c_size_t(),
    )
    nvrtc.nvrtcCreateProgram(
        ctypes.byref(program), runtime.source().encode(), b"kernels.cu", 0, None, None
    )
    status = nvrtc.nvrtcCompileProgram(
        program, 1, (ctypes.c_char_p * 1)(f"-arch={architecture}".encode())
    )

    def output(kind):
        getattr(nvrtc, f"nvrtcGet{kind}Size")(program, ctypes.byref(size))
        getattr(nvrtc, f"nvrtcGet{kind}")(
            program, buffer := ctypes.create_string_buffer(size.value)
        )
        return buffer.raw

    assert status == 0, output("ProgramLog").decode()
    assert all(
        name in output("CUBIN")
        for name in (b"draw_weights", b"start", b"sweep_inputs", b"sweep_nodes")
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"n_permutations": 1},
        {"preset": "paper", "n_rounds": None, "max_rounds": 4},
        {"direct_links": True},
    ],
)
def test_a_run_agrees_with_the_cpus(gpu, settings, monkeypatch):
    monkeypatch.setattr(gpu_layer, "_PANEL_WEIGHTS", 1000)
    cohort = table_cohort(*shifted((16, 14), n_features=36, effect=2.5))
    ours, theirs = (
        run(cohort, device=device, n_folds=2, **SMALL | settings) for device in ("auto", "cpu")
    )
    assert (ours.summary["settings"]["device"], theirs.summary["settings"]["device"]) == (
        gpu,
        "cpu",
    )
    assert (ours.masks == theirs.masks).all(axis=1).mean() >= 0.75
    for column in ("held_out", "optimistic_test"):
        assert ours.tables["thresholds"][column][0] == pytest.approx(
            theirs.tables["thresholds"][column][0], abs=0.04
        )


def test_lack_of_memory_halves_the_batch_and_changes_nothing(gpu, monkeypatch):
    X, y = shifted((12, 12), n_features=20)
    whole, real, sizes = (
        KFSELM(**SMALL, device=gpu, random_state=0).fit(X, y),
        screening.run_rounds,
        [],
    )

    def cramped(X, batch, *rest):
        sizes.append(len(batch := list(batch)))
        if len(batch) > 2:
            raise MemoryError
        return real(X, batch, *rest)

    monkeypatch.setattr(screening, "run_rounds", cramped)
    np.testing.assert_array_equal(
        KFSELM(**SMALL, device=gpu, random_state=0).fit(X, y).masks_, whole.masks_
    )
    assert sizes == [5, 2, 2, 1]


def test_a_gpu_that_computes_wrongly_is_refused(gpu, monkeypatch):
    launch = runtime.launch
    monkeypatch.setattr(
        "elmscreen.methods.kfs.gpu_sweeps.launch",
        lambda name, *rest: name == "sweep_nodes" or launch(name, *rest),
    )
    with pytest.raises(InputError, match="disagrees with the CPU on pruning"):
        gpu_check.verified.__wrapped__()
