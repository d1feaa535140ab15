"""The statistics against SciPy, nilearn and plain least squares."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nilearn.mass_univariate import permuted_ols
from scipy import stats

from elmscreen.arrays import pack, unpack
from elmscreen.data.subjects import Subjects
from elmscreen.inference.corrections import benjamini_hochberg
from elmscreen.inference.findings import compute_findings
from elmscreen.inference.results import FEATURE_SHARE, Findings
from support.simulated import Scenario


def findings_of(X, subjects, n_permutations=19, **options):
    rng = np.random.default_rng(0)
    return compute_findings(X, subjects, rng=rng, n_permutations=n_permutations, **options)


def statistic(X, subjects, **options):
    return findings_of(X, subjects, **options).features.statistic


@pytest.fixture
def X():
    return np.random.default_rng(1).normal(size=(48, 12))


def test_two_groups_give_students_t_towards_the_positive_class(X):
    y = np.arange(48) < 15
    expected = stats.ttest_ind(X[y], X[~y]).statistic
    assert statistic(X, Subjects.of(y)) == pytest.approx(expected)
    assert statistic(X, Subjects.of(y), positive=0) == pytest.approx(-expected)


def test_several_groups_give_f(X):
    y = np.arange(48) % 5 % 3
    expected = stats.f_oneway(*(X[y == label] for label in range(3))).statistic
    assert statistic(X, Subjects.of(y)) == pytest.approx(expected)


def test_a_score_gives_the_t_of_its_slope(X):
    score = 1e6 + X[:, 0] + X[:, 1]
    fits = [stats.linregress(score, column) for column in X.T]
    expected = [fit.slope / fit.stderr for fit in fits]
    assert statistic(X, Subjects.of(score, continuous=True)) == pytest.approx(expected)


def test_before_and_after_give_the_paired_t(X):
    subjects = Subjects.of(np.arange(48) // 24, person=np.arange(48) % 24)
    assert statistic(X, subjects) == pytest.approx(stats.ttest_rel(X[24:], X[:24]).statistic)


def test_copies_of_a_scan_add_nothing(X):
    y, rows = np.arange(48) % 2, np.r_[np.arange(48), 3, 3, 3, 10]
    repeated = statistic(X[rows], Subjects.of(y[rows], person=rows))
    assert repeated == pytest.approx(statistic(X, Subjects.of(y)))


def test_t_and_p_agree_with_nilearn():
    cohort = Scenario((60, 60), confounded=True).draw(np.random.default_rng(2), effect=0.8)
    subjects, age = cohort["subjects"], cohort["covariates"][:, [0, 2]]
    confounds = np.hstack([np.eye(3)[subjects.site, 1:], age])
    peer = permuted_ols(
        subjects.y[:, None] * 1.0, cohort["X"], confounds, n_perm=2000, random_state=0
    )
    ours = findings_of(**cohort, n_permutations=2000).features
    assert ours.statistic == pytest.approx(peer["t"][0])
    theirs = 10 ** -peer["logp_max_t"][0]
    assert (theirs < 0.05).any()
    assert ours.p_fwer * FEATURE_SHARE == pytest.approx(theirs, abs=0.02, rel=0.3)


def test_each_feature_is_fitted_on_the_subjects_that_have_it():
    cohort = Scenario(confounded=True, missing=True).draw(np.random.default_rng(3))
    subjects, covariates = cohort["subjects"], cohort["covariates"]
    covariates[5, 0] = np.nan
    design = np.column_stack([subjects.y, np.eye(3)[subjects.site], covariates[:, [0, 2]]])
    findings = findings_of(**cohort)
    assert np.flatnonzero(~findings.tested).tolist() == [5]
    for values, t in zip(cohort["X"].T[:20], findings.features.statistic, strict=False):
        rows = ~np.isnan(values + design[:, 4])
        slopes, (squares,), *_ = np.linalg.lstsq(design[rows], values[rows])
        variance = squares / (rows.sum() - 6) * np.linalg.inv(design[rows].T @ design[rows])[0, 0]
        assert t == pytest.approx(slopes[0] / variance**0.5, abs=1e-6)


def test_features_with_nothing_to_test_get_a_p_of_1(X):
    y, age = np.arange(48) % 2, X[:, -1] + np.arange(48) % 2
    X[:, 0], X[:, 1], X[:, 2], X[y == 1, 3] = 0.1, np.nan, 3 * age + 1e4, np.nan
    features = findings_of(X, Subjects.of(y), covariates=age[:, None]).features
    assert features.statistic[:4] == pytest.approx(0, abs=1e-4)
    assert (features.p_fwer[:4] == 1).all()


def test_a_feature_that_is_the_label_is_confirmed(X):
    X[:, 0] = y = np.arange(48) % 2
    findings = findings_of(X, Subjects.of(y), 999)
    assert 1e3 < findings.features.statistic[0] < np.inf
    assert np.flatnonzero(findings.confirmed()).tolist() == [0]


def test_a_label_that_is_the_site_cannot_be_tested(X):
    y = np.arange(48) % 2
    findings = findings_of(X + 5 * y[:, None], Subjects.of(y, site=y))
    assert not findings.confirmed().any()
    assert not findings.tested.any()


def test_the_false_discovery_rate_is_benjamini_and_hochbergs():
    cohort = Scenario((100, 100)).draw(np.random.default_rng(4), effect=0.45, n_planted=60)
    features = findings_of(**cohort, n_permutations=999).features
    expected = stats.false_discovery_control(2 * stats.t.sf(np.abs(features.statistic), 198))
    assert features.p_fdr == pytest.approx(expected, abs=0.01, rel=0.15)
    assert (features.p_fdr <= 0.05).sum() > (features.p_fwer <= 0.05).sum() > 0


@given(st.integers(2, 14), st.integers(1, 6), st.integers(1, 3), st.integers(0, 10_000))
def test_any_small_cohort_gives_finite_results_that_can_be_stored(n, n_features, n_classes, seed):
    rng = np.random.default_rng(seed)
    X = rng.choice([0, 1, 2.5, -1e9, np.nan], (n, n_features))
    groupings = rng.integers(n, size=n), rng.integers(2, size=n)
    subjects = Subjects.of(
        rng.integers(3, size=n) % max(n_classes, 2), *groupings, continuous=n_classes == 1
    )
    findings = findings_of(
        X,
        subjects,
        covariates=rng.choice([0, 1, 7, np.nan], (n, seed % 2)),
        feature_regions=rng.permuted(np.tile(np.arange(-1, 3), (n_features, 1)), axis=1)[:, :2],
        networks=np.array([0, -1, 1]),
    )
    arrays = Findings.from_arrays(unpack(pack(findings.to_arrays()))).to_arrays()
    for name, values in findings.to_arrays().items():
        assert np.isfinite(values).all()
        assert np.array_equal(values, arrays[name])
        assert ".p_" not in name or ((values > 0) & (values <= 1)).all()


def test_progress_rises_to_1(X):
    shares = []
    findings_of(X, Subjects.of(np.arange(48) % 2), 2500, on_progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_the_false_discovery_rate_is_scipys(p):
    np.testing.assert_allclose(
        benjamini_hochberg(np.array(p)), stats.false_discovery_control(p), atol=1e-300
    )
