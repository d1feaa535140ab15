"""The hand-vectorised product against NumPy, at every awkward shape."""

import os
import subprocess
import sys

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from elmscreen import kernels
from elmscreen.elm.layer import HiddenLayer


@given(st.integers(1, 20), st.integers(1, 300), st.integers(1, 1200), st.sampled_from([1, 3]))
def test_projecting_and_adding_inputs_equal_plain_products(
    n_subjects, n_inputs, n_nodes, n_outputs
):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_subjects, n_inputs), np.float32)
    layer = HiddenLayer.draw(n_inputs, n_nodes, 2.0, rng)
    product = X.astype(float) @ layer.weights()
    z, expected = layer.project(X), product + layer.bias
    np.testing.assert_allclose(z, expected, atol=1e-4)

    rows = rng.permutation(n_subjects)[: n_subjects // 2]
    beta = rng.standard_normal((n_outputs, n_nodes), np.float32)
    keys = layer.input_keys, layer.node_keys, layer.half_width
    y, linear = np.ones(n_subjects, np.int64), rng.normal(size=(rows.size, n_outputs))
    margins = kernels.add_inputs(z, rows, X[rows], *keys, beta, y, linear)
    expected[rows] += product[rows]
    np.testing.assert_allclose(z, expected, atol=1e-4)
    outputs = expit(expected[rows]) @ beta.T + linear
    own = outputs[:, 0] if n_outputs == 1 else outputs[:, 1] - outputs[:, ::2].max(axis=1)
    np.testing.assert_allclose(margins, own, atol=1e-3)


def test_the_product_is_right_on_a_processor_without_wide_vectors(tmp_path):
    script = """
import numpy as np
from elmscreen.elm.layer import HiddenLayer
X = np.random.default_rng(0).normal(size=(13, 150))
layer = HiddenLayer.draw(150, 700, 2.0, np.random.default_rng(0))
print(np.abs(layer.project(X) - X @ layer.weights() - layer.bias).max())
"""
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    error = subprocess.check_output([sys.executable, "-c", script], env=os.environ | settings)
    assert float(error) < 1e-4


def test_a_second_start_compiles_nothing():
    script = """
import numpy as np
from elmscreen import KFSELM, FScoreSFS
X = np.random.default_rng(0).normal(size=(30, 40))
for screen in (KFSELM(n_rounds=2, n_hidden=50, device="cpu"), FScoreSFS(n_rounds=1)):
    screen.fit(X, X[:, 0] > 0)
"""
    command, settings = [sys.executable, "-c", script], os.environ | {"NUMBA_DEBUG_CACHE": "1"}
    _, second = (subprocess.check_output(command, env=settings, text=True) for _ in range(2))
    assert ("data loaded" in second, "data saved" in second) == (True, False)
