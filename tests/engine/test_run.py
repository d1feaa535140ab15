"""Whole runs: what they report, and that no held-out subject is ever seen."""

import csv
import io
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest

from elmscreen import KFSELM, InputError, load_model, read_cohort
from elmscreen.cohort import Cohort
from elmscreen.kfs import plan as kfs_plan
from elmscreen.reading.series import connect
from elmscreen.result import FILE_NAMES, rows_of, table_csv
from elmscreen.review import review
from elmscreen.runs import specify_run
from elmscreen_web.report import result_view
from support.cohorts import QUICK, plan_of, run, shifted, table_cohort, upper


def everything(tangent=False):
    """A cohort with missing values, sites, repeated people and covariates."""
    rng = np.random.default_rng(0)
    X, y = shifted((24, 24), n_features=28)
    if tangent:
        X = np.array(
            [
                upper(connect(rng.normal(size=(30, 3)) @ rng.normal(size=(3, 8)), "tangent"))
                for _ in y
            ]
        )
    else:
        X[rng.random(X.shape) < 0.05] = np.nan
    return table_cohort(
        X,
        y,
        sites=[f"site {row // 2 % 3}" for row in range(48)],
        people=[f"p{row // 2}" for row in range(48)],
        covariates={"age": rng.normal(40, 9, 48).tolist(), "sex": ["F", "M", None] * 16},
        tangent_regions=8 * tangent,
    )


def unit_results(plan):
    results = {}
    while units := plan.next_stage(results).units:
        results |= {unit.key: plan.compute(unit.key, results, lambda share: None) for unit in units}
    return results


@pytest.mark.parametrize("tangent", [False, True])
@pytest.mark.parametrize("settings", [{}, {"preset": "paper", "n_rounds": None}])
def test_nothing_fitted_depends_on_the_held_out_subjects(settings, tangent):
    """Spoil a fold's test subjects, all but one: that one's scores must not move."""
    cohort = everything(tangent)
    plan = plan_of(cohort, **settings)
    test = plan.splits[1].test
    X, age = cohort.X.copy(), np.array(cohort.covariates["age"])
    X[test[1:]] *= 0.01 if tangent else 100
    age[test[1:]] += 50
    spoiled = plan_of(
        replace(cohort, X=X, covariates=cohort.covariates | {"age": age.tolist()}), **settings
    )
    spoiled.study.subjects.y[test] = 1 - spoiled.study.subjects.y[test]

    before, after = unit_results(plan), unit_results(spoiled)
    np.testing.assert_array_equal(plan._masks(before, 1), spoiled._masks(after, 1))
    assert not np.array_equal(plan._masks(before, 2), spoiled._masks(after, 2))
    ours, theirs = before["fold/1"], after["fold/1"]
    np.testing.assert_array_equal(ours["scores"][0, [0, -1]], theirs["scores"][0, [0, -1]])
    for name in ("logistic_all_features", "site_only", "covariates_only"):
        np.testing.assert_array_equal(ours[name][0], theirs[name][0])


def test_on_noise_the_headline_is_at_chance_and_the_papers_protocol_is_not():
    summaries = [
        run(table_cohort(*shifted((30, 30), 300, 0, seed)), n_rounds=20, n_hidden=300).summary
        for seed in range(10)
    ]
    assert np.mean([s["held_out"]["balanced_accuracy"] for s in summaries]) == pytest.approx(
        0.5, abs=0.05
    )
    assert np.mean([s["paper_protocol"]["accuracy"] for s in summaries]) > 0.62
    assert sum(s["verdict"]["above_chance"] for s in summaries) <= 1


def test_site_does_not_pass_as_disease():
    rng = np.random.default_rng(0)
    site = np.repeat([0, 1], 100)
    y = (rng.random(200) < np.where(site, 0.85, 0.15)).astype(int)
    X = rng.normal(size=(200, 30)) + 2 * site[:, None]
    blind, aware = (
        run(table_cohort(X, y, sites=sites)).summary for sites in (None, list(map(str, site)))
    )
    assert blind["held_out"]["balanced_accuracy"] > 0.72
    assert aware["held_out"]["balanced_accuracy"] == pytest.approx(0.5, abs=0.09)
    assert aware["baselines"]["site_only"]["balanced_accuracy"] > 0.78
    assert "Site alone predicts" in " ".join(aware["verdict"]["details"])


def test_repeated_scans_do_not_pass_as_disease():
    X, y = shifted((30, 30), effect=0)
    X = X.repeat(3, axis=0) + np.random.default_rng(1).normal(0, 0.05, (180, 40))
    people = [str(row // 3) for row in range(180)]
    blind, aware = (run(table_cohort(X, y.repeat(3), people=p)).summary for p in (None, people))
    assert blind["held_out"]["balanced_accuracy"] > 0.85
    assert aware["held_out"]["balanced_accuracy"] < 0.65


@pytest.mark.parametrize("settings", [{}, {"preset": "paper", "n_rounds": None}])
def test_workers_and_unit_size_change_nothing(settings, monkeypatch):
    files = dict(run(everything(), **settings).files())
    monkeypatch.setattr(kfs_plan, "_UNIT_SECONDS", 0)
    assert dict(run(everything(), n_jobs=3, **settings).files()) == files
    assert files.keys() <= FILE_NAMES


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
    assert chosen["held_out"] == summary["held_out"]["balanced_accuracy"]
    assert chosen["n_features"] == summary["n_selected"] == sum(tables["features"]["selected"])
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
    for figure in [*result_view(summary, tables)["plots"].values(), *shown]:
        assert go.Figure(figure).data


def test_three_unequal_classes_and_an_unlabelled_subject():
    cohort = table_cohort(*shifted((40, 20, 12), n_features=12, effect=3))
    summary = run(replace(cohort, labels=["", *cohort.labels[1:]])).summary
    assert (summary["n_subjects"], summary["n_unlabelled"], summary["chance"]) == (71, 1, 1 / 3)
    assert min(summary["held_out"]["recall"].values()) > 0.7


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("X", [np.ones((8, 5)), np.full((8, 2), np.nan), np.arange(8.0)[:, None]])
def test_the_smallest_and_emptiest_cohorts_finish(X, preset):
    result = run(table_cohort(X, [0, 1] * 4), preset=preset, n_folds=2, n_rounds=None)
    assert not result.summary["verdict"]["above_chance"]
    assert b"NaN" not in dict(result.files())["summary.json"]


@pytest.mark.parametrize("tangent", [False, True])
def test_the_saved_model_matches_features_by_name(tmp_path, tangent):
    cohort = everything(tangent)
    (tmp_path / "model.npz").write_bytes(run(cohort, ridge=0).model)
    model = load_model(tmp_path / "model.npz")
    assert (
        model.predict(replace(cohort, X=cohort.X[:, ::-1], features=cohort.features[::-1]))
        == cohort.labels
    )
    assert model.predict(cohort.take([30])) == ["1"]
    with pytest.raises(InputError, match="lacks features"):
        model.predict(replace(cohort, features=[f"x{name}" for name in cohort.features]))


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"method": "svm"}, "no method 'svm'"),
        ({"seed": -1}, "seed"),
        ({"overrides": {"rounds": 3}}, "no setting rounds"),
        ({"overrides": {"n_rounds": "many"}}, "n_rounds is 'many'"),
        ({"overrides": {"ridge": "nan"}}, "ridge is nan"),
        ({"overrides": {"n_folds": 31}}, "at least 31 people"),
        ({"overrides": {"n_permutations": 9}}, "no permutation test"),
        ({"overrides": {"n_rounds": 9000, "n_repeats": 50}}, "limit is 100,000"),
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
