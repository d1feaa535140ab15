import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import RidgeCV
from sklearn.metrics import balanced_accuracy_score, r2_score, recall_score, roc_auc_score

from elmscreen.arrays import pack, unpack
from elmscreen.data.subjects import Subjects
from elmscreen.learners.blend.fitting import fit_blend
from elmscreen.learners.blend.model import Blend
from elmscreen.preprocessing.preprocessor import Preprocessor

N_NEW = 2000


def standardised(X, n):
    """All rows, as the first ``n`` dictate."""
    return Preprocessor.fit(X[:n], scaling="standard").transform(X)


def fitted(views, y, n, seed=0, **who):
    """The blend of the first ``n`` rows, and the other rows' views."""
    views = [standardised(X, n) for X in views]
    subjects = Subjects.of(y[:n], **who)
    blend = fit_blend([X[:n] for X in views], subjects, np.random.default_rng(seed))
    return blend, [X[n:] for X in views]


def noise(n, n_features, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n + N_NEW, n_features)), np.arange(n + N_NEW) % 2, rng


def accuracy(blend, new, y):
    return balanced_accuracy_score(y[-N_NEW:], blend.scores(new).argmax(axis=1))


def interacting(seed=0):
    X, y, rng = noise(160, 30, seed)
    sign = rng.choice([-1, 1], y.size)
    X[:, :2] = np.column_stack([sign, sign * (2 * y - 1)]) + 0.5 * X[:, :2]
    return X, y


@pytest.mark.parametrize("seed", range(3))
def test_a_pair_that_matters_only_jointly_is_used(seed):
    X, y = interacting(seed)
    blend, new = fitted([X], y, 160)
    assert accuracy(blend, new, y) > 0.92
    assert blend.shares["focused_non_linear"] > 0.9


def test_features_that_only_cancel_noise_are_used():
    accuracies = []
    for seed in range(6):
        X, y, rng = noise(160, 200, seed)
        X[:, :6] = 0.4 * X[:, :6] + np.tile(2 * rng.normal(size=(y.size, 3)), 2)
        X[:, :3] += y[:, None]
        accuracies.append(accuracy(*fitted([X], y, 160), y))
    assert np.mean(accuracies) > 0.82


@pytest.mark.parametrize("telling", [0, 1])
def test_the_view_that_tells_gets_the_blend(telling):
    X, y, _ = noise(150, 200)
    views = [X[:, :100], X[:, 100:]]
    views[telling] += 0.4 * y[:, None]
    blend, new = fitted(views, y, 150)
    assert accuracy(blend, new, y) > 0.93
    assert round(blend.shares.get("geometric", 0)) == telling


@pytest.mark.parametrize("n_scans", [1, 3])
def test_on_noise_the_focus_gains_nothing_and_probabilities_stay_near_a_half(n_scans):
    """Scans of one person in different inner folds would make noise look certain."""
    focus, confidence, person = [], [], np.repeat(np.arange(40), n_scans)
    for seed in range(15):
        X, y, rng = noise(40, 300, seed)
        rows = np.r_[person, 40:240]
        X = X[rows] + 0.1 * rng.normal(size=(rows.size, 300))
        blend, new = fitted([X], y[rows], person.size, seed, person=person)
        focus.append(sum(share for name, share in blend.shares.items() if "focused" in name))
        confidence.append(blend.probabilities(new).max(axis=1).mean())
    assert np.mean(focus) < 0.15
    assert np.mean(confidence) < 0.56


@pytest.mark.parametrize("prevalence", [0.5, 0.15])
def test_probabilities_are_the_true_ones_for_equally_common_classes(prevalence):
    X, _, rng = noise(600, 10)
    y = (rng.random(len(X)) < prevalence).astype(int)
    X += 0.5 * y[:, None]
    blend, new = fitted([X], y, 600)
    truth = expit(0.5 * (X[600:] - 0.25).sum(axis=1))
    assert np.abs(blend.probabilities(new)[:, 1] - truth).mean() < 0.06


def test_a_rare_class_among_many_features_is_still_called():
    X, _, _ = noise(120, 1500)
    y = (np.arange(len(X)) % 8 == 0).astype(int)
    blend, new = fitted([X + 0.2 * y[:, None]], y, 120)
    assert recall_score(y[120:], blend.scores(new).argmax(axis=1), average=None).min() > 0.85


def test_a_class_between_two_others_is_still_called():
    X, _, _ = noise(240, 20)
    y = np.arange(len(X)) % 3
    blend, new = fitted([X + 0.8 * y[:, None]], y, 240)
    assert recall_score(y[240:], blend.scores(new).argmax(axis=1), average=None).min() > 0.8


@pytest.mark.parametrize(("n_features", "noise_size"), [(10, 0.01), (50, 1), (1200, 0.5)])
def test_a_score_is_predicted_as_well_as_by_tuned_ridge(n_features, noise_size):
    X, _, rng = noise(200, n_features)
    X += rng.normal(size=(len(X), 5)) @ rng.normal(size=(5, n_features)) / 2
    value = X @ rng.normal(size=n_features)
    value = 1000 + 50 * (value / value.std() + noise_size * rng.normal(size=len(X)))
    blend, new = fitted([X], value, 200, continuous=True)
    ridge = RidgeCV(np.logspace(-3, 5, 17)).fit(standardised(X, 200)[:200], value[:200])
    theirs = r2_score(value[200:], ridge.predict(new[0]))
    assert r2_score(value[200:], blend.scores(new)) > theirs - 0.02
    with pytest.raises(ValueError, match="no probabilities"):
        blend.probabilities(new)


def test_one_failed_measurement_does_not_decide():
    X, y, _ = noise(100, 50)
    X += 0.5 * y[:, None]
    X[100::7, 0] = -1e6
    blend, new = fitted([X], y, 100)
    assert roc_auc_score(y[100:], blend.scores(new)[:, 1]) > 0.95


def test_the_saved_form_scores_alike_and_does_not_grow_with_the_subjects():
    X, y, _ = noise(0, 12)
    shapes = []
    for n in (57, 83):
        blend, new = fitted([X + y[:, None], X**3 + y[:, None]], y, n)
        arrays = unpack(pack(blend.to_arrays()))
        loaded = Blend.from_arrays(arrays)
        assert loaded.shares == blend.shares and "non_linear" in blend.shares
        np.testing.assert_array_equal(loaded.scores(new), blend.scores(new))
        alone = loaded.scores([view[:1] for view in new])
        np.testing.assert_allclose(alone, blend.scores(new)[:1], atol=1e-4)
        shapes += [size for name in arrays.keys() - {"shares"} for size in arrays[name].shape]
    assert not {57, 83} & set(shapes)


@pytest.mark.parametrize("part", ["input_keys", "node_keys", "bias", "beta", "gains", "inputs"])
def test_arrays_that_do_not_fit_together_are_refused(part):
    X, y = interacting()
    arrays = fitted([X], y, 160)[0].to_arrays()
    name = f"focused_non_linear.{part}"
    with pytest.raises(ValueError, match="do not fit together"):
        Blend.from_arrays(arrays | {name: arrays[name][:-1]})


def test_a_class_that_training_lacks_is_never_called():
    X, y, rng = noise(30, 5)
    for n_classes, labels in [(3, 2 * y), (2, 0 * y), (2, 0 * y + 1)]:
        subjects = Subjects(labels[:30], n_classes, np.arange(30), np.zeros(30, int))
        view = standardised(X + labels[:, None], 30)
        called = fit_blend([view[:30]], subjects, rng).scores([view]).argmax(axis=1)
        assert set(called) == set(labels)


@pytest.mark.filterwarnings("error")
@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    sizes=st.lists(st.integers(1, 9), min_size=1, max_size=4),
    n_features=st.sampled_from([1, 2, 40]),
    constant=st.sampled_from([0, 0.5, 1]),
    n_sites=st.sampled_from([1, 3, 50]),
    n_scans=st.integers(1, 2),
    n_covariates=st.integers(0, 2),
    seed=st.integers(0, 99),
)
def test_any_small_cohort_gives_finite_scores_and_the_same_again(
    sizes, n_features, constant, n_sites, n_scans, n_covariates, seed
):
    rng, continuous = np.random.default_rng(seed), len(sizes) == 1
    labels = rng.integers(3, size=sizes) if continuous else np.repeat(range(len(sizes)), sizes)
    person = np.repeat(np.arange(labels.size), n_scans)
    site = rng.integers(n_sites, size=labels.size)[person]
    subjects, n = Subjects.of(labels[person], person, site, continuous=continuous), person.size
    X = standardised(rng.normal(size=(n + 5, n_features)) * (rng.random(n_features) >= constant), n)
    covariates = rng.choice([0, 1, 1e6, np.nan], (n, n_covariates))
    blend, again = (
        fit_blend([X[:n]], subjects, np.random.default_rng(seed), covariates) for _ in range(2)
    )
    scores = blend.scores([X])
    assert scores.shape == (n + 5, len(sizes)) and np.abs(scores).max() < 1000
    assert np.array_equal(scores, again.scores([X]))
    assert sum(blend.shares.values()) == pytest.approx(1)
    if not continuous:
        probabilities = blend.probabilities([X])
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)
        chosen = probabilities[np.arange(n + 5), scores.argmax(axis=1)]
        assert np.array_equal(chosen, probabilities.max(axis=1))
