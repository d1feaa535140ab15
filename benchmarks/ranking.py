"""Whether a ranking is the data's or the seed's, and what its short list predicts.

    ./run python benchmarks/ranking.py [real] [joint] [speed]

The defaults were settled on the cohorts marked with a star, and on other draws of the planted ones.
Times are of the CPU, on one thread.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from elmscreen import read_cohort
from elmscreen.arrays import Array
from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.data.cohort import Cohort
from elmscreen.data.subjects import Subjects
from elmscreen.evaluation.metrics import skill
from elmscreen.inference.findings import compute_findings
from elmscreen.learners.elm.network import Network
from elmscreen.learners.selection import Selection
from elmscreen.methods.kfs.screening import Screening
from elmscreen.methods.kfs.settings import KfsSettings
from elmscreen.methods.sfs.search import screen
from elmscreen.methods.sfs.settings import SfsSettings
from elmscreen.preprocessing.nuisance import Nuisance
from elmscreen.preprocessing.preprocessor import Preprocessor
from problems import planted_cohorts, real_cohorts
from timing import cpu_timed, heading, row

METHODS = {"KFS": KfsSettings(), "SFS": SfsSettings()}
DRAWS = range(1000, 1020)
PLANTED_PAIRS = {"Suppressor": [[0, 3], [1, 4], [2, 5]], "Interaction": [[0, 1]]}


def screening(method: str, X: Array, subjects: Subjects, seed: int) -> Selection:
    if method == "SFS":
        return screen(X, subjects, METHODS[method], seed)
    return Screening(X, subjects, METHODS[method], seed).whole(lambda _: None)[0]


def arrays_of(cohort: Cohort) -> tuple[Array, Subjects]:
    cohort = cohort.labelled()
    return cohort.X, Subjects.of(cohort.y, site=cohort.sites, continuous=cohort.continuous)


def cohorts() -> Iterator[tuple[str, Array, Subjects]]:
    folder = Path(os.environ["ELMSCREEN_TEST_DATA"]) / "cohorts"
    for name, column, positive in (
        ("ABIDE-871*", "DX_GROUP", "1"),
        ("ABIDE-871, sex", "SEX", "1"),
        ("ABIDE-871, age", "AGE_AT_SCAN", None),
    ):
        options = {"label_column": column, "positive": positive}
        cohort = read_cohort(
            folder / "abide-871", labels=folder / "abide-phenotypes.csv", **options
        )
        X, subjects = arrays_of(cohort)
        if subjects.value is not None:
            subjects = subjects.centred_within_sites()
        yield name, X, subjects
        if column == "DX_GROUP":
            rows = np.flatnonzero(np.array(cohort.sites) == "USM")
            yield "ABIDE-871, one site", X[rows], subjects[rows].pooled()
    for name, cohort in real_cohorts():
        yield name + "*" * (name in ("ABIDE connectivity", "Golub")), *arrays_of(cohort)


def prepared(X: Array, subjects: Subjects, train: Array) -> Array:
    """Everyone, as the ``train`` rows dictate."""
    nuisance = Nuisance(subjects.site, subjects.site.max() + 1, np.empty((len(X), 0)))
    return Preprocessor.fit(X[train], nuisance[train], scaling="standard").transform(X, nuisance)


def held_out(method: str, X: Array, subjects: Subjects, seed: int) -> float:
    """Balanced accuracy, or R^2, of the ELM on the screened features, over five folds."""
    rng = np.random.default_rng(seed)
    fold_of, outputs = subjects.folds(5, rng), np.empty_like(subjects.target)
    for fold in range(5):
        train, test = np.flatnonzero(fold_of != fold), fold_of == fold
        Z = prepared(X, subjects, train)
        inputs = screening(method, Z[train], subjects[train], seed).inputs(Z)
        network = Network.fit(inputs[train], subjects[train], METHODS[method].elm, rng)
        outputs[test] = network.outputs(inputs[test])
    return skill(subjects.correctness(outputs)[None], subjects)


def replication(method: str, X: Array, subjects: Subjects) -> tuple[float, float]:
    """The mean z in one half of the other's top 100: ours, and a t-test's. Over two splits."""
    means = []
    for seed in range(2):
        half_of = subjects.folds(2, np.random.default_rng(seed))
        halves = [np.flatnonzero(half_of == half) for half in range(2)]
        parts = [(prepared(X, subjects, rows)[rows], subjects[rows]) for rows in halves]
        z = [(t := part.target[:, 0]) @ Z / t.std() / len(Z) ** 0.5 for Z, part in parts]
        for part, here, there in zip(parts, z, z[::-1], strict=True):
            tops = screening(method, *part, seed).ranks <= 100, np.argsort(-np.abs(here))[:100]
            means.append([np.mean((np.sign(here) * there)[top]) for top in tops])
    return tuple(np.mean(means, axis=0))


def real() -> None:
    heading(
        *("cohort", "method", "two seeds share: top 100", "top 20"),
        *("z in the other half", "a t-test's", "screened", "held out", "seconds"),
    )
    for name, X, subjects in cohorts():
        Z = prepared(X, subjects, np.arange(len(X)))
        for method in METHODS:
            one = screening(method, Z, subjects, 1)
            seconds, other = cpu_timed(screening, method, Z, subjects, 2)
            shared = [np.sum((one.ranks <= n) & (other.ranks <= n)) for n in (100, 20)]
            figures = one.selected.sum(), held_out(method, X, subjects, 1), seconds
            row(name, method, *shared, *replication(method, X, subjects), *figures)


def joint() -> None:
    heading(f"{len(DRAWS)} draws", "method", "held out", "lowest", "a pair first and confirmed")
    for name in ("Suppressor", "Interaction", "Mean shifts"):
        for method in METHODS:
            figures, n_first = [], 0
            for seed in DRAWS:
                X, subjects = arrays_of(dict(planted_cohorts(seed))[name])
                figures.append(held_out(method, X, subjects, seed))
                if name in PLANTED_PAIRS:
                    selection = screening(
                        method, prepared(X, subjects, np.arange(len(X))), subjects, seed
                    )
                    first = np.flatnonzero(selection.ranks <= 2)
                    findings = compute_findings(X, subjects, rng=np.random.default_rng(seed))
                    key = (selection.selected & findings.confirmed())[first].all()
                    n_first += key and first.tolist() in PLANTED_PAIRS[name]
            row(
                name,
                method,
                np.mean(figures),
                min(figures),
                n_first if name in PLANTED_PAIRS else "",
            )


def speed() -> None:
    heading(
        "one screening, seconds", *(f"{m}, {kind}" for m in METHODS for kind in ("noise", "signal"))
    )
    for shape in ((200, 4005), (1035, 204), (10_000, 340), (1000, 79_800)):
        noise = np.random.default_rng(0).standard_normal(shape, np.float32)
        subjects, signal = Subjects.of(np.arange(len(noise)) % 2), noise.copy()
        signal[:, :50] += 0.2 * subjects.target
        seconds = [
            cpu_timed(screening, m, X, subjects, 0)[0] for m in METHODS for X in (noise, signal)
        ]
        row("{:,} x {:,}".format(*shape), *seconds)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (real, joint, speed)}
    with one_blas_thread():
        for name in sys.argv[1:] or parts:
            parts[name]()
