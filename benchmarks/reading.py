"""Reading text matrices into a checked cohort, against a bare loop of ``pandas.read_csv``."""

import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from elmscreen import read_cohort
from elmscreen.arrays import Array
from timing import heading, row, timed

SIZE = 116
FORMS = {
    "DPARSF (%16.7e, tabs)": ("%16.7e", "\t"),
    "six decimals, commas": ("%.6f", ","),
    "numpy.savetxt (%.18e)": ("%.18e", " "),
}


def write_matrices(folder: Path, n: int, number: str, mark: str) -> None:
    rng = np.random.default_rng(0)
    for subject in range(n):
        matrix = np.corrcoef(rng.normal(size=(SIZE, 150)))
        np.savetxt(folder / f"sub-{subject:05}.txt", matrix, number, mark)


def with_pandas(folder: Path, mark: str) -> Array:
    upper = np.triu_indices(SIZE, 1)
    paths = sorted(folder.iterdir())
    return np.array([pd.read_csv(path, sep=mark, header=None).to_numpy()[upper] for path in paths])


def main() -> None:
    heading("form", "files", "ELMscreen, s", "pandas, s", "ratio", "peak memory / cohort's size")
    for form, n in [*((form, 1000) for form in FORMS), (next(iter(FORMS)), 10_000)]:
        with tempfile.TemporaryDirectory() as name:
            folder, (number, mark), repeats = Path(name), FORMS[form], 3
            write_matrices(folder, n, number, mark)
            ours, cohort = timed(partial(read_cohort, folder), repeats)
            theirs, X = timed(partial(with_pandas, folder, mark), repeats)
            np.testing.assert_allclose(cohort.X, X, atol=1e-12)
            tracemalloc.start()
            read_cohort(folder)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            row(form, f"{n:,}", ours, theirs, theirs / ours, peak / X.nbytes)


if __name__ == "__main__":
    main()
