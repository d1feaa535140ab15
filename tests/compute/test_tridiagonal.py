import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from elmscreen.compute.tridiagonal import Tridiagonal


@given(
    order=st.integers(1, 150),
    rank=st.integers(1, 200),
    dtype=st.sampled_from([np.float32, np.float64]),
    seed=st.integers(0, 99),
)
def test_solutions_and_roots_are_those_of_plain_solving(order, rank, dtype, seed):
    rng = np.random.default_rng(seed)
    X, values = rng.normal(size=(order, rank)), rng.normal(size=(order, 3))
    gram, penalties = X @ X.T, rank * np.array([0.05, 1, 30])
    system = Tridiagonal(gram, penalties, dtype)
    expected = np.linalg.solve(gram + penalties[:, None, None] * np.eye(order), values)
    roots, rounding = system.roots(system.basis @ values.astype(dtype)), 1e4 * np.finfo(dtype).eps
    for ours, theirs in (
        (system.solved(values), expected),
        (roots.mT @ roots, values.T @ expected),
    ):
        np.testing.assert_allclose(ours, theirs, atol=rounding * np.abs(theirs).max())


def test_a_penalty_below_rounding_is_raised():
    system = Tridiagonal(np.ones((50, 50)), np.array([0, 1e-12]), np.float32)
    assert (system.penalties > 1e-6).all()
    assert np.isfinite(system.solved(np.eye(50))).all()
