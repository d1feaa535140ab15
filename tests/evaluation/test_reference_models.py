import numpy as np
import pytest
from scipy.stats import pearsonr
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC, SVR

from elmscreen.data.subjects import Subjects
from elmscreen.evaluation import reference_models
from elmscreen.evaluation.reference_models import RIDGES, cpm, linear_svm, svm_cost, tuned_ridge
from elmscreen.learners.ridge import inner_folds
from elmscreen.preprocessing.preprocessor import Preprocessor


def rng():
    return np.random.default_rng(0)


def problem(n_classes, n_features=60, n=100):
    """Standardised training and test rows, the former's subjects, and the latter's labels."""
    draws = rng()
    latent = draws.normal(size=n + 300)
    X = draws.normal(size=(latent.size, n_features))
    X += np.outer(latent, draws.normal(size=n_features) / 2)
    labels = np.digitize(latent, [0.4, -0.6][: n_classes - 1]) if n_classes else 30 + 5 * latent
    X = Preprocessor.fit(X[:n], scaling="standard").transform(X)
    return X[:n], X[n:], Subjects.of(labels[:n], continuous=not n_classes), labels[n:]


@pytest.mark.parametrize("n_features", [20, 300])
def test_ridge_is_scikit_learns_grid_search(n_features):
    train, test, subjects, _ = problem(0, n_features)
    search = GridSearchCV(
        Ridge(),
        {"alpha": RIDGES * n_features},
        scoring="neg_mean_squared_error",
        cv=PredefinedSplit(inner_folds(subjects, rng())),
    ).fit(train.astype(float), subjects.value)
    ours = tuned_ridge(train, test, subjects, rng())
    np.testing.assert_allclose(ours[:, 0], search.predict(test), atol=1e-3)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_ridge_on_classes_is_scikit_learns_with_balanced_weights(n_classes):
    train, test, subjects, _ = problem(n_classes)
    ours, weight = tuned_ridge(train, test, subjects, rng()), subjects.sample_weight(True)
    unit = np.cov(train.T, aweights=weight, ddof=0).trace()
    fits = (Ridge(ridge * unit).fit(train, subjects.target, weight) for ridge in RIDGES)
    theirs = [subjects.scores(fit.predict(test).reshape(len(test), -1)) for fit in fits]
    assert np.abs(np.array(theirs) - ours).max(axis=(1, 2)).min() < 1e-4


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_svm_is_libsvms_at_the_chosen_cost(n_classes):
    train, test, subjects, _ = problem(n_classes)
    ours, cost = linear_svm(train, test, subjects, rng()), svm_cost(train, subjects, rng())
    if n_classes:
        theirs = SVC(C=cost, kernel="linear", class_weight="balanced").fit(train, subjects.y)
        assert np.mean(ours.argmax(axis=1) == theirs.predict(test)) > 0.99
    else:
        spread = subjects.value.std()
        theirs = SVR(C=cost * spread, kernel="linear", epsilon=0.1 * spread)
        theirs.fit(train, subjects.value)
        np.testing.assert_allclose(ours[:, 0], theirs.predict(test), atol=0.05)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_svm_for_many_subjects_does_about_as_well(n_classes, monkeypatch):
    train, test, subjects, labels = problem(n_classes, 20, 400)

    def figure():
        scores = linear_svm(train, test, subjects, rng())
        if n_classes:
            return balanced_accuracy_score(labels, scores.argmax(axis=1))
        return r2_score(labels, scores)

    usual = figure()
    monkeypatch.setattr(reference_models, "_MOST_KERNEL_ROWS", 100)
    assert figure() > max(usual - 0.06, 0.7)


@pytest.mark.parametrize("n_classes", [0, 2])
def test_cpm_follows_the_protocol(n_classes):
    train, test, subjects, _ = problem(n_classes)
    target = subjects.target[:, 0] + subjects.offset
    r, p = pearsonr(train.astype(float), target[:, None])
    networks = [(p < 0.01) & (r > 0), (p < 0.01) & (r < 0)]
    assert all(0 < edges.sum() < 30 for edges in networks)
    seen, new = (np.column_stack([X[:, e].sum(axis=1) for e in networks]) for X in (train, test))
    expected = LinearRegression().fit(seen, target, subjects.sample_weight(True)).predict(new)
    np.testing.assert_allclose(cpm(train, test, subjects)[:, -1], expected, atol=1e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("labels", [[0, 0, 1], [0, 1, 1, 2], [1.5, 1.5, 1.5], [0.5, 2.0]])
@pytest.mark.parametrize("spread", [0, 1])
def test_tiny_cohorts_and_constant_features_give_finite_scores(labels, spread):
    subjects = Subjects.of(labels, continuous=isinstance(labels[0], float))
    X = spread * rng().normal(size=(len(labels) + 1, 1))
    train, test = np.split(Preprocessor.fit(X[:-1], scaling="standard").transform(X), [-1])
    scores = [fit(train, test, subjects, rng()) for fit in (tuned_ridge, linear_svm)]
    scores = np.array([*scores, cpm(train, test, subjects)])
    assert scores.shape == (3, 1, subjects.n_classes) and np.isfinite(scores).all()
