"""Scans' matrices or time series, assembled into one row of edges a scan."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.features import Features, edge_features
from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading import limits
from elmscreen.reading.features.frames import Frame
from elmscreen.reading.features.ids import ScanNames, file_scans, named_scans, positional_scans
from elmscreen.reading.features.matrices import edge_moves, edges_of
from elmscreen.reading.features.measurements import Measurements
from elmscreen.reading.features.regions import Atlas, Layout, align
from elmscreen.reading.features.series import connect, require_signals, time_axis
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.sources import Source


@dataclass(frozen=True)
class Scan:
    source: Source
    frame: Frame
    edges: Array | None = None
    """Set for a matrix, whose frame then keeps only its shape, to halve the memory."""

    @classmethod
    def of(cls, source: Source, frame: Frame, options: CohortOptions) -> "Scan":
        rows, columns = frame.rows, frame.columns
        for names in (rows or [], columns or []):
            if twice := [name for name, n in Counter(map(str.casefold, names)).items() if n > 1]:
                cause = f"It names a region twice: {listing(twice)}."
                raise InputError(Problem(cause, "Give each region a name of its own."))
        if rows and columns and rows != columns and set(rows) <= set(columns):
            place = {name: index for index, name in enumerate(columns)}
            values = frame.values[:, [place[name] for name in rows]]
            frame = replace(frame, values=values, columns=rows)
        size, width = frame.values.shape
        if min(size, width) < 2:
            cause = "It holds a single row or column, not a matrix or a time series."
            raise InputError(Problem(cause, "Save the whole array, or go on without the file."))
        if size != width or frame.time_axis or options.kind == "timeseries":
            return cls(source, frame)
        limits.check_shape(1, size * (size - 1) // 2, frame.file)
        if (edges := edges_of(frame.values, options.triangle)) is None:
            return cls(source, frame)
        if not np.any(np.isfinite(edges) & (edges != 0)):
            which = frame.subject or ("" if frame.position is None else frame.position + 1)
            cause = f"The matrix {f'of subject {which} ' if which else ''}is empty: all NaN or 0."
            raise InputError(Problem(cause, "Process the subject again, or go on without."))
        shape_only = np.broadcast_to(np.nan, (size, size))
        return cls(source, replace(frame, values=shape_only), edges)

    @property
    def square(self) -> bool:
        return bool(self.frame.values.shape[0] == self.frame.values.shape[1])

    def layout(self, axis: str | None) -> Layout:
        frame = self.frame
        if axis is None:
            names = frame.rows or frame.columns
        else:
            names = frame.columns if axis == "rows" else frame.rows
        return tuple(names) if names else frame.values.shape[axis == "rows"]


def _names(scans: Sequence[Scan], options: CohortOptions) -> ScanNames:
    frames = [scan.frame for scan in scans]
    if all(frame.subject is None and frame.position is None for frame in frames):
        stems = [scan.frame.scan or scan.source.stem for scan in scans]
        return file_scans([scan.source for scan in scans], stems, options.namesakes)
    if all(frame.subject for frame in frames):
        return named_scans([str(frame.subject) for frame in frames])
    positions = [frame.position for frame in frames if frame.position is not None]
    if len(set(positions)) < len(frames):
        files = tuple(dict.fromkeys(frame.file for frame in frames))
        cause = "A stack without subject ids cannot be combined with other data files."
        raise InputError(Problem(cause, "Give one stack, or save ids in it.", listing(files, 3)))
    return positional_scans(positions, max(frames[0].stack_size, max(positions) + 1))


def _kind(scans: Sequence[Scan], log: ProblemLog) -> str:
    options = log.options
    square = sum(scan.square and not scan.frame.time_axis for scan in scans)
    symmetric = sum(scan.edges is not None for scan in scans)
    if options.kind in ("matrix", "timeseries"):
        return options.kind
    if options.time_axis and not symmetric:
        return "timeseries"
    # A scan can happen to be as long as the atlas, so squareness says less than symmetry.
    return "matrix" if 2 * symmetric > len(scans) or square >= 0.8 * len(scans) else "timeseries"


def _of_kind(scans: Sequence[Scan], kind: str, log: ProblemLog) -> list[Scan]:
    kept = []
    for scan in scans:
        file = scan.frame.file
        n_rows, n_columns = scan.frame.values.shape
        if kind == "matrix" and not scan.square:
            cause = f"It has {n_rows:,} rows and {n_columns:,} columns, but a matrix is square."
            log.skippable(Problem(cause, "Replace the file, or go on without it.", file))
        elif kind == "timeseries" and scan.edges is not None:
            cause = "It is a connectivity matrix, but the other files are time series."
            log.skippable(Problem(cause, "Replace the file, or go on without it.", file))
        else:
            kept.append(scan)
            if kind == "matrix" and scan.edges is None:
                cause = "The matrix is not symmetric: its two triangles differ."
                fix = "Choose the triangle to read or, for a time series, set the kind."
                log.ask("triangle", cause, fix, ("upper", "lower", "mean"), file)
    return kept


def read_connectivity(scans: Sequence[Scan], atlas: Atlas | None, log: ProblemLog) -> Measurements:
    kind = _kind(scans, log)
    scans = _of_kind(scans, kind, log)
    if not scans:
        raise InputError(Problem(f"No file holds a {kind}.", "Check the files and the kind."))
    X, features = np.empty((len(scans), 0)), Features()
    try:
        scans, X, features = _assemble(scans, kind, atlas, log)
    except limits.LimitError:
        raise
    except InputError as question:
        log.add(*question.problems)
    if not scans:
        raise InputError(Problem("No subject is left.", "Check the files."))
    tangent = log.options.connectivity == "tangent"
    return Measurements(
        kind=kind,
        scans=_names(scans, log.options),
        X=X,
        features=features,
        from_files=True,
        tangent=tangent,
    )


def _assemble(
    scans: Sequence[Scan], kind: str, atlas: Atlas | None, log: ProblemLog
) -> tuple[list[Scan], Array, Features]:
    options = log.options
    axis: str | None = None
    measure = options.connectivity or "pearson"
    if kind == "timeseries":
        axis, reason = (options.time_axis, "your choice")
        if axis is None:
            frames = [scan.frame for scan in scans]
            if options.kind is None:
                require_signals(frames)
            axis, reason = time_axis(frames, atlas)
        log.note(f"Time series, with time along the {axis} by {reason}; {measure} connectivity.")
    elif measure != "pearson":
        cause = f"{measure.capitalize()} connectivity needs time series, and these are matrices."
        raise InputError(Problem(cause, "Leave it unset.", option="connectivity"))
    layouts = [scan.layout(axis) for scan in scans]
    alignment = align(Counter(layouts), atlas, log)
    size = len(alignment.regions)
    limits.check_shape(len(scans), size * (size - 1) // 2)
    features = edge_features(alignment.regions)
    X = np.full((len(scans), len(features.names)), np.nan)
    moves = {}
    kept: list[Scan] = []
    for scan, layout in zip(scans, layouts, strict=True):
        with log.reading(scan.frame.file):
            if (places := alignment.places.get(layout)) is None:
                n = layout if isinstance(layout, int) else len(layout)
                cause = f"Its {counted(n, 'region')} do not match the cohort's {size:,}."
                raise InputError(
                    Problem(cause, "Use one atlas for all, or go on without the file.")
                )
            edges = scan.edges
            if axis is not None:
                # Unused regions go first, so that they cannot spoil a partial correlation.
                series = scan.frame.values if axis == "rows" else scan.frame.values.T
                matrix = connect(series[:, places >= 0], measure)
                edges, places = matrix[np.triu_indices(len(matrix), 1)], places[places >= 0]
                if np.isnan(edges).all():
                    cause = "Every region's signal is constant."
                    raise InputError(Problem(cause, "Process the subject again, or go on without."))
            if edges is not None:
                if layout not in moves:
                    moves[layout] = edge_moves(places, size)
                used, target = moves[layout]
                X[len(kept), target] = edges[used]
            kept.append(scan)
    return kept, X[: len(kept)], features
