"""One round of KFS-ELM: choose a network, prune it, and keep the surviving inputs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from elmscreen.arrays import Array
from elmscreen.elm.network import Network
from elmscreen.kfs.candidates import accuracy, best_candidate
from elmscreen.kfs.pruning import Pruner
from elmscreen.kfs.settings import KfsSettings
from elmscreen.subjects import Subjects

# Pruning counts correct subjects, so each round cuts a continuous target between these quantiles.
_CUTS = (0.3, 0.7)


@dataclass(frozen=True)
class Round:
    mask: Array
    """(features,): the inputs that survived."""
    full: Network
    pruned: Network
    """Takes the masked features only."""
    record: dict[str, float]
    """The round's row of the paper's Tables 1 and 2, less the test columns."""
    trials: list[tuple[int, int]]
    threshold: float
    """Where this round cut a continuous target into low and high."""


def run_round(
    X: Array,
    subjects: Subjects,
    settings: KfsSettings,
    rng: np.random.Generator,
    pulse: Callable[[], None] = lambda: None,
) -> Round:
    """``X`` is (subjects, features) in float32. ``pulse`` is called often and may raise."""
    rows = subjects.sample(settings.round_people, rng)
    if rows.size < len(subjects):
        X, subjects = X[rows], subjects[rows]
    threshold = subjects.threshold(rng.uniform(*_CUTS))
    subjects, n_features = subjects.cut_at(threshold), X.shape[1]
    best, n_candidates = best_candidate(X, subjects, settings, rng, pulse)
    worth = subjects.worth(settings.balanced)
    pruner = Pruner(
        X,
        subjects.y,
        worth,
        best.network,
        best.z,
        order=rng.permutation(n_features) if settings.shuffle else np.arange(n_features),
        block_size=settings.block_size,
    )
    before = pruner.margins > 0
    pruner.prune(pulse)

    record = {
        "n_candidates": float(n_candidates),
        "n_inputs": float(pruner.inputs.size),
        "n_hidden": float(pruner.beta.shape[1]),
    }
    for when, correct in (("before", before), ("after", pruner.margins > 0)):
        record[f"training_{when}"] = float(accuracy(correct, worth * best.train))
        record[f"validation_{when}"] = float(accuracy(correct, worth * ~best.train))
    mask = np.zeros(n_features, bool)
    mask[pruner.inputs] = True
    pruned = Network(pruner.layer.keep_inputs(mask), pruner.beta.T, best.network.direct[mask])
    return Round(mask, best.network, pruned, record, pruner.trials, threshold)
