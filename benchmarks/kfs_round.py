"""A whole KFS-ELM round on one core, against plain NumPy rank-one pruning.

The plain side is charged for its input trials alone, in NumPy's default float64 and in float32: a
sample is timed at each width that the round went through, and scaled by its number of trials.
"""

from functools import partial

import numpy as np

from elmscreen.arrays import Array
from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.data.subjects import Subjects
from elmscreen.data.synthetic import planted_edges
from elmscreen.methods.kfs.round import run_rounds
from elmscreen.methods.kfs.settings import PRESETS
from elmscreen.preprocessing.preprocessor import Preprocessor
from timing import heading, row, timed

SAMPLE = 10
NO_GAINS = np.ones(1, np.float32)
KINDS = (np.float64, np.float32)


def plain_trial_seconds(X: Array, y: Array, n_hidden: int, kind: type) -> float:
    rng = np.random.default_rng(0)
    z = rng.standard_normal((len(X), n_hidden), kind)
    w, beta = rng.standard_normal((2, n_hidden), kind)

    def trials() -> None:
        for x in X.T[:SAMPLE]:
            hidden = 1 / (1 + np.exp(np.outer(x, w) - z))
            np.count_nonzero((hidden @ beta > 0) == y)

    return timed(trials, 3)[0] / SAMPLE


def main() -> None:
    heading(
        "preset", "data", "input trials", "round, s", "float64, s", "ratio", "float32, s", "ratio"
    )
    for preset, settings in PRESETS.items():
        for data, effect in (("planted", 0.8), ("noise", 0.0)):
            X, y, _ = planted_edges(180, effect=effect, seed=11)
            X = Preprocessor.fit(X, scaling=settings.scaling).transform(X)
            subjects = Subjects.of(y)
            run_rounds(
                X[:, :50], [(NO_GAINS, np.random.default_rng(0))], subjects, PRESETS["default"]
            )
            seconds, n_trials, plain = 0.0, 0.0, np.zeros(len(KINDS))
            for seed in range(3):
                rng = np.random.default_rng(seed)
                took, [done] = timed(partial(run_rounds, X, [(NO_GAINS, rng)], subjects, settings))
                widths = {n for _, n in done.trials}
                trial = {
                    n: np.array([plain_trial_seconds(X, y, n, kind) for kind in KINDS])
                    for n in widths
                }
                seconds += took / 3
                plain += sum(tried * trial[n] for tried, n in done.trials) / 3
                n_trials += sum(tried for tried, _ in done.trials) / 3
            row(
                preset,
                data,
                n_trials,
                seconds,
                *(cell for kind in plain for cell in (kind, kind / seconds)),
            )


if __name__ == "__main__":
    with one_blas_thread():
        main()
