"""The hand-vectorised product against NumPy, at every awkward shape."""

import os
import platform
import shutil
import subprocess
import sys
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit

from elmscreen.compute.kernels.products import MOST_INPUTS, add_inputs, round_inputs
from elmscreen.learners.elm.layer import HiddenLayer
from support.reference import rounded

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="Names x86 instructions")


def output_of(script, **settings):
    settings = os.environ | {name: str(value) for name, value in settings.items()}
    return subprocess.check_output([sys.executable, "-c", script], env=settings, text=True)


def added(z, X, layer, beta):
    return add_inputs(z, *round_inputs(X), layer.input_keys, layer.node_keys, layer.step, beta)


@given(st.integers(1, 20), st.integers(1, 300), st.integers(1, 1200), st.sampled_from([1, 3]))
def test_projecting_and_adding_inputs_equal_plain_products(
    n_subjects, n_inputs, n_nodes, n_outputs
):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_subjects, n_inputs)) * rng.uniform(0, 2, (n_subjects, 1))
    X, layer = X.astype(np.float32), HiddenLayer.draw(n_inputs, n_nodes, 2.0, rng)
    product = rounded(X).astype(float) @ layer.weights()
    np.testing.assert_allclose(z := layer.project(X), product + layer.bias, atol=1e-5)

    beta = rng.standard_normal((n_outputs, n_nodes), np.float32)
    outputs, expected = added(z, X, layer, beta), 2 * product + layer.bias
    np.testing.assert_allclose(z, expected, atol=1e-5)
    np.testing.assert_allclose(outputs, expit(expected) @ beta.T, atol=1e-3)


@given(arrays(np.float32, (3, 6), elements=st.floats(-(2.0**100), 2.0**100, width=32)))
def test_inputs_are_rounded_to_16_bits_and_a_part_of_them_then_stays_as_it_is(X):
    whole, units = round_inputs(X)
    once = whole * units[:, None]
    assert (np.abs(once - X) <= np.abs(X).max(axis=1, keepdims=True) / 2**15 + 1e-30).all()
    whole, units = round_inputs(once[:, :4].copy())
    np.testing.assert_array_equal(whole * units[:, None], once[:, :4])


def test_the_largest_sums_do_not_overflow():
    layer = HiddenLayer.draw(100_000, 1, None, np.random.default_rng(0))
    layer = layer.keep_inputs(layer.weights()[:, 0] == 127 / 128)
    X = np.full((1, layer.input_keys.size), 1 - 1e-7, np.float32)
    assert X.size > MOST_INPUTS
    assert layer.project(X) - layer.bias == pytest.approx(X.size * 127 / 128, rel=1e-4)
    z, most = np.zeros((1, 1), np.float32), np.arange(MOST_INPUTS)
    added(z, X[:, most], layer.keep_inputs(most), np.ones((1, 1), np.float32))
    assert z == pytest.approx(MOST_INPUTS * 127 / 128, rel=1e-4)


@pytest.mark.parametrize("features", ["", pytest.param("+sse2", marks=on_x86)])
@pytest.mark.slow
def test_a_plainer_processor_gives_the_same_product(features, tmp_path):
    script = """
import numpy as np
from elmscreen.learners.elm.layer import HiddenLayer
X = np.random.default_rng(0).integers(-999, 999, size=(13, 301)) / 256
layer = HiddenLayer.draw(301, 700, 2.0, np.random.default_rng(0))
print(np.abs(layer.project(X) - X @ layer.weights() - layer.bias).max())
"""
    processor = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    assert float(output_of(script, **processor, NUMBA_CACHE_DIR=tmp_path)) < 1e-5


@on_x86
@pytest.mark.parametrize(
    ("name", "features", "instruction"),
    [
        ("haswell", "+avx2", "vpmaddwd.*ymm"),
        ("skylake-avx512", "+avx512bw", "vpmaddwd.*zmm"),
        ("znver4", "+avx512bw", "vpdpwssd.*zmm"),
    ],
)
def test_a_tile_compiles_to_each_processors_widest_instruction(name, features, instruction):
    """Nothing is run, so this machine need not have them."""
    script = f"""
import re, numba
from elmscreen.compute.kernels.simd import add_tile
@numba.njit("(i4[:, ::1], i4[:, ::1], f4[::1], f4[:, ::1])")
def tile(x, w, units, out):
    add_tile(x, w, len(x), units, out, 0, 0)
print(len(re.findall("{instruction}", tile.inspect_asm(tile.signatures[0]))))
"""
    assert int(output_of(script, NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=features)) >= 12


@pytest.mark.slow
def test_a_kernel_is_compiled_again_when_one_that_it_calls_has_changed(tmp_path):
    shutil.copytree(
        files("elmscreen"), tmp_path / "elmscreen", ignore=shutil.ignore_patterns("__pycache__")
    )
    (tmp_path / "caller.py").write_text("""
from elmscreen.compute.kernels import kernel
from elmscreen.compute.kernels.sigmoids import sigmoid
@kernel
def at(z):
    return sigmoid(z)
""")
    script, callee = (
        "import caller; print(caller.at(0.0))",
        tmp_path / "elmscreen/compute/kernels/sigmoids.py",
    )
    assert float(output_of(script, PYTHONPATH=tmp_path)) == 0.5
    callee.write_text(callee.read_text().replace("f32(0.5)", "f32(0.75)"))
    assert float(output_of(script, PYTHONPATH=tmp_path)) == 0.75


@pytest.mark.slow
def test_a_second_start_compiles_nothing():
    script = """
import numpy as np
from elmscreen import KFSELM, FScoreSFS
X = np.random.default_rng(0).normal(size=(30, 40))
for screen in (KFSELM(n_rounds=2, n_hidden=50, device="cpu"), FScoreSFS(n_rounds=1)):
    screen.fit(X, X[:, 0] > 0)
"""
    _, second = (output_of(script, NUMBA_DEBUG_CACHE=1) for _ in range(2))
    assert ("data loaded" in second, "data saved" in second) == (True, False)
