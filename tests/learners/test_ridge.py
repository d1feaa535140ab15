import numpy as np
import pytest
from sklearn.linear_model import Ridge

from elmscreen.data.subjects import Subjects
from elmscreen.learners.ridge import Regression, RidgePath, inner_folds
from elmscreen.preprocessing.nuisance import Nuisance
from elmscreen.preprocessing.preprocessor import Preprocessor

RIDGES = np.array([0.01, 3])


@pytest.mark.parametrize("n_features", [5, 200])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_weights_and_held_out_outputs_are_those_of_refitting(n_features, n_classes):
    rng = np.random.default_rng(0)
    X, covariates = rng.normal(size=(60, n_features)), rng.normal(size=(60, 2))
    subjects = Subjects.of(rng.integers(n_classes, size=60), site=rng.integers(3, size=60))
    regression, fold_of = Regression.of(subjects, covariates), inner_folds(subjects, rng)
    path, weight = RidgePath(X, regression, RIDGES), subjects.sample_weight(True)
    # Columns this large are in effect not penalised.
    nuisance = 1e4 * np.hstack([np.eye(3)[subjects.site], covariates])

    def fitted(columns, rows, penalty):
        return Ridge(penalty, solver="svd").fit(columns[rows], subjects.target[rows], weight[rows])

    both = np.hstack([X, nuisance])
    for penalty, weights, outputs in zip(
        path.penalties, path.weights()[0], path.held_out(fold_of), strict=True
    ):
        expected = np.atleast_2d(fitted(both, slice(None), penalty).coef_)[:, :n_features]
        np.testing.assert_allclose(weights, expected.T, atol=1e-5)
        test = fold_of == 4
        whole, base = (fitted(c, ~test, penalty).predict(c[test]) for c in (both, nuisance))
        np.testing.assert_allclose(outputs[test].ravel(), (whole - base).ravel(), atol=2e-3)


def held_out_on_noise(n_sites, n_covariates):
    """A target, and held-out outputs: first ignoring what preprocessing removed, then not."""
    rng, n = np.random.default_rng(0), 200
    nuisance = Nuisance(np.arange(n) % n_sites, n_sites, rng.normal(size=(n, n_covariates)))
    X, score = rng.normal(size=(n, 3000)), rng.normal(size=(n // n_sites, n_sites))
    X = Preprocessor.fit(X, nuisance, scaling="standard").transform(X, nuisance)
    subjects = Subjects.of((score - score.mean(0)).ravel(), site=nuisance.site, continuous=True)
    regressions = Regression.of(subjects.pooled()), Regression.of(subjects, nuisance.design)
    fold_of = inner_folds(subjects, rng)
    outputs = [RidgePath(X, each, RIDGES).held_out(fold_of)[0, :, 0] for each in regressions]
    return subjects.value, *outputs


def test_site_means_removed_from_all_rows_do_not_give_a_held_out_target_away():
    target, naive, ours = held_out_on_noise(20, 0)
    assert np.corrcoef(naive, target)[0, 1] > 0.4
    assert abs(np.corrcoef(ours, target)[0, 1]) < 0.2


def test_covariates_removed_from_all_rows_do_not_swamp_the_held_out_outputs():
    _, naive, ours = held_out_on_noise(1, 3)
    # A new subject's output would spread by about the root of rows over features.
    assert ours.std() == pytest.approx((200 / 3000) ** 0.5, rel=0.25)
    assert naive.std() > 2 * ours.std()


@pytest.mark.parametrize("n_features", [40, 900])
def test_single_precision_gives_the_outputs_of_double(n_features):
    """With collinear features, a repeated subject and a site of one."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2)) @ rng.normal(size=(2, n_features))
    X += 0.3 * rng.normal(size=X.shape)
    X[:, 1], X[1] = X[:, 0], X[0]
    subjects = Subjects.of(X[:, 5] > rng.normal(size=300), site=np.r_[np.arange(299) % 5, 5])
    regression, fold_of = Regression.of(subjects), inner_folds(subjects, rng)
    single, double = (
        RidgePath(X.astype(dtype), regression, RIDGES).held_out(fold_of) for dtype in "fd"
    )
    np.testing.assert_allclose(single, double, atol=0.005 * double.std())
