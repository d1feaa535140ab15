"""Scans' matrices or time series, assembled into one row of edges a scan."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.features import Features, edge_features
from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading import limits
from elmscreen.reading.features.atlases import Atlas
from elmscreen.reading.features.file_names import folder_column
from elmscreen.reading.features.frames import MOTION
from elmscreen.reading.features.ids import (
    ScanNames,
    file_scans,
    named_scans,
    positional_scans,
)
from elmscreen.reading.features.matrices import edge_moves
from elmscreen.reading.features.measurements import Measurements
from elmscreen.reading.features.regions import align
from elmscreen.reading.features.scans import Scan
from elmscreen.reading.features.series import complete_points, connect, require_signals, time_axis
from elmscreen.reading.features.sparse import over_all_nodes
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.options import CohortOptions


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
    try:
        data = _assemble(scans, kind, atlas, log)
    except limits.LimitError:
        raise
    except InputError as question:
        log.add(*question.problems)
        data = _measured(scans, kind, np.empty((len(scans), 0)), Features(), log)
    if not data.scans.names:
        raise InputError(Problem("No subject is left.", "Check the files."))
    return data


def _measured(
    scans: Sequence[Scan], kind: str, X: Array, features: Features, log: ProblemLog
) -> Measurements:
    names = _names(scans, log.options) if scans else named_scans([])
    titles = dict.fromkeys(title for scan in scans for title in scan.frame.facts)
    if MOTION in titles:
        log.note(f"The pipeline's mean framewise displacement is offered as the column {MOTION}.")
    facts = {title: [scan.frame.facts.get(title, "") for scan in scans] for title in titles}
    return Measurements(
        kind=kind,
        scans=names,
        X=X,
        features=features,
        extras=facts | folder_column([scan.source.folders for scan in scans], names.people),
        from_files=True,
        tangent=log.options.connectivity == "tangent",
        fisher_z=all(scan.frame.fisher_z for scan in scans),
    )


def _assemble(
    scans: Sequence[Scan], kind: str, atlas: Atlas | None, log: ProblemLog
) -> Measurements:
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
    sparse = all(scan.frame.sparse for scan in scans)
    scans = over_all_nodes(scans, atlas) if sparse else scans
    layouts = [scan.layout(axis) for scan in scans]
    alignment = align(Counter(layouts), atlas, log, [scans[0].source.name, scans[-1].source.name])
    size = len(alignment.regions)
    limits.check_shape(len(scans), size * (size - 1) // 2)
    features = edge_features(alignment.regions)
    X = np.full((len(scans), len(features.names)), 0.0 if sparse else np.nan)
    moves = {}
    kept: list[Scan] = []
    lengths = []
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
                matrix = connect(series := series[:, places >= 0], measure)
                edges, places = matrix[np.triu_indices(len(matrix), 1)], places[places >= 0]
                if np.isnan(edges).all():
                    cause = "Every region's signal is constant."
                    raise InputError(Problem(cause, "Process the subject again, or go on without."))
                lengths.append(len(complete_points(series)[0]))
            if edges is not None:
                if layout not in moves:
                    moves[layout] = edge_moves(places, size)
                used, target = moves[layout]
                X[len(kept), target] = edges[used]
            kept.append(scan)
    data = _measured(kept, kind, X[: len(kept)], features, log)
    return replace(data, recognised_atlas=alignment.recognised, n_time_points=lengths or None)
