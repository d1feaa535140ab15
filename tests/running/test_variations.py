"""A grid. Its answers are held against runs of their own, and against what was planted."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import product

import hypothesis
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import elmscreen
from elmscreen import InputError, read_cohort
from elmscreen.reporting.exports import all_files
from elmscreen.running.execution import execute
from elmscreen.running.spec import specify_run
from elmscreen.running.variations import readings
from elmscreen.running.variations.axes import axes_of
from elmscreen.running.variations.grid import Grid
from elmscreen.running.variations.plan import GridPlan
from elmscreen.running.words import OPTIONS, SETTINGS
from elmscreen_cli.main import main
from support.cohorts import lines, write
from support.sited_study import QUICK, write_sited_study


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_sited_study(tmp_path_factory.mktemp("sited"))


def read(files, **options):
    return read_cohort(files[0], labels=files[1], time_axis="rows", **options)


def run(cohort, **settings):
    return elmscreen.run(cohort, n_jobs=1, progress=False, **QUICK | settings)


def grid_of(cohort, vary, **settings):
    spec = specify_run(cohort.describe(), overrides=QUICK | settings)
    return Grid(axes_of(vary), spec, cohort.describe(), cohort.options)


@pytest.fixture(scope="module")
def tiny():
    return elmscreen.example_cohort(20, 3)


@pytest.fixture(scope="module")
def alone(files):
    return run(read(files))


@pytest.fixture(scope="module")
def varied(files):
    vary = {"covariate": "none,age", "site_correction": "means,combat", "where": "none,mean_fd<0.2"}
    return run(read(files), vary=vary)


def assert_equals_own_run(grid, number, own):
    row = grid.tables["variations"].iloc[number - 1]
    figures, findings = own.summary["held_out"], grid.tables["variation_findings"]
    assert [row[own.summary["metric"]], row.low, row.high] == [
        figures[own.summary["metric"]],
        *figures["interval"],
    ]
    assert (row.n_subjects, row.n_fwer) == (own.summary["n_subjects"], own.summary["n_significant"])
    findings = findings[findings.kind == "feature"]
    theirs = own.features.set_index("feature").loc[findings.finding]
    assert len(findings)
    for name in ("statistic", "p_fwer"):
        assert list(findings[f"{name}_{number}"]) == list(theirs[name])


def test_the_main_analysis_comes_first_and_is_as_without_the_grid(varied, alone):
    table = varied.tables["variations"]
    assert list(table.main) == [True] + [False] * 7
    assert (
        table.description[7]
        == "Covariates: age; Site effects: ComBat; Inclusion rules: mean_fd < 0.2"
    )
    assert list(table.same_folds) == list(table["where"] == "none")
    assert list(table.n_shared) == list(table.n_subjects) == [48, 38] * 4
    assert table.balanced_accuracy[0] == alone.summary["held_out"]["balanced_accuracy"]
    with_grid, without = all_files(varied._result), all_files(alone._result)
    changed = {name for name in with_grid if with_grid[name] != without.get(name)}
    assert changed == {
        *("variations.csv", "variation_findings.csv", "tables.xlsx"),
        *("summary.json", "provenance.json", "methods.txt"),
    }


def test_each_variation_equals_a_run_of_its_own(files, varied):
    assert_equals_own_run(varied, 3, run(read(files), site_correction="combat"))
    both = read(files, covariates=["age"], where=["mean_fd < 0.2"])
    assert_equals_own_run(varied, 8, run(both, site_correction="combat"))


def test_the_planted_finding_holds_and_the_confounded_one_does_not(varied):
    findings = varied.tables["variation_findings"].set_index("finding")
    assert (findings.holds_in_all["1--2"], findings.holds_in_all["3--4"]) == (True, False)
    assert [findings[f"holds_{n}"]["3--4"] for n in range(2, 9)] == [True] * 3 + [False] * 4
    assert "1 of 2 features" in repr(varied)


def test_other_methods_and_measures_equal_their_own_runs_too(files, monkeypatch):
    monkeypatch.setattr(readings, "MOST_VALUES_IN_A_UNIT", 500)
    vary = {"method": "sfs", "connectivity": "tangent", "model": ["screened", "blend"]}
    grid = run(read(files), vary=vary)
    settings = {"n_folds": 3, "n_feature_permutations": 99, "n_permutations": 0, "svm": False}
    own = elmscreen.run(
        read(files, connectivity="tangent"), "sfs", progress=False, model="screened", **settings
    )
    assert_equals_own_run(grid, 2, own)
    expected = [grid.summary["n_selected"], *[own.summary["n_selected"]] * 2]
    assert list(grid.tables["variations"].n_selected) == expected


def test_a_score_in_a_plain_table_whose_covariate_stops_being_a_feature(tmp_path):
    cohort = elmscreen.example_cohort(40, 4)
    rows = ((n, 9 * x[0] + x[1], *x) for n, x in enumerate(cohort.X))
    path = write(tmp_path / "t.csv", lines(("id", "score", *"abcdef"), *rows))
    grid = run(read_cohort(path, label_column="score"), vary={"covariates": [["f"]]})
    own = run(read_cohort(path, label_column="score", covariates="f"))
    assert_equals_own_run(grid, 2, own)


def test_equal_work_is_done_once_and_the_same_people_keep_their_folds(files):
    cohort = read(files)
    vary = {"site_correction": "means,none", "n_rounds": "2,3", "where": "none,age > 0"}
    plan, kinds = GridPlan(cohort, grid_of(cohort, vary), cohort.reread), Counter()
    compute = plan.compute

    def counting(key, *rest):
        kinds.update(key.split("/")[2:3] if key.startswith("variation/") else [])
        return compute(key, *rest)

    plan.compute = counting
    table = execute(plan).tables["variations"]
    assert kinds == {"fold": 3, "screening": 3}
    assert table["difference_high"][1:4] == [0, 0, 0]
    pooled = run(cohort, vary={"site_column": "none", "seed": "0,1"}).tables["variations"]
    assert list(pooled.same_folds) == [True, True, False]


def test_a_varied_rule_replaces_the_one_on_its_column(files):
    cohort = read(files, where=["age < 40", "MEAN_FD <= 0.2"])
    grid = grid_of(cohort, {"where": "main, none, mean_fd<=0.2, mean_fd < 0.13"})
    rules = [variation.options["where"] for variation in grid.variations]
    assert rules == [cohort.options["where"], ["age < 40"], ["age < 40", "mean_fd < 0.13"]]
    assert grid.variations[1].description == "Without the rule MEAN_FD <= 0.2"
    _, younger, _ = grid_of(cohort, {"where": "age < 35, mean_fd < 0.13"}).variations
    assert younger.options["where"] == ["MEAN_FD <= 0.2", "age < 35"]
    assert axes_of({"where": "site in A, B,none,x<1+y>2,z<1e+3"}) == {
        "where": [["site in A, B"], [], ["x < 1", "y > 2"], ["z < 1e+3"]]
    }


@given(st.sets(st.integers(1, 6), min_size=2), st.sets(st.sampled_from([20, 30, 40]), min_size=1))
def test_a_grid_is_every_combination_once_and_the_main_analysis(tiny, rounds, nodes):
    vary = {"n_rounds": ",".join(map(str, rounds)), "n-hidden": [*nodes, *map(str, nodes)]}
    grid = grid_of(tiny, vary)
    points = [tuple(variation.values.values()) for variation in grid.variations]
    assert points[0] == (2, 30)
    assert sorted(points) == sorted({(2, 30), *product(rounds, nodes)})


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ({"colour": "a,b"}, "no setting or cohort option colour"),
        ({"label_column": "age"}, "label_column cannot vary"),
        ({"n_folds": "3,,4"}, "empty"),
        ({"n_folds": []}, "no values"),
        ({"n_folds": [[2]]}, "no value for n_folds"),
        ({"n_folds": "3"}, "main analysis itself"),
        ({"n_folds": "1"}, '"Folds: 1" cannot be run. n_folds is 1'),
        ({"seed": "x"}, "no whole number"),
        ({"method": [None]}, "no method None"),
        ({"seed": range(10**9)}, "more than 64"),
        ({"where": "a in 1" + ",2" * 10**5}, "pass 10,000 characters"),
        ({"connectivity": "cosine"}, "connectivity is not valid"),
        ({"covariates": "height"}, '"Covariates: height"'),
        ({"where": "age < 21"}, '"Inclusion rules: age < 21"'),
        ({"where": "site = A", "site_correction": "combat"}, "no two sites"),
    ],
)
def test_a_faulty_grid_is_refused_before_any_work(files, vary, cause, monkeypatch):
    monkeypatch.setattr("elmscreen.running.plan.ScreeningPlan.compute", None)
    with pytest.raises(InputError, match=cause):
        run(read(files), vary=vary)


_WORDS = st.sampled_from(["none", "main", "2", "sfs", "paper", "a<1", "a+", "true", "nan", "\0"])
_JSON = st.recursive(
    _WORDS | st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_WORDS, inner, max_size=1),
    max_leaves=4,
)


@hypothesis.settings(max_examples=150)
@given(st.dictionaries(st.sampled_from([*SETTINGS, *OPTIONS]), _JSON, min_size=1, max_size=2))
def test_any_json_gives_a_grid_that_can_be_stored_or_a_refusal(tiny, vary):
    with suppress(InputError):
        grid = grid_of(tiny, vary)
        stored = json.loads(json.dumps(grid.axes, allow_nan=False))
        assert grid_of(tiny, stored).variations == grid.variations
        assert grid.seconds > 0


def test_options_vary_only_in_a_cohort_that_is_as_its_files_give_it(files, tiny):
    cohort = read(files)
    for changed in (cohort.take(list(range(40))), replace(cohort, X=cohort.X * 2)):
        with pytest.raises(InputError, match="no longer what its files give"):
            run(changed, vary={"covariates": "age"})
    with pytest.raises(InputError, match="not read from files"):
        run(tiny, vary={"covariates": "age"})


def test_the_command_runs_repeats_and_compares(files, varied, alone, tmp_path, capsys):
    read = [str(files[0]), "--labels", str(files[1])]
    flags = [word for item in QUICK.items() for word in ("--set", "{}={}".format(*item))]
    flags += ["--time-axis", "rows", "--vary", "covariate=none", "--vary", "covariate=age"]
    assert main(["run", *read, *flags, "--out", str(tmp_path / "a")]) == 0
    table = pd.read_csv(tmp_path / "a/variations.csv")
    assert list(table.low) == pytest.approx(list(varied.tables["variations"].low[[0, 4]]))
    assert "Does it hold in the variations?" in (tmp_path / "a/report.html").read_text()
    again = ["--repeat", str(tmp_path / "a/provenance.json")]
    assert main(["run", *read, *again, "--out", str(tmp_path / "b")]) == 0
    assert (tmp_path / "b/variations.csv").read_text() == (
        tmp_path / "a/variations.csv"
    ).read_text()

    folders = [str(tmp_path / name) for name in "ab"]
    assert main(["compare", *folders, "--out", str(tmp_path / "c.json")]) == 0
    assert "among the 48 people in both" in capsys.readouterr().out
    saved, live = json.loads((tmp_path / "c.json").read_text()), elmscreen.compare(alone, alone)
    assert [row["finding"] for row in saved["findings"]] == [row.finding for row in live.findings]
    assert saved["ranks"] == live.ranks
    assert main(["compare", folders[0], str(tmp_path)]) == 2
    assert main(["run", *read, "--vary", "seed", "--out", str(tmp_path / "d")]) == 2
