import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import logm

from elmscreen.arrays import pack, unpack
from elmscreen.preprocessing.geometry import LogEuclidean
from support.cohorts import square, upper

N_REGIONS = 8
ENDS = np.column_stack(np.triu_indices(N_REGIONS, 1))


def correlations(n=12, n_times=30, shared=1.0, seed=0):
    rng = np.random.default_rng(seed)
    series = rng.normal(size=(n, N_REGIONS, n_times)) + shared * rng.normal(size=(n, 1, n_times))
    series[:, 1] += 2 * series[:, 0]
    return np.array([upper(np.corrcoef(one)) for one in series])


def mapped(X, ends=ENDS):
    return LogEuclidean.detect(X, ends).transform(X)


@pytest.mark.parametrize("n_times", [4, 30])
def test_the_form_is_scipys_matrix_logarithm_even_of_a_singular_matrix(n_times):
    X = correlations(n_times=n_times)
    expected = [upper(logm((square(row) + np.eye(N_REGIONS)) / 2)) for row in X]
    np.testing.assert_allclose(mapped(X), expected, atol=1e-6)


@pytest.mark.parametrize("shared", [0, 2])
def test_fisher_z_is_turned_back_whether_or_not_any_edge_is_negative(shared):
    X = correlations(shared=shared)
    assert (X.min() < 0) == (shared == 0)
    assert not LogEuclidean.detect(X, ENDS).fisher_z
    np.testing.assert_allclose(mapped(np.arctanh(X)), mapped(X), atol=1e-6)


def test_other_features_have_no_form():
    rng, shape = np.random.default_rng(0), (12, len(ENDS))
    counts = rng.poisson(rng.lognormal(2, 2, shape)) * 1.0
    others = {
        "streamlines": counts,
        "normalised streamlines": counts / counts.max(),
        "logarithms of streamlines": np.log10(counts + 1),
        "anisotropy": rng.uniform(0.3, 0.6, shape) * (rng.random(shape) < 0.5),
        "covariances": 400 * correlations(shared=0),
        "zeros": np.zeros(shape),
        "missing": np.full(shape, np.nan),
    }
    assert [name for name, X in others.items() if LogEuclidean.detect(X, ENDS)] == []
    X = correlations()
    assert LogEuclidean.detect(X, None) is None
    assert LogEuclidean.detect(X, np.column_stack([ENDS[:, 0], np.full(len(ENDS), -1)])) is None
    assert LogEuclidean.detect(X[:, ::2], ENDS[::2]) is None


def test_a_constant_region_stays_missing_and_leaves_the_others_as_without_it():
    X, touches = correlations(), (ENDS == 3).any(axis=1)
    without = mapped(X[:, ~touches], ENDS[~touches])
    X[:, touches] = np.nan
    np.testing.assert_allclose(mapped(X)[:, ~touches], without, atol=1e-6)
    assert np.isnan(mapped(X)[:, touches]).all()


def test_a_joined_cohort_has_only_its_correlations_mapped_in_any_order():
    rng, X = np.random.default_rng(0), correlations()
    order = rng.permutation(len(ENDS))
    rest = rng.poisson(50, (len(X), 2 + len(ENDS)))
    ends = np.vstack([[[0, -1], [-1, -1]], ENDS, ENDS[order, ::-1]])
    expected = np.hstack([rest, mapped(X)[:, order]])
    np.testing.assert_allclose(mapped(np.hstack([rest, X[:, order]]), ends), expected, atol=1e-6)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.floats(0, 1), st.floats(0.1, 50), st.booleans())
def test_any_new_subject_maps_alone_as_in_company(seed, missing, size, fisher_z):
    rng = np.random.default_rng(seed)
    form = LogEuclidean.from_arrays(
        unpack(pack(LogEuclidean(np.arange(len(ENDS)), ENDS, fisher_z).to_arrays()))
    )
    X = size * rng.uniform(-1, 1, (3, len(ENDS)))
    X[rng.random(X.shape) < missing] = np.nan
    together = form.transform(X)
    assert form.fisher_z == fisher_z
    assert np.array_equal(np.isfinite(together), ~np.isnan(X))
    np.testing.assert_allclose(form.transform(X[1:2]), together[1:2], atol=1e-6)


@pytest.mark.parametrize("ends", [ENDS[:-1], ENDS - 1, ENDS * 10**6])
def test_arrays_that_make_no_matrix_are_refused(ends):
    arrays = LogEuclidean.detect(correlations(), ENDS).to_arrays()
    with pytest.raises(ValueError, match="do not fit together"):
        LogEuclidean.from_arrays(arrays | {"ends": ends})
