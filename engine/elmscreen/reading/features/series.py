"""Region time series: which way time runs, and the connectivity between the regions."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from elmscreen.arrays import Array
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading.features.atlases import Atlas
from elmscreen.reading.features.frames import Frame

AXES = ("rows", "columns")
FEWEST_TIME_POINTS = 3
_SAMPLE = 10
_TIME_POINT = re.compile(r"(t|tp|tr|time|timepoint|vol|volume|v|x)?[ _.]?[\d.]+", re.IGNORECASE)
_NOT_A_REGION = re.compile(
    r"(trans|rot)_?[xyz]|framewise_?displacement|global_?signal|dvars|weight|source|target"
    r"|thickness|(surf)?area|volume|onset|duration",
    re.IGNORECASE,
)


def _varies(lengths: Sequence[int]) -> bool:
    """As scan lengths do, and not as when one file has lost a region or two."""
    counts = Counter(lengths)
    several = len(counts) > 2 or 5 * max(counts.values()) <= 4 * len(lengths)
    return several and max(lengths) - min(lengths) > 3


def _names_columns(frame: Frame) -> bool:
    """Whether the columns have names, other than those of time points, such as t1, t2."""
    return not all(map(_TIME_POINT.fullmatch, frame.columns or []))


def _doubt(frame: Frame) -> str | None:
    """Why a rectangle of numbers does not look like regions' signals, whichever way it is read."""
    if frame.rows and _names_columns(frame):
        return "both its rows and its columns have names"
    if any(map(_NOT_A_REGION.fullmatch, frame.columns or [])):
        return "its columns are not named for regions"
    tall = frame.values if len(frame.values) >= frame.values.shape[1] else frame.values.T
    size = tall.shape[1]
    if size <= 3:
        return f"it is only {size} numbers wide, as a list of edges or of coordinates is"
    for block in (tall[:size], tall[-size:]):
        if np.allclose(block, block.T, equal_nan=True) and np.ptp(np.nan_to_num(block)):
            return "it holds a symmetric matrix"
    for values in (tall, tall.T):
        values = values[:, np.isfinite(values).all(axis=0)]
        values = values[:, np.ptp(values, axis=0) > 0]
        whole = (values % 1 == 0).all(axis=0)
        rising = np.diff(values, axis=0).min(axis=0, initial=0) == 0
        if whole.any() and not whole.all():
            return "some of it is whole numbers, such as indices, beside decimals"
        if len(values) >= 10 and rising[:2].any() and not rising.all():
            return "its first numbers only ever rise, as an index does"
    return None


def require_signals(frames: Sequence[Frame]) -> None:
    """Not being square does not make an array a time series. Asks if most look like none."""
    if any(frame.time_axis for frame in frames):
        return
    sample = frames[:: 1 + len(frames) // _SAMPLE]
    doubts = {frame.file: doubt for frame in sample if (doubt := _doubt(frame))}
    if 2 * len(doubts) > len({frame.file for frame in sample}):
        file, doubt = next(iter(doubts.items()))
        cause = f"This is no square matrix, and seems to be no time series: {doubt}."
        fix = "If the files do hold nothing but regions' signals, set the kind to timeseries."
        raise InputError(Problem(cause, fix, file, option="kind", choices=("timeseries",)))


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
            any(frame.rows and not _names_columns(frame) for frame in frames),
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


def complete_points(series: Array) -> tuple[Array, Array]:
    """The time points that no region lacks, and which regions are there at all."""
    finite = np.isfinite(series)
    present = finite.mean(axis=0) > 0.5
    return series[finite[:, present].all(axis=1)], present


def connect(series: Array, kind: str) -> Array:
    """The (regions, regions) connectivity of (time, regions); NaN where a region has no signal.

    Time points that are missing in any other region are left out.
    """
    series, present = complete_points(series)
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
