"""The GPU path as a whole. test_pruning.py holds its kernels against the plain reference."""

import ctypes
from importlib.metadata import PackageNotFoundError, files
from types import SimpleNamespace

import numpy as np
import pytest

from elmscreen import KFSELM, InputError
from elmscreen.compute import devices
from elmscreen.compute.devices import fetch, resolve_device
from elmscreen.compute.gpu import layer as gpu_layer
from elmscreen.compute.gpu import runtime
from elmscreen.learners.elm.layer import HiddenLayer
from elmscreen.methods.kfs import gpu_check, gpu_sweeps, screening
from elmscreen.methods.kfs.settings import PRESETS
from elmscreen.running.spec import specify_run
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
        for name in (b"draw_weights", b"measure", b"sweep_inputs", b"sweep_nodes")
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
    assert ours.summary["held_out"]["auc"] == pytest.approx(
        theirs.summary["held_out"]["auc"], abs=0.04
    )
    assert ours.tables["features"]["p_fwer"] == pytest.approx(
        theirs.tables["features"]["p_fwer"], abs=0.01
    )
    assert (ours.masks == theirs.masks).all(axis=1).mean() >= 0.75
    for column in ("held_out", "optimistic_test"):
        assert ours.tables["thresholds"][column][0] == pytest.approx(
            theirs.tables["thresholds"][column][0], abs=0.04
        )


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("CUBLAS_STATUS_ALLOC_FAILED")])
def test_lack_of_memory_halves_the_batch_and_changes_nothing(gpu, monkeypatch, error):
    X, y = shifted((12, 12), n_features=20)
    whole, real, sizes = (
        KFSELM(**SMALL, device=gpu, random_state=0).fit(X, y),
        screening.run_rounds,
        [],
    )

    def cramped(X, batch, *rest):
        sizes.append(len(batch := list(batch)))
        if len(batch) > 2:
            raise error
        return real(X, batch, *rest)

    monkeypatch.setattr(screening, "run_rounds", cramped)
    monkeypatch.setattr(runtime, "free_memory", lambda: sizes.append("freed"))
    np.testing.assert_array_equal(
        KFSELM(**SMALL, device=gpu, random_state=0).fit(X, y).masks_, whole.masks_
    )
    assert sizes == [5, "freed", 2, 2, 1]


def test_the_size_of_a_team_changes_nothing(gpu, monkeypatch):
    """The last is more blocks than the pretended card runs at once."""
    X, y = shifted((8, 8), n_features=10)
    monkeypatch.setattr(gpu_sweeps, "_STRIPS_FOR_A_BLOCK", 1)
    settings, screens = SMALL | {"n_rounds": 2, "n_hidden": 2100, "block_size": 4}, []
    for n in (0, 1, 100):
        monkeypatch.setattr(gpu_sweeps, "multiprocessors", lambda n=n: n)
        screens.append(KFSELM(**settings, device=gpu, random_state=0).fit(X, y))
    assert screens[0].rounds_ == screens[1].rounds_ == screens[2].rounds_


def test_a_run_whose_card_fails_ends_on_the_cpu(gpu, monkeypatch):
    def fail(_):
        raise RuntimeError("cudaErrorLaunchFailure")

    cohort, warnings = table_cohort(*shifted((16, 14), n_features=36)), []
    assert gpu_check.verified()
    monkeypatch.setattr(runtime, "upload", fail)
    monkeypatch.setattr(devices.logger, "warning", lambda *words: warnings.append(words))
    ours, theirs = (run(cohort, device=device, n_folds=2, **SMALL) for device in ("auto", "cpu"))
    assert "cudaErrorLaunchFailure" in str(warnings)
    assert ours.tables == theirs.tables


def test_a_gpu_that_computes_wrongly_is_refused(gpu, monkeypatch):
    launch = runtime.launch
    monkeypatch.setattr(
        "elmscreen.methods.kfs.gpu_sweeps.launch",
        lambda name, *rest: name == "sweep_nodes" or launch(name, *rest),
    )
    with pytest.raises(InputError, match="disagrees with the CPU on pruning"):
        gpu_check.verified.__wrapped__()


def test_a_layer_with_no_input_left_gives_its_biases(gpu):
    layer = HiddenLayer.draw(3, 7, 2.0, np.random.default_rng(0)).keep_inputs(np.arange(0))
    z = fetch(layer.project(runtime.upload(np.empty((4, 0), np.float32))))
    np.testing.assert_array_equal(z, [layer.bias] * 4)


@pytest.mark.parametrize(
    ("status", "driver", "said"),
    [
        ("cudaErrorNoDevice", 12080, "There is no GPU"),
        ("cudaErrorInsufficientDriver", 0, "There is no GPU"),
        ("cudaErrorInsufficientDriver", 11020, "cudaErrorInsufficientDriver"),
    ],
)
def test_a_failing_driver_is_named_and_auto_goes_on_without(monkeypatch, status, driver, said):
    def fail():
        raise RuntimeError(f"{status}: more words")

    cuda = SimpleNamespace(getDevice=fail, getDeviceProperties=0, driverGetVersion=lambda: driver)
    monkeypatch.setattr(
        runtime, "_cupy", lambda: SimpleNamespace(cuda=SimpleNamespace(runtime=cuda))
    )
    assert resolve_device("auto", gpu_check.verified.__wrapped__) == "cpu"
    with pytest.raises(InputError, match=said):
        resolve_device("gpu", gpu_check.verified.__wrapped__)


def test_auto_leaves_narrow_rounds_on_the_cpu():
    description = table_cohort(*shifted()).describe()
    specs = (specify_run(description, "kfs", preset, has_gpu=lambda: True) for preset in PRESETS)
    assert [spec.design.device for spec in specs] == ["cpu", "gpu"]


def test_a_large_cohort_sends_its_products_to_the_gpu_but_not_its_narrow_rounds():
    description = table_cohort(*shifted()).describe() | {"n_subjects": 1000, "n_features": 79_800}
    costs = specify_run(description, has_gpu=lambda: True).costs(description)
    placed = [costs.device_of(key) for key in ("blend/1", "findings", "rounds/1/0/25")]
    assert placed == ["gpu", "gpu", "cpu"]


def test_a_failed_card_is_asked_for_its_memory_without_an_error(monkeypatch):
    asked = []

    def fail():
        asked.append(True)
        raise RuntimeError("cudaErrorLaunchFailure")

    monkeypatch.setattr(runtime, "_cupy", lambda: SimpleNamespace(get_default_memory_pool=fail))
    runtime.free_memory()
    assert asked
