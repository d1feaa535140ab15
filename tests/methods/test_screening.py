import subprocess
import sys

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from elmscreen import KFSELM, ELMClassifier
from elmscreen.data.synthetic import planted_edges
from elmscreen.methods.kfs.focus import Focus
from elmscreen.methods.kfs.screening import rounds_wanted, select
from elmscreen.methods.kfs.settings import PRESETS
from support.cohorts import QUICK, shifted


def test_the_default_preset_ranks_planted_edges_first():
    X, y, planted = planted_edges(seed=1)
    screen = KFSELM(n_jobs=2, random_state=0).fit(X, y)
    assert planted[screen.ranking_ <= 120].mean() >= 0.85
    assert screen.masks_.shape == (100, 4005)
    np.testing.assert_array_equal(screen.weights_, screen.masks_.sum(axis=0))
    assert screen.get_support()[planted].mean() > 0.6
    assert screen.weights_[screen.get_support()].all()


@pytest.mark.parametrize("sizes", [(90, 20), (50, 30, 20)])
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_unequal_and_many_classes(sizes, preset):
    X, y = shifted(sizes, effect=2)
    screen = KFSELM(preset=preset, n_rounds=30, n_hidden=400, n_candidates=20, random_state=0)
    signal = 2 * len(sizes)
    assert (screen.fit(X, y).ranking_[:signal] <= signal + 1).mean() >= 0.75


@pytest.mark.parametrize(
    "settings", [QUICK, {"preset": "paper", "n_hidden": 100, "n_candidates": 10}]
)
def test_the_seed_decides_the_result_and_the_number_of_jobs_does_not(settings):
    X, y = shifted()
    one, five, other = (
        KFSELM(**settings, n_jobs=n_jobs, random_state=seed).fit(X, y).masks_
        for n_jobs, seed in ((1, 0), (5, 0), (1, 1))
    )
    np.testing.assert_array_equal(one, five)
    assert not np.array_equal(one, other)


@pytest.mark.parametrize(
    ("accuracies", "wanted"),
    [
        ([], 4),
        ([0.7, 0.7, 0.6, 0.7], 4),
        ([0.7, 0.8, 0.8, 0.8], 5),
        ([0.7, 0.6, 0.6, 0.6, 0.9], 4),
        ([0.7, 0.6, 0.6, 0.9], 7),
        (np.linspace(0, 1, 120).tolist(), 100),
    ],
)
def test_the_paper_stops_after_three_rounds_without_gain(accuracies, wanted):
    assert rounds_wanted(accuracies, PRESETS["paper"]) == wanted


def test_selection_rules_and_ties():
    def chosen(masks, preset):
        return select(masks, Focus(np.ones(masks.shape[1]), {}), PRESETS[preset], 0)

    masks = np.zeros((4, 1000), bool)
    masks[:, 999] = True
    for number in range(4):
        masks[number, 100 * number : 100 * number + 99] = True
    assert chosen(masks, "paper").selected.sum() == 397
    top = chosen(masks, "default")
    assert (top.selected.sum(), top.ranks[999]) == (200, 1)
    assert 70 < top.selected[200:400].sum() < 130  # Column order would give none of these.
    assert chosen(np.ones((4, 10), bool), "default").selected.sum() == 5
    assert chosen(np.zeros((4, 10), bool), "default").selected.sum() == 1


def test_in_a_pipeline():
    steps = KFSELM(**QUICK, random_state=0), StandardScaler(), ELMClassifier(random_state=0)
    assert cross_val_score(make_pipeline(*steps), *shifted(effect=2), cv=3).mean() > 0.85


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"preset": "best"}, "preset"),
        ({"n_rounds": 0}, "n_rounds"),
        ({"device": "tpu"}, "no device"),
    ],
)
def test_bad_parameters_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        KFSELM(**settings).fit(*shifted())


def test_the_estimators_load_no_reader_or_server():
    script = (
        "import sys; from elmscreen import KFSELM; print(*{m.split('.')[0] for m in sys.modules})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"fastapi", "nilearn", "plotly", "pydantic", "sqlalchemy"} & set(loaded)


def test_features_that_only_help_jointly_are_found():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 20))
    screen = KFSELM(n_rounds=20, n_hidden=300, random_state=0).fit(X, X[:, 3] * X[:, 11] > 0)
    assert sorted(screen.ranking_[[3, 11]]) == [1, 2]
