"""Both default screenings rank by the data, whatever the seed, and find what only helps jointly."""

import numpy as np
import pytest

from elmscreen import KFSELM, FScoreSFS
from elmscreen.methods.kfs.focus import round_gains

both = pytest.mark.parametrize("method", [KFSELM, FScoreSFS])


@both
@pytest.mark.parametrize("effect", [0.3, 1.5])
def test_two_seeds_and_a_t_test_agree_on_the_top_of_a_small_cohort(method, effect):
    rng, y = np.random.default_rng(0), np.arange(50) % 2
    X = rng.normal(size=(50, 2000))
    X[:, :400] += np.outer(y, rng.uniform(0, effect, 400))
    one, other = (method(random_state=seed).fit(X, y) for seed in (0, 1))
    assert not np.array_equal(one.masks_, other.masks_)
    assert np.sum((one.ranking_ <= 100) & (other.ranking_ <= 100)) >= 80
    by_t = np.argsort(-np.abs((y - 0.5) @ X / X.std(axis=0)))[:100]
    assert np.sum(one.ranking_[by_t] <= 100) >= 80


@both
@pytest.mark.parametrize("kind", ["suppressor", "interaction"])
def test_a_pair_among_hundreds_of_features_ranks_first(method, kind):
    X, y = np.random.default_rng(0).normal(size=(200, 700)), np.arange(200) % 2
    if kind == "suppressor":
        X[:, [5, 600]] = 0.4 * X[:, [5, 600]] + 2 * X[:, [0]] + np.outer(y, [1, 0])
    else:
        X[:, [5, 600]] = 0.5 * X[:, [5, 600]] + np.sign(X[:, [0]]) * np.c_[y * 0 + 1, 2 * y - 1]
    screen = method(n_rounds=10, random_state=0).fit(X[:, 1:], y)
    assert sorted(screen.ranking_[[4, 599]]) == [1, 2]
    assert screen.get_support()[[4, 599]].all()


def test_the_focus_finds_features_that_no_shift_or_pair_shows():
    X = np.random.default_rng(0).normal(size=(300, 30))
    inside = np.square(X[:, [3, 11, 20]]).sum(axis=1) < 2.4
    screen = KFSELM(n_rounds=20, random_state=0).fit(X, inside)
    assert sorted(screen.ranking_[[3, 11, 20]]) == [1, 2, 3]


@both
def test_constant_features_alone_give_a_ranking(method):
    screen = method(n_rounds=3, random_state=0).fit(np.ones((20, 15)), np.arange(20) % 2)
    assert sorted(screen.ranking_) == list(range(1, 16))


def test_rounds_take_the_strongest_features_in_graded_numbers():
    gains = np.random.default_rng(0).permutation(np.arange(1, 2001, dtype=np.float32))
    rounds = np.array([round_gains(gains, number) for number in range(100)])
    sizes = np.count_nonzero(rounds, axis=1)
    assert np.array_equal(rounds > 0, gains > 2000 - sizes[:, None])
    assert np.square(rounds).sum(axis=1) == pytest.approx(sizes, rel=1e-4)
    assert np.quantile(sizes, [0, 0.5, 1]) == pytest.approx([10, (10 * 500) ** 0.5, 500], rel=0.1)
