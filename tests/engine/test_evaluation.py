import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nilearn.connectome import ConnectivityMeasure
from scipy import stats
from sklearn import metrics
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from elmscreen import tangent
from elmscreen.evaluation.metrics import held_out_figures, interval
from elmscreen.evaluation.study import Study
from elmscreen.kfs.protocol import LeaveOut
from elmscreen.preprocessing import Preprocessor
from elmscreen.reading.series import connect
from elmscreen.subjects import Subjects
from support.cohorts import shifted, table_cohort, upper


@given(st.integers(0, 10**6), st.integers(2, 7), st.integers(2, 4))
def test_folds_keep_people_whole_and_strata_even(seed, n_folds, n_classes):
    rng = np.random.default_rng(seed)
    labels, sites = rng.integers(n_classes, size=50), rng.integers(3, size=50)
    person = rng.permutation(np.repeat(np.arange(50), rng.integers(1, 4, 50)))
    fold = Subjects.of(labels[person], person, sites[person]).folds(n_folds, rng)
    assert len(set(zip(person, fold, strict=True))) == 50
    fold_of_person = fold[np.unique(person, return_index=True)[1]]
    for stratum in (labels, labels * 3 + sites):
        for level in np.unique(stratum):
            assert np.ptp(np.bincount(fold_of_person[stratum == level], minlength=n_folds)) <= 1


def test_a_sample_takes_whole_people_and_all_of_a_rare_class():
    subjects = Subjects.of(np.repeat([0, 1], [400, 20]), np.arange(420) // 2)
    rows = subjects.sample(50, np.random.default_rng(0))
    assert np.bincount(subjects.y[rows]).tolist() == [80, 20]
    assert subjects[rows].n_people == 50


def test_preprocessing_equals_scikit_learn_and_survives_constant_columns():
    X, _ = shifted()
    X[::7, 3], X[:, 4], X[:, 5] = np.nan, 0.1, 0
    ours = Preprocessor.fit(X[:40], standardise=True).transform(X[40:])
    peer = make_pipeline(SimpleImputer(), StandardScaler()).fit(X[:40]).transform(X[40:])
    np.testing.assert_allclose(ours, peer, atol=1e-6)


def test_site_means_and_covariates_of_any_scale_are_removed():
    rng = np.random.default_rng(0)
    site, head = np.repeat([0, 1, 2], [5, 5, 1]), rng.normal(1.5e6, 1e5, 11)
    X = np.column_stack(
        [rng.normal(size=11) + 9 * site + head / 1e4, np.ones(11), site, np.full(11, np.nan)]
    )
    nuisance = np.column_stack([np.eye(4)[site], head])
    fitted = Preprocessor.fit(X, nuisance, standardise=True)
    cleaned = fitted.transform(X, nuisance)
    residual = X[:, 0] - nuisance @ np.linalg.lstsq(nuisance, X[:, 0])[0]
    np.testing.assert_allclose(cleaned[:, 0], residual / residual.std(), atol=1e-5)
    assert not cleaned[:, 1:].any()
    assert np.isfinite(fitted.transform(X[:1], np.array([[0, 0, 0, 1, np.nan]]))).all()


@pytest.mark.parametrize("sizes", [(35, 20), (20, 15, 25)])
def test_figures_equal_scikit_learn(sizes):
    X, y = shifted(sizes, effect=1)
    study = Study(table_cohort(X, y), 5, 1, 0)
    scores = X[:, : 2 * len(sizes) : 2].round(1)
    if len(sizes) == 2:
        scores[:, 0] = -scores[:, 1]
    ours, decided = held_out_figures(scores[None], study), scores.argmax(axis=1)
    assert ours["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(y, decided))
    aucs = [
        metrics.roc_auc_score(np.eye(len(sizes))[y[f.test]], scores[f.test]) for f in study.folds
    ]
    assert ours["auc"] == pytest.approx(np.mean(aucs))
    if len(sizes) == 2:
        recalls = metrics.recall_score(y, decided, average=None)
        assert [ours["specificity"], ours["sensitivity"]] == pytest.approx(recalls)


def test_the_interval_is_wilsons_for_one_class_and_counts_people_not_scans():
    correct = np.arange(40)[None] < 31
    peer = stats.binomtest(31, 40).proportion_ci(method="wilson")
    assert interval(correct, Subjects.of(np.zeros(40))) == pytest.approx([peer.low, peer.high])
    tripled = Subjects.of(np.zeros(120), np.arange(120) // 3)
    assert interval(correct.repeat(3, axis=1), tripled) == pytest.approx([peer.low, peer.high])


def test_the_interval_covers_the_truth():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [70, 20])
    draws = (
        interval(rng.random((1, 90)) < np.where(y, 0.6, 0.9), Subjects.of(y)) for _ in range(1500)
    )
    assert 0.93 < np.mean([low <= 0.75 <= high for low, high in draws]) < 0.98


def test_leaving_out_by_the_inverse_equals_refitting():
    rng = np.random.default_rng(0)
    hidden, goal, penalty = rng.random((30, 50)), rng.normal(size=(30, 3)), rng.uniform(0.1, 2, 30)
    out, kept = np.arange(4, 10), np.r_[0:4, 10:30]
    peer = KernelRidge(alpha=1).fit(hidden[kept], goal[kept], 1 / penalty[kept]).predict(hidden)
    elm = LeaveOut(hidden, goal, penalty)
    np.testing.assert_allclose(elm.outputs_without(out), peer, atol=1e-8)
    np.testing.assert_allclose(elm.outputs_left_out(out), peer[out], atol=1e-8)


def test_the_tangent_space_equals_nilearns():
    rng = np.random.default_rng(0)
    series = [stats.zscore(rng.normal(size=(40, 6)) @ rng.normal(size=(6, 6))) for _ in range(12)]
    X = np.array([upper(connect(one, "tangent")) for one in series])
    peer = ConnectivityMeasure(kind="tangent").fit(series[:8]).transform(series[8:])
    ours = tangent.embed(X[8:], tangent.fit_whitening(X[:8], 6))
    np.testing.assert_allclose(ours, [upper(matrix) for matrix in peer], atol=1e-6)
