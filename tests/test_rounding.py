import pytest
from hypothesis import given
from hypothesis import strategies as st

from elmscreen.rounding import p_text, percent, up_to_one


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (percent(0.995), "99.5%"),
        (percent(0.99996, 1), "99.996%"),
        (percent(1 - 1e-16), "100%"),
        (percent(0.734), "73%"),
        (up_to_one(0.998), "0.998"),
        (p_text(0.0503), "0.0503"),
        (p_text(0.05), "0.05"),
    ],
)
def test_known_cases(shown, expected):
    assert shown == expected


@given(st.integers(1, 99_999))
def test_only_all_is_100_percent_and_only_none_is_0(n_right):
    assert 0 < float(percent(n_right / 100_000).removesuffix("%")) < 100
