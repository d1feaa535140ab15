from dataclasses import asdict
from typing import get_args, get_type_hints

import pytest

from elmscreen.methods.registry import METHODS
from elmscreen.running import words


@pytest.mark.parametrize("method", METHODS.values())
def test_every_setting_and_each_of_its_choices_has_words(method):
    titles = []
    for settings in (method.presets["default"], method.design):
        for name in asdict(settings):
            entry, choices = words.SETTINGS[name], get_args(get_type_hints(type(settings))[name])
            assert entry.about.endswith("."), name
            assert {c for c in choices if isinstance(c, str)} <= set(entry.values), name
            assert type(None) not in choices or None in entry.values, name
            titles.append(entry.title)
    assert len(set(titles)) == len(titles)


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("site_correction", "combat", "Site effects: ComBat"),
        ("method", "kfs", "Method: KFS-ELM"),
        ("direct_links", False, "Network: ELM"),
        ("n_hidden", 64000, "Hidden nodes: 64,000"),
        ("seed", 12345, "Seed: 12345"),
        ("ridge", None, "Penalty of the final ELM: Chosen by leave-one-out"),
        ("ridge", 0.0, "Penalty of the final ELM: 0"),
        ("covariates", ["age", "sex"], "Covariates: age, sex"),
        ("covariates", [], "Covariates: None"),
        ("time_axis", "rows", "Time axis: rows"),
    ],
)
def test_values_in_words(name, value, expected):
    assert words.in_words(name, value) == expected
