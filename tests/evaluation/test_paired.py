import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import sem
from sklearn.metrics import balanced_accuracy_score, r2_score

from elmscreen.evaluation.paired import paired_test
from support.paired import SCENES, rejected


def table(labels, predicted, first=0, **more):
    return {
        "subject": [f"s{first + n}" for n in range(len(labels))],
        "label": list(map(str, labels)),
        "prediction": list(predicted),
        "fold": [1 + n % 5 for n in range(len(labels))],
    } | more


@given(st.integers(0, 10**6), st.integers(0, 20), st.booleans())
def test_the_difference_is_scikit_learns_among_the_shared_people(seed, n_apart, continuous):
    rng = np.random.default_rng(seed)
    y = rng.normal(size=50) if continuous else np.array(list("abb" * 17))[:50]
    a, b = rng.normal(size=(2, 50)) if continuous else rng.choice(["a", "b"], (2, 50))
    first, second = table(y, a), table(y[n_apart:], b[n_apart:], n_apart)
    test, back = (
        paired_test(*t, continuous=continuous) for t in ((first, second), (second, first))
    )
    score = r2_score if continuous else balanced_accuracy_score
    expected = score(y[n_apart:], b[n_apart:]) - score(y[n_apart:], a[n_apart:])
    assert (test.difference, -back.difference) == pytest.approx((expected, expected))
    assert (test.n_shared, test.same_folds) == (50 - n_apart, not n_apart)
    assert test.p_value == pytest.approx(back.p_value)
    assert (test.p_value < 0.05) == (test.interval[0] * test.interval[1] > 0)


def test_the_interval_is_a_widened_paired_one_and_more_scans_do_not_narrow_it():
    rng = np.random.default_rng(0)
    y = np.array(list("ab" * 300))
    a, b = rng.choice(["a", "b"], (2, 600))
    once = paired_test(table(y, a), table(y, b), continuous=False)
    plain = 1.96 * sem((b == y) * 1.0 - (a == y))
    assert np.ptp(once.interval) / 2 == pytest.approx(1.35 * plain, rel=0.01)
    person = np.repeat(np.arange(600), 3).astype(str).tolist()
    scans = (table(np.repeat(y, 3), np.repeat(calls, 3), person=person) for calls in (a, b))
    assert paired_test(*scans, continuous=False).interval == pytest.approx(once.interval)


@pytest.mark.parametrize(
    ("other", "why"),
    [
        (table("ab" * 10, "ab" * 10, first=20), "no subject in common"),
        (table("ba" * 10, "ab" * 10), "label differs for 20 shared ids"),
        (table("ab" * 10, "ab" * 10, first=14), "too few people"),
        (table("ab" * 10 + "cc", "ab" * 11), "different groups"),
    ],
)
def test_it_says_why_there_is_no_test(other, why):
    test = paired_test(table("ab" * 10, "aa" * 10), other, continuous=False)
    assert (why in test.why_not, test.difference, test.p_value) == (True, None, None)


@pytest.mark.parametrize("scene", ["other features, other folds", list(SCENES)[4]])
def test_equal_analyses_seldom_differ_and_a_better_one_is_found(scene):
    assert rejected(range(150), 60, 0, **SCENES[scene]) <= 0.08
    assert rejected(range(20), 120, 0, second_effect=1.5, **SCENES[scene]) >= 0.9
