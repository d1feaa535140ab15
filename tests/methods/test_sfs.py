"""Forward selection and its SVMs, against refitting and against scikit-learn."""

from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.feature_selection import f_classif
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC

from elmscreen import FScoreSFS, read_cohort
from elmscreen.data.subjects import Subjects
from elmscreen.data.tables import rows_of
from elmscreen.learners.fscore import f_scores
from elmscreen.learners.svm.grid import COSTS, GAMMAS, KINDS, Svm, grid_search
from elmscreen.methods.sfs import protocol
from elmscreen.methods.sfs.narrow import NarrowElm
from elmscreen.methods.sfs.search import forward_path, search_layer
from elmscreen.methods.sfs.settings import PRESETS
from elmscreen.reporting.exports import all_files, every_file_name
from elmscreen.reporting.parts import PARTS
from elmscreen.reporting.report import result_view
from support.cohorts import plan_of, run, shifted, table_cohort, unit_results

PAPER = PRESETS["paper"]


def unit_range(X):
    return ((X - X.min(axis=0)) / np.ptp(X, axis=0)).astype(np.float32)


def refitted(hidden, subjects, penalty, sample_weight=None):
    """Each person's outputs from a ridge fit on the others."""
    outputs = np.empty(subjects.target.shape)
    for person in np.unique(subjects.person):
        out = subjects.person == person
        weighted = hidden[~out].T * (1 if sample_weight is None else sample_weight[~out])
        gram = weighted @ hidden[~out] + penalty * np.eye(hidden.shape[1])
        outputs[out] = hidden[out] @ np.linalg.solve(gram, weighted @ subjects.target[~out])
    return outputs


def test_the_f_score_is_the_papers_and_ranks_three_classes_as_the_f_test_does():
    X, y = shifted((30, 20))
    a, b, mean = X[y == 0], X[y == 1], X.mean(axis=0)
    between = (a.mean(axis=0) - mean) ** 2 + (b.mean(axis=0) - mean) ** 2
    expected = between / (a.var(axis=0, ddof=1) + b.var(axis=0, ddof=1))
    np.testing.assert_allclose(f_scores(X, Subjects.of(y)), expected)
    X, y = shifted((20, 20, 20))
    np.testing.assert_allclose(20 * 3 / 2 * f_scores(X, Subjects.of(y)), f_classif(X, y)[0])


@given(
    sizes=st.sampled_from([(5, 5), (30, 14), (12, 12, 8)]),
    scans=st.sampled_from([1, 2, 3]),
    balanced=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_the_closed_form_equals_refitting(sizes, scans, balanced, seed):
    """With ten subjects there are fewer than nodes, and on one feature the layer is singular."""
    X, y = shifted(sizes, n_features=8, seed=seed)
    rng, X = np.random.default_rng(seed), unit_range(X)
    subjects = Subjects.of(y, rng.permutation(y.size) // scans)
    layer = search_layer(8, PAPER, rng)
    elm = NarrowElm(X, subjects, layer, replace(PAPER, balanced=balanced))
    for n, ours in enumerate(elm.prefixes(np.arange(8)), 1):
        hidden = expit(X[elm.rows, :n].astype(float) @ layer.weights()[:n] + layer.bias)
        expected = refitted(hidden, elm.subjects, elm.penalty, elm.sample_weight)
        np.testing.assert_allclose(ours, expected, atol=2e-3, rtol=2e-3)


@pytest.mark.parametrize("sizes", [(22, 18), (15, 15, 10)])
def test_the_path_is_that_of_a_plain_forward_selection(sizes):
    X, y = shifted(sizes, n_features=12, effect=1)
    X, subjects, settings = unit_range(X), Subjects.of(y), replace(PAPER, n_candidates=7)
    layer = search_layer(12, settings, np.random.default_rng(0))

    def accuracy(features):
        hidden = expit(X[:, features].astype(float) @ layer.weights()[features] + layer.bias)
        return subjects.correctness(refitted(hidden, subjects, 20 * settings.search_ridge)).mean()

    left, steps = np.argsort(-f_scores(X, subjects))[:7].tolist(), []
    while left:
        steps.append(max(left, key=lambda feature: accuracy([*steps, feature])))
        left.remove(steps[-1])
    path = forward_path(X, subjects, layer, settings, lambda: None)
    assert path.steps.tolist() == steps
    assert path.size == max(range(1, 8), key=lambda n: accuracy(steps[:n]))


def test_the_default_finds_a_suppressor_that_no_f_score_shows():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 100)), np.arange(150) % 2
    X[:, 0] = 3 * X[:, 1] + 2 * y + 0.5 * X[:, 0]
    screen = FScoreSFS(random_state=0).fit(X, y)
    assert sorted(screen.ranking_[:2]) == [1, 2]
    assert screen.scores_[1] < np.sort(screen.scores_)[-5]


@pytest.mark.parametrize("sizes", [(30, 20), (16, 16, 13)])
@pytest.mark.parametrize("kind", KINDS)
def test_the_grid_search_chooses_what_scikit_learn_does(kind, sizes):
    X, y = shifted(sizes, n_features=8, effect=1)
    X, subjects = unit_range(X), Subjects.of(y)
    fold_of = subjects.folds(5, np.random.default_rng(0))
    grid = {"C": COSTS} | ({"gamma": GAMMAS} if kind == "svm_rbf" else {})
    peer = GridSearchCV(SVC(kernel=kind[4:]), grid, cv=PredefinedSplit(fold_of)).fit(X, y)
    ours = grid_search(kind, X, subjects, np.ones(y.size), fold_of)
    assert (ours.cost, ours.gamma) == (peer.best_params_["C"], peer.best_params_.get("gamma"))


@given(st.sampled_from([0.1, 8, 2000]), st.sampled_from([None, 0.5]), st.integers(0, 1000))
def test_an_svms_outputs_are_scikit_learns(cost, gamma, seed):
    X, y = shifted((30, 20), n_features=5, effect=1, seed=seed)
    X, subjects = unit_range(X), Subjects.of(y)
    sample_weight = subjects.sample_weight(balanced=True)
    peer = SVC(C=cost, kernel="rbf" if gamma else "linear", gamma=gamma or 1, tol=1e-6)
    expected = peer.fit(X, y, sample_weight).decision_function(X)
    ours = Svm(cost, gamma).scores(X, subjects, sample_weight, [np.arange(50)])[0, :, 1]
    # Without a free support vector the intercept is not unique.
    np.testing.assert_allclose(ours - ours.mean(), expected - expected.mean(), atol=0.03, rtol=0.01)


def test_permuting_on_fixed_features_equals_refitting(monkeypatch):
    monkeypatch.setattr(protocol, "N_PERMUTATIONS", 5)
    X, y = shifted((15, 15), n_features=4)
    subjects, features = Subjects.of(y), np.arange(4)
    elm = NarrowElm(
        unit_range(X), subjects, search_layer(4, PAPER, np.random.default_rng(0)), PAPER
    )
    shuffled = map(subjects.relabelled, subjects.permutations(np.random.default_rng(1), 5))
    expected = [
        each.correctness(refitted(elm.hidden(features), each, elm.penalty)).mean()
        for each in shuffled
    ]
    ours = protocol.permuted_accuracies(elm, features, np.random.default_rng(1))
    np.testing.assert_allclose(ours, expected)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_run_gives_every_result_of_the_paper(study, preset):
    cohort = read_cohort(study[0], labels=study[1])
    result = run(cohort, method="sfs", preset=preset, svm=True, n_permutations=19)
    summary, tables, paper = result.summary, result.tables, result.summary["paper_protocol"]
    assert all_files(result).keys() <= every_file_name()
    assert (summary["held_out"]["p_value"], paper["p_value"]) == (1 / 20, 1 / 10_001)
    assert min(summary["baselines"][kind]["balanced_accuracy"] for kind in KINDS) > 0.75
    assert tables["prefixes"]["f_score"] == sorted(tables["features"]["f_score"], reverse=True)
    assert set(tables["path"]["added"]) == set(tables["prefixes"]["added"][: paper["n_candidates"]])
    chosen = rows_of(tables["path"])[paper["n_selected"] - 1]
    assert chosen["elm_test"] == max(tables["path"]["elm_test"]) == pytest.approx(paper["accuracy"])
    assert chosen["svm_rbf_test"] == paper["svm_rbf"]["accuracy"]
    assert sum(tables["paper_permutations"]["count"]) == 10_000
    assert tables["sample_sizes"]["n_people"] == [10, 20, 30, 40]
    assert tables["sample_sizes"]["elm_test"][-1] == chosen["elm_test"]
    assert list(tables["timings"]) == [
        "n_features",
        "elm_seconds",
        *(f"{k}_seconds" for k in KINDS),
    ]
    key = [row for row in rows_of(tables["features"]) if row["screened"]]
    assert set(tables["lobes"]["region"]) == {
        r[end] for r in key for end in ("region", "other_region")
    }
    assert len(tables["roc"]) == 7
    for figure in result_view(result, PARTS, subjects=True)["plots"].values():
        assert go.Figure(figure).data
    if preset == "paper":
        assert {row["feature"] for row in key} == set(tables["path"]["added"][: len(key)])
        support = FScoreSFS(preset="paper", random_state=0).fit(cohort.X, cohort.y).get_support()
        assert support.tolist() == tables["features"]["screened"]


def test_the_first_result_does_not_wait_for_svms_or_permutations():
    plan = plan_of(table_cohort(*shifted(n_features=6)), "sfs", svm=True, n_permutations=3)
    results = unit_results(plan, lambda key: "svm" not in key and "permuted" not in key)
    assert plan.next_stage(results).preview
    early, whole = plan.reduce(results).summary, plan.reduce(unit_results(plan)).summary
    assert (early["complete"], whole["complete"]) == (False, True)
    assert early["held_out"] | {"p_value": 0.25} == whole["held_out"]


def test_the_default_finds_a_pair_that_only_helps_jointly():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 100))
    screen = FScoreSFS(random_state=0).fit(X, X[:, 40] * X[:, 77] > 0)
    assert sorted(screen.ranking_[[40, 77]]) == [1, 2]
