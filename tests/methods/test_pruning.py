"""The fast round against the paper's procedure, written plainly in support/reference.py."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from elmscreen.compute.devices import fetch, place
from elmscreen.data.subjects import Subjects
from elmscreen.methods.kfs import cpu_sweeps
from elmscreen.methods.kfs.candidates import best_candidate, loop_stop
from elmscreen.methods.kfs.pruning import prune
from elmscreen.methods.kfs.round import run_rounds
from elmscreen.methods.kfs.settings import PRESETS
from elmscreen.methods.kfs.sweeps import Task
from support import reference
from support.cohorts import shifted

SIZES = [(25, 25), (36, 12), (20, 14, 10)]
SCALES = {
    "even": lambda rng, shape: 1,
    "uneven": lambda rng, shape: 10 ** rng.uniform(-5, 1, shape[1]),
    "sparse": lambda rng, shape: rng.random(shape) < 0.1,
    "padded": lambda rng, shape: np.arange(shape[1]) >= shape[1] - 100,
    "saturating": lambda rng, shape: 100,
}


def candidate(preset, sizes, effect, seed, n_features=60, scales="even", **changes):
    X, y = shifted(sizes, n_features, effect, seed)
    X *= SCALES[scales](np.random.default_rng(0), X.shape)
    X, subjects, rng = reference.rounded(X), Subjects.of(y), np.random.default_rng(seed)
    settings = replace(PRESETS[preset], **{"n_hidden": 120, "n_candidates": 10, **changes})
    best, n_drawn = best_candidate(place(X), subjects, settings, rng, lambda: None)
    return X, y, subjects.sample_weight(settings.balanced), best, n_drawn


def pruned(X, y, sample_weight, best, order, block_size):
    there = (place(array) for array in (X, fetch(best.z).copy()))
    [left] = prune(
        [Task(next(there), y, sample_weight, best.network, next(there), order, block_size)]
    )
    return np.isin(np.arange(X.shape[1]), left.inputs), np.isin(
        np.arange(best.z.shape[1]), left.nodes
    )


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("effect", [0, 1.5])
@pytest.mark.parametrize(
    ("device", "block_size", "trusted"),
    [("cpu", 1, 5), ("cpu", 1, 0), ("cpu", 16, 1e9), ("gpu", 1, None)],
    indirect=["device"],
)
def test_decisions_equal_one_by_one_pruning(
    preset, sizes, effect, device, block_size, trusted, monkeypatch
):
    """Trusting every forecast forces blocks to be redone; trusting none makes any block exact."""
    monkeypatch.setattr(cpu_sweeps, "_TRUSTED_WITHIN", trusted)
    for seed in range(3):
        X, y, sample_weight, best, _ = candidate(preset, sizes, effect, seed)
        order, layer = np.random.default_rng(seed).permutation(X.shape[1]), best.network.layer
        expected = reference.prune(
            X, y, sample_weight, layer.weights(), layer.bias, best.network.beta, order
        )
        np.testing.assert_equal(pruned(X, y, sample_weight, best, order, block_size), expected)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_whole_blocks_nearly_always_decide_as_one_by_one_pruning(preset):
    same = []
    for seed in range(20):
        X, y, sample_weight, best, _ = candidate(
            preset, SIZES[seed % 3], seed % 2, seed, n_features=300
        )
        blocks, singly = (pruned(X, y, sample_weight, best, np.arange(300), n) for n in (128, 1))
        same.append(all(map(np.array_equal, blocks, singly, strict=True)))
    assert sum(same) >= 16


def test_columns_of_zeros_go_in_whole_blocks():
    X, y, sample_weight, best, _ = candidate(
        "paper", (25, 25), 1.5, 0, n_features=1100, scales="padded"
    )
    blocks = []
    task = Task(X, y, sample_weight, best.network, best.z, np.arange(1100), 128)
    [left] = prune([task], lambda: blocks.append(1))
    assert left.inputs.min() >= 1000
    assert len(blocks) < 100


def test_a_layer_wider_than_the_tiles_prunes_the_same(device):
    X, y, sample_weight, best, _ = candidate(
        "default", (8, 8, 8), 1.5, 0, n_features=12, n_hidden=2500
    )
    order = np.arange(12)
    expected = reference.prune(
        X,
        y,
        sample_weight,
        best.network.layer.weights(),
        best.network.layer.bias,
        best.network.beta,
        order,
    )
    np.testing.assert_equal(pruned(X, y, sample_weight, best, order, 1), expected)


@given(
    preset=st.sampled_from(list(PRESETS)),
    sizes=st.sampled_from([(50, 50), (70, 20), (40, 30, 20)]),
    effect=st.sampled_from([0, 1]),
    block_size=st.sampled_from([7, 64, 1024]),
    scales=st.sampled_from(list(SCALES)),
    seed=st.integers(0, 1000),
)
def test_accuracy_never_falls_and_no_survivor_can_go(
    device, preset, sizes, effect, block_size, scales, seed
):
    X, y, sample_weight, best, _ = candidate(
        preset, sizes, effect, seed, n_features=200, scales=scales
    )
    inputs, nodes = pruned(X, y, sample_weight, best, np.arange(200), block_size)
    network = (
        X.astype(float),
        y,
        best.network.layer.weights().astype(float),
        best.network.layer.bias,
        best.network.beta,
    )

    def score(inputs, nodes):
        return sample_weight @ reference.correct(*network, inputs, nodes)

    final = score(inputs, nodes)
    assert final >= score(np.ones(200, bool), np.ones(120, bool)) - 1e-9
    assert all(score(inputs & (np.arange(200) != j), nodes) < final for j in np.flatnonzero(inputs))
    assert all(score(inputs, nodes & (np.arange(120) != h)) < final for h in np.flatnonzero(nodes))


@pytest.mark.parametrize("per_layer", [None, 1, 3])
@pytest.mark.parametrize("sizes", SIZES)
def test_the_candidate_is_an_elm_on_a_stratified_half(per_layer, sizes, device):
    X, y, sample_weight, best, n_drawn = candidate(
        "default", sizes, 1, 0, candidates_per_layer=per_layer
    )
    assert n_drawn == 10
    assert np.abs(np.bincount(y[best.train]) - np.array(sizes) / 2).max() <= 0.5
    hidden = expit(X.astype(float) @ best.network.layer.weights() + best.network.layer.bias)
    beta = np.linalg.pinv(hidden[best.train]) @ np.eye(len(sizes))[y[best.train]]
    right = (hidden @ beta).argmax(axis=1) == y
    assert best.validation_accuracy == pytest.approx(
        np.average(right, weights=sample_weight * ~best.train)
    )
    np.testing.assert_allclose(
        best.network.beta[:, -1], beta[:, -1] - beta[:, 0] * (len(sizes) == 2), atol=1e-3
    )


def test_more_candidates_validate_better():
    few, many = (
        np.mean(
            [
                candidate("default", (25, 25), 0, s, n_candidates=n)[3].validation_accuracy
                for s in range(5)
            ]
        )
        for n in (1, 250)
    )
    assert many > few + 0.1


@given(st.integers(0, 1000), st.sampled_from([0.001, 0.01, 0.03]))
def test_the_loop_rule_stops_where_its_definition_does(seed, tolerance):
    accuracies = np.random.default_rng(seed).normal(0.7, 0.05, 120)
    expected = next(
        (
            2 * loop
            for loop in range(10, 61)
            if np.ptp([accuracies[i : i + loop].mean() for i in range(loop + 1)]) <= tolerance
        ),
        None,
    )
    assert loop_stop(accuracies, tolerance) == expected


def test_the_loop_rule_ends_at_once_on_an_easy_problem_and_at_its_cap_on_noise():
    easy = candidate("paper", (25, 25), 30, 0, n_features=4, n_candidates=None)
    noise = candidate("paper", (25, 25), 0, 0, n_candidates=None, tolerance=0)
    assert (easy[4], noise[4]) == (20, 2000)


def test_a_rounds_record_describes_its_networks(device):
    X, y = shifted((30, 30))
    X = reference.rounded(X)
    settings = replace(PRESETS["paper"], n_hidden=300, n_candidates=10)
    [done] = run_rounds(
        place(X),
        [(np.ones(40, np.float32), np.random.default_rng(0))],
        Subjects.of(y),
        settings,
    )
    for when, outputs in (
        ("before", done.full.outputs(X)),
        ("after", done.pruned.outputs(X[:, done.mask])),
    ):
        halves = done.record[f"training_{when}"] + done.record[f"validation_{when}"]
        assert halves / 2 == pytest.approx(np.mean((outputs[:, 0] > 0) == y))
    assert done.record["n_inputs"] == done.mask.sum() < 40


@pytest.mark.parametrize("sizes", SIZES)
def test_an_rvfl_is_pruned_with_its_direct_links(sizes, device):
    X, y, sample_weight, best, _ = candidate("default", sizes, 1.5, 0, direct_links=True)
    network, order = best.network, np.arange(60)
    weights = network.layer.weights(), network.layer.bias, network.beta
    expected = reference.prune(X, y, sample_weight, *weights, order, network.direct)
    assert network.direct.all()
    np.testing.assert_equal(pruned(X, y, sample_weight, best, order, 1), expected)
