"""Planted components, blocks, regions and pairs are found, and noise is not."""

import numpy as np
import pytest
from scipy import stats

from elmscreen.data.subjects import Subjects
from elmscreen.inference.components import largest_components
from elmscreen.inference.findings import compute_findings
from elmscreen.inference.pairs import PairSearch
from support.simulated import Scenario, false_alarms

MESSY = {"confounded": True, "scans": "same", "missing": True, "skewed": True}
N_COHORTS = 100


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario(confounded=True, missing=True),
        Scenario(confounded=True, scans="mixed"),
        Scenario((4, 200), spread=3, **MESSY),
        Scenario((15, 100), spread=3, spread_share=0.1),
        Scenario(spread=3, skewed=True),
        Scenario((10, 20, 40), spread=3),
        Scenario((80,), spread=3),
    ],
)
def test_noise_raises_few_false_alarms(scenario):
    alarms = [false_alarms(scenario.findings(seed, n_permutations=99)) for seed in range(N_COHORTS)]
    assert np.sum(alarms, axis=0).max() <= stats.binom.isf(0.001, N_COHORTS, 0.05)


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario((12, 100)),
        Scenario((50, 50), **MESSY),
        Scenario((12, 12), scans="paired"),
        Scenario(scans="mixed"),
        Scenario((20, 20, 20)),
        Scenario((60,), confounded=True),
    ],
)
def test_planted_shifts_are_confirmed(scenario):
    confirmed = scenario.findings(0, effect=2.5).confirmed()
    assert confirmed[:5].all()
    assert confirmed[5:].sum() <= 1


def test_the_largest_component_matches_a_plain_search(rng):
    ends, scores = np.column_stack(np.triu_indices(9, 1)), rng.normal(size=(36, 40))
    expected = np.zeros(40, int)
    for draw in range(40):
        for sign in (-1, 1):
            edges, component = ends[sign * scores[:, draw] > 1.2], np.arange(9)
            for a, b in edges:
                component[component == component[a]] = component[b]
            expected[draw] = max(expected[draw], np.bincount(component[edges[:, 0]]).max(initial=0))
    assert np.array_equal(largest_components(scores, np.abs(scores) > 1.2, ends), expected)


def test_components_that_touch_are_kept_apart_by_direction(rng):
    cohort = Scenario((50, 50)).draw(rng)
    ends, y = cohort["feature_regions"], cohort["subjects"].y
    rising, falling = ends.max(axis=1) <= 5, (ends.min(axis=1) >= 5) & (ends.max(axis=1) <= 9)
    cohort["X"] += 1.5 * np.outer(y, 1.0 * rising - falling)
    components = compute_findings(**cohort, rng=rng, n_permutations=499).components
    assert components.direction[components.p_fwer <= 0.05].tolist() == [1, -1]
    assert (components.of_feature[rising] == 0).all()
    assert (components.of_feature[falling] == 1).all()
    assert np.array_equal(np.bincount(components.of_feature + 1)[1:], components.n_edges)


def test_a_joined_cohort_gets_blocks_regions_and_lobes(rng):
    y, networks = np.arange(120) % 2, np.repeat([0, 1, 2, -1], 6)
    edges = np.column_stack(np.triu_indices(24, 1))
    measures = np.column_stack([np.tile(np.arange(24), 3), np.full(72, -1)])
    ends = np.vstack([edges, measures, [[-1, -1]]])
    shift = np.zeros(len(ends))
    shift[: len(edges)][(networks[edges] == [0, 2]).all(axis=1)] = -0.25
    shift[len(edges) : -1][measures[:, 0] == 7] = 1.2
    X = rng.normal(size=(120, len(ends))) + np.outer(y, shift)
    findings = compute_findings(X, Subjects.of(y), rng=rng, feature_regions=ends, networks=networks)
    blocks, regions, lobes = findings.blocks, findings.regions, findings.lobes
    assert blocks.n_features.tolist() == [15, 36, 36, 15, 36, 15]
    assert blocks.sets[blocks.p_fwer <= 0.01].tolist() == [[0, 2]]
    assert blocks.statistic[2] < -4
    assert regions.sets[regions.p_fwer <= 0.01].tolist() == [7]
    assert lobes.sets[lobes.p_fwer <= 0.01].tolist() == [1]
    assert findings.hubs.n_features.tolist() == [23] * 24
    mean = stats.zscore(X[:, len(edges) + np.array([7, 31, 55])]).mean(axis=1)
    assert regions.statistic[7] == pytest.approx(stats.ttest_ind(mean[1::2], mean[::2]).statistic)


def confirmed_pairs(X, subjects, rng):
    tests = compute_findings(X, subjects, rng=rng, n_permutations=19).pairs
    significant = tests.p_fwer <= 0.05
    return tests.features[significant].tolist(), tests.suppressor[significant].tolist()


@pytest.mark.parametrize("n_classes", [1, 2, 3])
def test_an_interaction_is_confirmed_among_many_features(rng, n_classes):
    X, y = rng.normal(size=(300, 2000)), np.arange(300) % max(n_classes, 2)
    X[:, 1900] = np.abs(X[:, 1900]) * np.sign(X[:, 40]) * np.where(y, 1, -1)
    X[rng.random(X.shape) < 0.05] = np.nan
    subjects = Subjects.of(y, site=np.arange(300) // 100, continuous=n_classes == 1)
    assert confirmed_pairs(X, subjects, rng) == ([[40, 1900]], [False])


def test_a_bounded_search_says_how_far_it_went(rng):
    X, y, sign = rng.normal(size=(200, 500)), np.arange(200) % 2, rng.choice([-1, 1], 200)
    X[:, [7, 400]] = np.column_stack([sign, sign * (2 * y - 1)]) + 0.4 * X[:, [7, 400]]
    intercept = np.full((200, 1), 200**-0.5)
    tests = PairSearch(X, np.arange(200), intercept, 1.0 * y[:, None], 200 * 50**2 / 2).pairs()
    assert (tests.n_searched, tests.features.tolist()) == (50, [[7, 400]])


def test_a_suppressor_is_confirmed(rng):
    X, y = rng.normal(size=(200, 300)), np.arange(200) % 2
    X[:, [3, 9]] = 0.4 * X[:, [3, 9]] + 2 * rng.normal(size=(200, 1))
    X[:, 9] += y
    assert confirmed_pairs(X, Subjects.of(y), rng) == ([[3, 9]], [True])


@pytest.mark.parametrize("fault", ["shift", "spread", "gaps", "repeats"])
def test_what_acts_on_each_feature_alone_makes_no_pair(rng, fault):
    y, person = np.arange(900) < 300, np.arange(900)
    X = rng.normal(size=(900, 20)) + 2 * rng.normal(size=(900, 1))
    if fault == "shift":
        X[y] += 8
    elif fault == "spread":
        X[y] *= 4
    elif fault == "gaps":
        X[y[:, None] & (rng.random(X.shape) < 0.6)] = np.nan
    else:
        person //= 50
        X = X[person]
    assert confirmed_pairs(X, Subjects.of(y, person), rng) == ([], [])
