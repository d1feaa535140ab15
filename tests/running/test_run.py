"""Whole runs: what they report."""

import csv
import io
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest
from sklearn.metrics import r2_score

from elmscreen import KFSELM, InputError, read_cohort
from elmscreen.compute import units
from elmscreen.data.cohort import Cohort
from elmscreen.data.tables import rows_of, table_csv
from elmscreen.reporting.exports import all_files, every_file_name
from elmscreen.reporting.parts import PARTS
from elmscreen.reporting.report import result_view, standalone_report
from elmscreen.reporting.review import review
from elmscreen.running.spec import specify_run
from support.cohorts import QUICK, everything, run, shifted, table_cohort


def test_on_noise_the_headline_is_at_chance_and_the_papers_protocol_is_not():
    summaries = [
        run(table_cohort(*shifted((30, 30), 300, 0, seed)), n_rounds=4, n_folds=3).summary
        for seed in range(10)
    ]
    assert np.mean([s["held_out"]["balanced_accuracy"] for s in summaries]) == pytest.approx(
        0.5, abs=0.05
    )
    assert np.mean([s["paper_protocol"]["accuracy"] for s in summaries]) > 0.62
    assert sum(s["verdict"]["above_chance"] for s in summaries) <= 1


def test_repeated_scans_do_not_pass_as_disease():
    X, y = shifted((30, 30), effect=0)
    X = X.repeat(3, axis=0) + np.random.default_rng(1).normal(0, 0.05, (180, 40))
    people = [str(row // 3) for row in range(180)]
    blind, aware = (run(table_cohort(X, y.repeat(3), people=p)).summary for p in (None, people))
    assert blind["held_out"]["balanced_accuracy"] > 0.85
    assert aware["held_out"]["balanced_accuracy"] < 0.65


@pytest.mark.parametrize(
    "settings",
    [
        {"n_permutations": 2},
        {"preset": "paper", "n_rounds": None},
        {"method": "sfs", "n_permutations": 2},
    ],
)
def test_workers_and_unit_size_change_nothing(settings, monkeypatch):
    files = all_files(run(everything(), **settings))
    monkeypatch.setattr(units, "UNIT_SECONDS", 0)
    assert all_files(run(everything(), n_jobs=3, **settings)) == files
    assert files.keys() <= every_file_name()


def test_a_runs_weights_are_the_estimators():
    X, y = shifted()
    weights = run(table_cohort(X, y), seed=4).tables["features"]["weight"]
    assert weights == KFSELM(**QUICK, random_state=4).fit(X, y).weights_.tolist()


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_papers_tables_agree_with_each_other(study, preset):
    cohort = read_cohort(study[0], labels=study[1])
    result = run(cohort, preset=preset, n_repeats=2)
    summary, tables, weights = result.summary, result.tables, result.masks.sum(axis=0)
    assert summary["held_out"]["balanced_accuracy"] > 0.8
    assert tables["features"]["weight"] == weights.tolist()
    assert sorted(tables["features"]["rank"]) == list(range(1, 46))

    first = [w for name, w in zip(cohort.features, weights, strict=True) if "1" in name.split("--")]
    assert tables["regions"]["weight"][0] == sum(first)

    rows = rows_of(tables["thresholds"])
    [chosen] = [row for row in rows if row["chosen_in_advance"]]
    screened = summary["held_out"] if preset == "paper" else summary["baselines"]["elm_screened"]
    assert chosen["held_out"] == screened["balanced_accuracy"]
    assert chosen["n_features"] == summary["n_screened"] == sum(tables["features"]["screened"])
    rows.remove(chosen)
    assert [row["n_features"] for row in rows] == [
        (weights >= k).sum() for k in range(weights.max() + 1)
    ]
    assert rows[0]["held_out"] == summary["baselines"]["elm_all_features"]["balanced_accuracy"]
    for band in rows_of(tables["contributions"]):
        low, high = band["min_weight"], band["max_weight"]
        assert band["n_features"] == ((low <= weights) & (weights <= high)).sum()
        assert band["held_out"] == rows[low]["held_out"] - rows[high + 1]["held_out"]

    rounds = rows_of(tables["rounds"])
    assert len(rounds) == 11 * 6
    assert [row["n_inputs"] for row in rounds[:6]] == result.masks.sum(axis=1).tolist()
    assert (rounds[0]["test_before"] is None) == (preset == "default")
    assert summary["rounds"]["test_after"] == pytest.approx(
        np.mean([r["test_after"] for r in rounds[6:]])
    )

    predictions = rows_of(tables["predictions"])
    assert len({(row["subject"], row["repeat"]) for row in predictions}) == 80
    right = np.mean([row["label"] == row["prediction"] for row in predictions])
    assert right == pytest.approx(summary["held_out"]["accuracy"])

    shown = [item["figure"] for item in review(cohort)["figures"]]
    for figure in [*result_view(result, PARTS, subjects=True)["plots"].values(), *shown]:
        assert go.Figure(figure).data


def test_three_unequal_classes_and_an_unlabelled_subject():
    cohort = table_cohort(*shifted((40, 20, 12), n_features=12, effect=3))
    summary = run(replace(cohort, labels=["", *cohort.labels[1:]])).summary
    assert (summary["n_subjects"], summary["n_unlabelled"], summary["chance"]) == (71, 1, 1 / 3)
    assert min(summary["held_out"]["recall"].values()) > 0.7


@pytest.mark.parametrize("settings", [{"n_rounds": None}, {"method": "sfs", "svm": True}])
@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("X", [np.ones((8, 5)), np.full((8, 2), np.nan), np.arange(8.0)[:, None]])
def test_the_smallest_and_emptiest_cohorts_finish(X, preset, settings):
    result = run(
        table_cohort(X, [0, 1] * 4), preset=preset, n_folds=2, n_permutations=2, **settings
    )
    assert not result.summary["verdict"]["above_chance"]
    assert b"NaN" not in all_files(result)["summary.json"]
    assert b"Models compared" in standalone_report("", result)


@pytest.mark.parametrize("method", ["kfs", "sfs"])
def test_a_score_is_predicted_and_its_features_found(method):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 25))
    age = 40 + 6 * X[:, 4] - 6 * X[:, 9] + rng.normal(0, 3, 120)
    result = run(table_cohort(X, age, continuous=True), method=method, n_rounds=12)
    held_out, features = result.summary["held_out"], rows_of(result.tables["features"])
    guesses = result.tables["predictions"]["prediction"]
    assert held_out["r2"] == pytest.approx(r2_score(age, guesses))
    assert (held_out["r2"] > 0.7, held_out["mae"] < 4) == (True, True)
    assert {features[4]["rank"], features[9]["rank"]} == {1, 2}
    assert features[9]["effect_size"] == pytest.approx(np.corrcoef(X[:, 9], age)[0, 1], abs=1e-3)
    assert features[9]["direction"] == "falls with the target"
    assert b"Mean absolute error" in standalone_report("", result)
    assert (
        run(table_cohort(X, rng.permutation(age), continuous=True), method=method).summary[
            "held_out"
        ]["r2"]
        < 0.05
    )


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"method": "svm"}, "no method 'svm'"),
        ({"seed": -1}, "seed"),
        ({"overrides": {"rounds": 3}}, "no setting rounds"),
        ({"overrides": {"n_rounds": "many"}}, "n_rounds is 'many'"),
        ({"overrides": {"ridge": "nan"}}, "ridge is nan"),
        ({"overrides": {"n_folds": 31}}, "at least 31 people"),
        ({"overrides": {"n_permutations": 10**5}}, "0 to 9,999"),
        ({"overrides": {"n_rounds": 9000, "n_repeats": 50}}, "limit is 1,000,000"),
    ],
)
def test_bad_requests_are_refused_before_any_work(request_, message):
    with pytest.raises(InputError, match=message):
        specify_run(table_cohort(*shifted()).describe(), **request_)


def test_a_cohort_survives_storage():
    cohort = everything()
    stored = Cohort.from_bytes(cohort.to_bytes())
    np.testing.assert_equal(vars(stored), vars(cohort))


def test_text_never_becomes_a_formula():
    table = {"=name": ["=1+1", "@x", "-a", "-1", "1--2", 'a,"b'], "n": [-1.5] * 6}
    cells = [row[0] for row in csv.reader(io.StringIO(table_csv(table).decode()))]
    assert cells == ["'=name", "'=1+1", "'@x", "'-a", "-1", "1--2", 'a,"b']
