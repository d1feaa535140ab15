import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nilearn.connectome import ConnectivityMeasure
from scipy import stats
from sklearn import metrics
from sklearn.kernel_ridge import KernelRidge

from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.design import Design
from elmscreen.evaluation.metrics import gain, held_out_figures, interval, roc_curve
from elmscreen.evaluation.study import Study
from elmscreen.methods.kfs.protocol import LeaveOut
from elmscreen.preprocessing import tangent
from elmscreen.reading.features.series import connect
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


@pytest.mark.parametrize("sizes", [(35, 20), (20, 15, 25)])
def test_figures_equal_scikit_learn(sizes):
    X, y = shifted(sizes, effect=1)
    study = Study(table_cohort(X, y), Design(), 0)
    scores = X[:, : 2 * len(sizes) : 2].round(1)
    if len(sizes) == 2:
        scores[:, 0] = -scores[:, 1]
    design = study.subjects, study.fold_of
    ours = held_out_figures(scores[None], *design, study.classes, study.positive)
    decided, curve = scores.argmax(axis=1), roc_curve(scores[None], *design, study.positive)
    assert np.trapezoid(curve, dx=0.01) == pytest.approx(ours["auc"], abs=0.01)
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
    hidden, target, penalty = (
        rng.random((30, 50)),
        rng.normal(size=(30, 3)),
        rng.uniform(0.1, 2, 30),
    )
    out, kept = np.arange(4, 10), np.r_[0:4, 10:30]
    peer = KernelRidge(alpha=1).fit(hidden[kept], target[kept], 1 / penalty[kept]).predict(hidden)
    elm = LeaveOut(hidden, target, penalty)
    residuals = elm.residuals(np.isin(np.arange(30), out)[None])
    np.testing.assert_allclose(elm.outputs(residuals)[0], peer, atol=1e-8)


def test_the_tangent_space_equals_nilearns():
    rng = np.random.default_rng(0)
    series = [stats.zscore(rng.normal(size=(40, 6)) @ rng.normal(size=(6, 6))) for _ in range(12)]
    X = np.array([upper(connect(one, "tangent")) for one in series])
    peer = ConnectivityMeasure(kind="tangent").fit(series[:8]).transform(series[8:])
    ours = tangent.embed(X[8:], tangent.fit_whitening(X[:8], 6))
    np.testing.assert_allclose(ours, [upper(matrix) for matrix in peer], atol=1e-6)


def test_a_scores_figures_equal_scikit_learn_and_the_interval_covers_the_truth():
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        guess = rng.normal(size=120)
        value = guess + rng.normal(size=120)
        subjects, folds = Subjects.of(value, continuous=True), np.zeros((1, 120), int)
        ours = held_out_figures(guess[None, :, None], subjects, folds, [], None)
        covered.append(ours["interval"][0] <= 0.5 <= ours["interval"][1])
    assert ours["r2"] == pytest.approx(metrics.r2_score(value, guess))
    assert ours["mae"] == pytest.approx(metrics.mean_absolute_error(value, guess))
    assert 0.92 < np.mean(covered) < 0.98


def test_the_paired_test_is_the_t_test_with_nadeau_and_bengios_variance():
    rng = np.random.default_rng(0)
    subjects = Subjects.of(np.arange(100) % 2)
    fold_of = np.array([subjects.folds(5, rng) for _ in range(3)])
    ours, theirs = rng.random((2, 3, 100)) < np.array([0.8, 0.7])[:, None, None]
    differences = [
        a[folds == k].mean() - b[folds == k].mean()
        for a, b, folds in zip(ours, theirs, fold_of, strict=True)
        for k in range(5)
    ]
    t = stats.ttest_1samp(differences, 0).statistic / (1 + 15 * 20 / 80) ** 0.5
    assert gain(ours, theirs, subjects, fold_of)["p_value"] == pytest.approx(2 * stats.t.sf(t, 14))
