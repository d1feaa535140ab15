"""The steps of one reading, from the files to a cohort that has not yet been checked."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import reduce

from elmscreen.data.cohort import Cohort
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading import limits, side_files
from elmscreen.reading.assemble import assemble
from elmscreen.reading.corrections import apply_corrections
from elmscreen.reading.features.atlases import Atlas
from elmscreen.reading.features.columns import plain_features, read_table
from elmscreen.reading.features.connectivity import read_connectivity
from elmscreen.reading.features.ids import named_scans, positional_scans
from elmscreen.reading.features.matrices import n_regions_of
from elmscreen.reading.features.measurements import Measurements
from elmscreen.reading.features.scales import to_fisher_z
from elmscreen.reading.features.scans import Scan
from elmscreen.reading.formats import all_formats, junk
from elmscreen.reading.inventory import take_inventory
from elmscreen.reading.join import join
from elmscreen.reading.labels.design import read_label_table, with_groups
from elmscreen.reading.labels.phenotypes import TABLE_ORDER, has_ids, in_order, with_ids
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.sources import Source, Unpacker
from elmscreen.reading.text.sheet import Sheet


@dataclass(frozen=True)
class Gathered:
    """All that the files hold. From here on, options only choose among subjects and columns."""

    parts: list[Measurements]
    labels: Sheet | None
    required: bool
    """Whether the user named the label table."""


def gather(
    sources: Iterable[Source],
    attached: Sequence[Source],
    log: ProblemLog,
    stack: ExitStack,
    on_progress: Callable[[float, str], None],
) -> Gathered:
    unpacker = Unpacker(junk(), log, stack)
    files, attached = apply_corrections(unpacker.unpack(sources), unpacker.unpack(attached), log)
    every = list(files)
    labels = order = None
    if log.options.labels:
        source = side_files.named_file("labels", attached, files, log)
        with log.reading(source.name, needed=True):
            labels = read_label_table(source, log)
        if not files:  # The table was given as both the data and the labels.
            files, labels = every, None
    atlas = side_files.chosen_atlas(attached, files, log)
    options = log.options
    if options.subject_order not in (None, TABLE_ORDER):
        order = side_files.named_file("subject_order", attached, files, log)

    inventory = take_inventory(files, log, on_progress)
    required = labels is not None
    measured = [format.measure(inventory, atlas, log) for format in all_formats()]
    parts = [data for data in measured if data is not None]
    if not options.labels:
        labels = side_files.nearby_label_table(
            inventory, log, has_data=bool(parts or inventory.scans)
        )
    if inventory.scans and not (options.kind == "freesurfer" and parts):
        parts.insert(0, _scan_features(inventory.scans, atlas, log))
    parts = parts or [_feature_table(inventory.sheets, atlas, log)]
    if unused := [sheet.name for sheet in inventory.sheets]:
        log.warn(f"These tables were not used: {listing(unused)}.", items=unused)
    if atlas is None and not any(r.lobe for data in parts for r in data.features.regions):
        side_files.offer_atlas_files(files, log)
    if options.fisher_z:
        parts[0] = to_fisher_z(parts[0], log)  # Connectivity, if there is any, comes first.
    labels = labels and with_groups(labels, log)
    ids = order and side_files.id_list(order, log)
    for place, data in enumerate(parts):
        if order and ids and data.scans.positions is not None:
            parts[place] = data = replace(data, scans=in_order(data.scans, ids, order.name))
        if ids and labels and not has_ids(labels, data.scans):
            labels = with_ids(labels, ids)
    return Gathered(parts, labels, required)


def cohort_of(files: Gathered, log: ProblemLog) -> Cohort:
    cohorts = [assemble(data, files.labels, log, required=files.required) for data in files.parts]
    if not log.blocked:  # Else the name may be in a file that could not be read.
        log.ask_about_unknown_names()
    if len(cohorts) > 1 and log.blocked:
        raise InputError
    return reduce(lambda a, b: join(a, b, log), cohorts)


def _scan_features(scans: Sequence[Scan], atlas: Atlas | None, log: ProblemLog) -> Measurements:
    if len(scans) == 1 and _is_flat(scans[0], log.options):
        return _flat_array(scans[0], atlas, log)
    return read_connectivity(scans, atlas, log)


def _feature_table(tables: list[Sheet], atlas: Atlas | None, log: ProblemLog) -> Measurements:
    """Where nothing else holds features. The table leaves ``tables``."""
    errors = [problem for problem in log.problems() if problem.severity == "error"]
    if any(problem.option not in (None, "skip_unreadable") for problem in errors):
        raise InputError  # The data may be in the files that were asked about.
    if not tables:
        cause = "There is no matrix, time series, FreeSurfer output or feature table to read."
        raise InputError(Problem(cause, "docs/inputs.md lists the formats."))
    names, variant = [sheet.name for sheet in tables], log.options.variant
    if len(tables) > 1 and variant not in names:
        cause = f"Several tables could hold the features: {listing(names)}."
        raise InputError(
            Problem(cause, "Choose one.", option="variant", choices=tuple(names[:100]))
        )
    log.offer("variant", names)
    sheet = tables.pop(names.index(variant) if variant in names else 0)
    try:
        return read_table(sheet, atlas, log)
    except InputError as error:
        raise InputError(*(replace(p, file=p.file or sheet.name) for p in error.problems)) from None


def _is_flat(scan: Scan, options: CohortOptions) -> bool:
    """Whether a lone array is subjects x features, rather than one subject's time series."""
    frame = scan.frame
    if (
        scan.edges is not None
        or frame.time_axis
        or options.time_axis
        or options.kind == "timeseries"
    ):
        return False
    if options.kind == "table" or options.edge_order:
        return True
    return (
        not scan.square
        and frame.values.shape[1] > 500
        and bool(n_regions_of(frame.values.shape[1]))
    )


def _flat_array(scan: Scan, atlas: Atlas | None, log: ProblemLog) -> Measurements:
    frame = scan.frame
    n_subjects, n_features = frame.values.shape
    limits.check_shape(n_subjects, n_features, frame.file)
    names = frame.columns or [f"feature_{n + 1}" for n in range(n_features)]
    scans = (
        named_scans(frame.rows) if frame.rows else positional_scans(range(n_subjects), n_subjects)
    )
    return plain_features(frame.values.copy(), names, scans, atlas, log)[0]
