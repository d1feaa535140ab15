import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics import balanced_accuracy_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

from elmscreen import KFSELM, ELMClassifier, FScoreSFS
from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.data.subjects import Subjects
from elmscreen.learners.elm.layer import HiddenLayer, activations
from elmscreen.learners.elm.readout import RIDGE_GRID, fit_readout
from support.cohorts import shifted
from support.reference import rounded


@parametrize_with_checks(
    [
        ELMClassifier(n_hidden=200),
        ELMClassifier(n_hidden=50, direct_links=True),
        FScoreSFS(n_rounds=2),
        FScoreSFS(preset="paper"),
        KFSELM(n_rounds=3, n_hidden=40, n_candidates=5),
        KFSELM(preset="paper", n_hidden=40, n_candidates=5),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_sigmoid_is_right_to_float32():
    z = np.concatenate([np.linspace(-40, 40, 200_001), [-1e30, 1e30]]).astype(np.float32)[None]
    np.testing.assert_allclose(activations(z), expit(z.astype(float)), atol=3e-7, rtol=0)


@pytest.mark.parametrize("coarse", [False, True])
def test_hashed_weights_are_uniform_and_independent(coarse):
    layer = HiddenLayer.draw(400, 600, None, np.random.default_rng(0), coarse=coarse)
    weights = layer.weights().astype(float)
    assert stats.chisquare(np.histogram(weights, 128, (-1, 1))[0]).pvalue > 0.001
    if not coarse:
        assert stats.kstest(weights.ravel(), stats.uniform(-1, 2).cdf).pvalue > 0.001
    assert abs(weights.mean()) < 3 * weights.std() / weights.size**0.5
    # Any structure along rows or columns would show in the spectrum.
    peer = np.random.default_rng(0).uniform(-1, 1, weights.shape)
    np.testing.assert_allclose(np.linalg.svdvals(weights), np.linalg.svdvals(peer), rtol=0.05)


def test_scaled_weights_have_the_stated_spread():
    layer = HiddenLayer.draw(900, 500, 2.0, np.random.default_rng(0))
    assert layer.weights().std() == pytest.approx(2 / 30, rel=0.01)


@pytest.mark.parametrize(("coarse", "error"), [(False, 1e-6), (True, 2e-4)])
def test_the_tiled_projection_equals_one_product(coarse, error):
    rng = np.random.default_rng(0)
    layer, X = HiddenLayer.draw(700, 5000, 2.0, rng, coarse=coarse), rng.normal(size=(5, 700))
    np.testing.assert_allclose(
        layer.transform(X), expit(X @ layer.weights() + layer.bias), atol=error
    )
    X = rounded(X).astype(float)
    np.testing.assert_allclose(
        layer.transform(X), expit(X @ layer.weights() + layer.bias), atol=1e-5
    )


@pytest.mark.parametrize("n_hidden", [15, 300])
@pytest.mark.parametrize("sizes", [(30, 30), (30, 20, 10)])
def test_no_ridge_is_the_pseudo_inverse(n_hidden, sizes):
    X, y = shifted(sizes)
    elm = ELMClassifier(n_hidden=n_hidden, ridge=0, balanced=False, random_state=0).fit(X, y)
    layer = elm.network_.layer
    hidden = expit(rounded(X).astype(float) @ layer.weights() + layer.bias)
    target = np.eye(3)[y] if len(sizes) == 3 else 2.0 * y[:, None] - 1
    np.testing.assert_allclose(elm.network_.beta, np.linalg.pinv(hidden) @ target, atol=1e-4)


@pytest.mark.parametrize("n_hidden", [12, 200])
@pytest.mark.parametrize("repeated", [False, True])
def test_the_ridge_is_the_one_that_refitting_without_each_person_chooses(n_hidden, repeated):
    X, y = shifted((24, 12), n_features=8, effect=1.2, seed=3)
    person = np.arange(36) // 3 + np.arange(36) % 7 // 6 * 100 if repeated else np.arange(36)
    subjects = Subjects.of(y, person)
    hidden = HiddenLayer.draw(8, n_hidden, 2.0, np.random.default_rng(0)).transform(X)
    target, sample_weight = 2.0 * y - 1, subjects.sample_weight(balanced=True)

    def fitted(ridge, rows):
        return Ridge(ridge * n_hidden, fit_intercept=False).fit(
            hidden[rows], target[rows], sample_weight[rows]
        )

    def error(ridge):
        return sum(
            sample_weight[out] @ (fitted(ridge, ~out).predict(hidden[out]) - target[out]) ** 2
            for out in (person == one for one in np.unique(person))
        )

    readout = fit_readout(hidden, subjects, None, balanced=True)
    assert readout.ridge == min(RIDGE_GRID, key=error)
    np.testing.assert_allclose(
        readout.beta[:, 0], fitted(readout.ridge, slice(None)).coef_, atol=1e-8
    )


def test_a_rare_class_is_found():
    new_X, new_y = shifted((500, 500), n_features=6, effect=1, seed=1)
    elm = ELMClassifier(random_state=0).fit(*shifted((360, 40), n_features=6, effect=1))
    assert balanced_accuracy_score(new_y, elm.predict(new_X)) > 0.72


def test_direct_links_carry_a_linear_trend_that_a_few_nodes_miss():
    train, test = (shifted((200, 200), n_features=30, effect=2, seed=seed) for seed in (0, 1))
    plain, linked = (
        ELMClassifier(n_hidden=5, direct_links=links, random_state=0).fit(*train).score(*test)
        for links in (False, True)
    )
    assert linked > 0.93 > 0.85 > plain


@pytest.mark.parametrize("n_features", [5, 50])
def test_with_many_subjects_the_ridge_is_about_leave_one_outs(n_features):
    X, y = shifted((600, 300, 300), n_features=n_features + 1, effect=1)
    subjects, layer = (
        Subjects.of(y),
        HiddenLayer.draw(n_features + 1, 200, 2.0, np.random.default_rng(0)),
    )
    hidden, sample_weight = layer.transform(X), subjects.sample_weight(balanced=True)
    readout = fit_readout(layer.transform(X, widen=False), subjects, None, balanced=True)
    peer = RidgeCV(RIDGE_GRID * 200, fit_intercept=False).fit(
        hidden, subjects.target, sample_weight
    )
    assert 0.3 < readout.ridge * 200 / peer.alpha_ < 3.5
    exact = Ridge(readout.ridge * 200, fit_intercept=False).fit(
        hidden, subjects.target, sample_weight
    )
    np.testing.assert_allclose(hidden @ readout.beta, exact.predict(hidden), atol=2e-3)


@pytest.mark.parametrize("shape", [(150, 300, 10_000), (5000, 300, 250), (1000, 900, 700)])
def test_threads_share_the_work_and_change_no_score(shape):
    n, n_features, n_hidden = shape
    X, y = shifted((n // 2, n // 2), n_features)
    scores = []
    for n_threads in (1, 3):
        with threadpool_limits(n_threads):
            elm = ELMClassifier(n_hidden=n_hidden, random_state=0).fit(X, y)
            scores.append(elm.decision_function(X))
    np.testing.assert_allclose(*scores, atol=1e-3)


def test_fits_that_overlap_keep_blas_to_one_thread_and_then_give_it_back():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2):
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert counts() == {1}
        assert counts() == {2}
