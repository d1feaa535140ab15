"""Region time series: which way time runs, and the connectivity between the regions."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from elmscreen.arrays import Array
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading.frames import Frame
from elmscreen.reading.regions import Atlas

AXES = ("rows", "columns")
FEWEST_TIME_POINTS = 3


def _varies(lengths: Sequence[int]) -> bool:
    """As scan lengths do, and not as when one file has lost a region or two."""
    counts = Counter(lengths)
    several = len(counts) > 2 or 5 * max(counts.values()) <= 4 * len(lengths)
    return several and max(lengths) - min(lengths) > 3


def time_axis(frames: Sequence[Frame], atlas: Atlas | None) -> tuple[str, str]:
    """The axis, and the evidence for it. Scans can be shorter than the atlas, so size is none."""
    sizes = list(zip(*(frame.values.shape for frame in frames), strict=True))
    usual = [Counter(lengths).most_common(1)[0] for lengths in sizes]
    steady = [count >= 0.8 * len(frames) for _, count in usual]
    evidence = {
        "the file format": [any(f.time_axis == axis for f in frames) for axis in AXES],
        "the atlas's size": [
            atlas is not None and steady[other] and usual[other][0] in atlas.sizes
            for other in (1, 0)
        ],
        "the lengths, which differ between subjects": [
            _varies(sizes[axis]) and steady[1 - axis] for axis in (0, 1)
        ],
        "the region names": [
            any(frame.columns and not frame.rows for frame in frames),
            any(frame.rows for frame in frames),
        ],
    }
    for reason, votes in evidence.items():
        if sum(votes) == 1:
            return AXES[votes.index(True)], reason
    shape = f"{usual[0][0]:,} rows and {usual[1][0]:,} columns"
    raise InputError(
        Problem(
            f"With {shape}, the orientation is open: time could run either way.",
            "Say whether the time points are the rows or the columns, or name the atlas.",
            listing(dict.fromkeys(frame.file for frame in frames), 3),
            option="time_axis",
            choices=AXES,
        )
    )


def connect(series: Array, kind: str) -> Array:
    """The (regions, regions) connectivity of (time, regions); NaN where a region has no signal.

    Time points that are missing in any other region are left out.
    """
    finite = np.isfinite(series)
    present = finite.mean(axis=0) > 0.5
    series = series[finite[:, present].all(axis=1)]
    if len(series) < FEWEST_TIME_POINTS:
        cause = f"It has {len(series)} complete time points."
        raise InputError(Problem(cause, "Check the orientation, or go on without the file."))
    live = present & (np.ptp(np.where(present, series, 0), axis=0) > 0)
    matrix = np.full((live.size, live.size), np.nan)
    if live.sum() > 1:
        matrix[np.ix_(live, live)] = _estimate(series[:, live], kind)
    return matrix


def _estimate(series: Array, kind: str) -> Array:
    if (
        kind == "pearson"
    ):  # nilearn gives the same with an unshrunk estimator, but takes 2 s to load.
        return np.corrcoef(series.T)
    from nilearn.connectome import ConnectivityMeasure

    # Both need an invertible matrix, so Ledoit-Wolf shrinkage stays on. The tangent space depends
    # on the training subjects: here its input is made, and each fold maps that for itself.
    measure = ConnectivityMeasure(
        kind="partial correlation" if kind == "partial" else "correlation"
    )
    matrix: Array = measure.fit_transform([(series - series.mean(axis=0)) / series.std(axis=0)])[0]
    return matrix
