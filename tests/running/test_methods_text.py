"""The methods text says what a run did, which its settings alone do not tell."""

import numpy as np
import pytest

from elmscreen import read_cohort
from elmscreen.reporting.report import standalone_report
from support.cohorts import everything, lines, run, shifted, table_cohort, write


def text_of(cohort, **settings):
    return run(cohort, **settings).summary["methods"]["text"]


def test_the_methods_tell_what_was_done_and_cite_only_that():
    plain, references = run(table_cohort(*shifted())).summary["methods"].values()
    for words in (
        "60 subjects",
        "6 rounds",
        "100 hidden nodes",
        "5-fold",
        "5,000 permutations",
        "Lu et al., 2022",
    ):
        assert words in plain
    assert " ".join(cited[:3] for cited in references) == "Ben Hua Hua Lu  Nad Nog Wes Win"
    settings = {
        "site_correction": "combat",
        "split": "sites",
        "n_permutations": 2,
        "direct_links": True,
    }
    full = text_of(everything(), method="sfs", reference_group="0", **settings)
    for words in (
        "48 scans of 24 people",
        "ComBat",
        "one-site-out",
        "2 permutations",
        "group 0",
        "Pao",
        "Peng",
    ):
        assert (words in full, words in plain) == (True, False)


def test_the_methods_name_the_atlas_the_measure_and_who_was_left_out(tmp_path):
    series = np.random.default_rng(0).normal(size=(24, 40, 4))
    for n, one in enumerate(series):
        write(tmp_path / f"series/s{n}.txt", one)
    rows = ((f"s{n}", ("patient", "control")[n % 2] * (n > 0), n) for n in range(24))
    labels = write(tmp_path / "dx.csv", lines(("id", "dx", "age"), *rows))
    atlas = write(tmp_path / "mine.txt", "a\nb\nc\nd\n")
    options = {"connectivity": "partial", "where": ["age < 21"], "atlas": atlas}
    text = text_of(read_cohort(tmp_path / "series", labels=labels, **options), n_folds=2)
    for words in (
        "Of 24 subjects with data, we left out",
        "3 (not meeting age < 21)",
        "The 4 regions were those of the atlas file mine.txt",
        "Each of the 6 connections was the partial correlation",
        "Ledoit-Wolf shrinkage",
        "Up to 6 steps",
    ):
        assert words in text


def test_a_pair_is_named_only_if_one_entered_first():
    X = np.random.default_rng(0).normal(size=(200, 10))
    for target, has_pair in ((X[:, 0] * X[:, 1], True), (X[:, 0], False)):
        text = text_of(table_cohort(X, 1 * (target > 0)), method="sfs", n_rounds=2)
        assert ("entered first" in text) == has_pair


def test_the_focus_is_named_only_as_far_as_it_acted():
    X = np.random.default_rng(0).normal(size=(200, 12))
    targets = {"pair": X[:, 0] * X[:, 1], "steps": np.abs(X[:, 0]) - 0.7, "neither": X[:, 0]}
    for acted, target in targets.items():
        text = text_of(table_cohort(X, 1 * (target > 0)), n_rounds=2)
        assert "strongest 10 to 12" in text
        assert ("1 pair that" in text, "Radhakrishnan" in text) == (
            acted == "pair",
            acted == "steps",
        )


@pytest.mark.parametrize(
    ("n", "settings", "said", "unsaid"),
    [
        (60, {"method": "sfs", "round_people": 20}, "about 20 people", "70%"),
        (
            1000,
            {"n_rounds": 1, "model": "screened", "n_folds": 2, "n_feature_permutations": 99},
            "generalised cross-validation",
            "leave-one-out",
        ),
        (60, {}, "chosen by leave-one-out", "Each round drew"),
        (60, {"split": "sites"}, "left out was not corrected", "as estimated on the training"),
    ],
)
def test_caps_ridges_and_sites(n, settings, said, unsaid):
    X, y = shifted((n // 2, n // 2), n_features=6)
    text = text_of(table_cohort(X, y, sites=["a", "b"] * (n // 2)), **settings)
    assert (said in text, unsaid in text) == (True, False)


def test_the_page_says_how_the_svms_were_tested(monkeypatch):
    monkeypatch.setattr("elmscreen.methods.sfs.protocol.LEAVE_ONE_OUT_PEOPLE", 20)
    result = run(table_cohort(*shifted((15, 15), n_features=4)), method="sfs", svm=True)
    assert b"the SVMs by 10-fold cross-validation" in standalone_report("", result)
