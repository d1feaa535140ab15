"""The steps of one reading, from the files to a cohort that has not yet been checked."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import reduce

from elmscreen.data.atlases import ATLASES
from elmscreen.data.cohort import Cohort
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading import limits
from elmscreen.reading.assemble import assemble
from elmscreen.reading.corrections import apply_corrections
from elmscreen.reading.features.columns import plain_features, read_table
from elmscreen.reading.features.connectivity import Scan, read_connectivity
from elmscreen.reading.features.ids import named_scans, positional_scans
from elmscreen.reading.features.matrices import n_regions_of
from elmscreen.reading.features.measurements import Measurements
from elmscreen.reading.features.regions import Atlas, builtin_atlas, read_atlas
from elmscreen.reading.formats import all_formats
from elmscreen.reading.formats.interface import Inventory
from elmscreen.reading.inventory import take_inventory
from elmscreen.reading.join import join
from elmscreen.reading.labels.phenotypes import TABLE_ORDER, in_order
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.sources import Source, Unpacker
from elmscreen.reading.text.grid import read_grid
from elmscreen.reading.text.sheet import Sheet
from elmscreen.reading.vocabulary import find_name, plays


def _named_file(
    option: str, attached: Sequence[Source], files: list[Source], log: ProblemLog
) -> Source:
    """The file that an option names. It, and any copy of it, is taken out of ``files``."""
    wanted = getattr(log.options, option)
    every = [*attached, *files]
    fitting = [s for s in every if s.name == wanted] or [s for s in every if s.base == wanted]
    if not fitting:
        cause = f"{wanted} is not among the cohort's files."
        known = f", or choose from {', '.join(ATLASES)}" * (option == "atlas")
        raise InputError(Problem(cause, f"Add the file{known}.", option=option))
    source = fitting[0]
    files[:] = [s for s in files if not (s.size == source.size and s.read() == source.read())]
    return source


def gather(
    sources: Iterable[Source],
    attached: Sequence[Source],
    log: ProblemLog,
    stack: ExitStack,
    report: Callable[[float, str], None],
) -> Cohort:
    options = log.options
    files = Unpacker(log, stack).unpack(sources)
    files, attached = apply_corrections(files, attached, log)
    every = list(files)
    atlas = builtin_atlas(options.atlas or "")
    labels = order = None
    if options.labels:
        source = _named_file("labels", attached, files, log)
        with log.reading(source.name, needed=True):
            labels = Sheet.of(read_grid(source.name, source.read(), log)).without_notes()
        if not files:  # The table was given as both the data and the labels.
            files, labels = every, None
    nodes = [source for source in files if source.suffix == ".node"]
    if atlas is None and (options.atlas or len(nodes) == 1):
        source = _named_file("atlas", attached, files, log) if options.atlas else nodes[0]
        with log.reading(source.name, needed=True):
            atlas = read_atlas(source, log)
            log.note(f"Region names come from {source.name}.")
    if options.subject_order not in (None, TABLE_ORDER):
        order = _named_file("subject_order", attached, files, log)

    inventory = take_inventory(files, log, report)
    required = labels is not None
    measured = [format.measure(inventory, atlas, log) for format in all_formats()]
    parts = [data for data in measured if data is not None]
    if not options.labels:
        labels = _label_table(inventory, log, has_data=bool(parts or inventory.scans))
    if inventory.scans and not (options.kind == "freesurfer" and parts):
        parts.insert(0, _scan_features(inventory.scans, atlas, log))
    parts = parts or [_feature_table(inventory.sheets, atlas, log)]
    if unused := [sheet.name for sheet in inventory.sheets]:
        log.warn(f"These tables were not used: {listing(unused)}.", items=unused)
    cohorts = []
    for data in parts:
        if order is not None and data.scans.positions is not None:
            data = replace(data, scans=in_order(data.scans, _id_list(order, log), order.name))
        cohorts.append(assemble(data, labels, log, required=required))
    if not log.blocked:  # Else the name may be in a file that could not be read.
        log.ask_about_unknown_names()
    if len(cohorts) > 1 and log.blocked:
        raise InputError
    return reduce(lambda a, b: join(a, b, log), cohorts)


def _id_list(source: Source, log: ProblemLog) -> list[str]:
    grid = read_grid(source.name, source.read(), log)
    rows = [grid.texts(row) for row in range(len(grid.rows))]
    named = [index for index, name in enumerate(rows[0]) if plays(name, "id")]
    if named:
        return Sheet.of(grid).column(named[0])
    return rows[0] if len(rows) == 1 else [row[0] for row in rows]


def _label_table(inventory: Inventory, log: ProblemLog, *, has_data: bool) -> Sheet | None:
    """Where none was named: the table beside the data that holds the diagnoses."""
    tables, wanted = inventory.sheets, log.options.label_column
    if len(tables) < (1 if has_data else 2):
        return None
    fitting = [
        sheet
        for sheet in tables
        if (
            find_name(wanted, sheet.header)
            if wanted
            else any(plays(n, "label") for n in sheet.header)
        )
    ] or [
        sheet for sheet in tables if "participants" in sheet.name or "pheno" in sheet.name.lower()
    ]
    if len(fitting) != 1 and len(tables) > 1:
        names = tuple(sheet.name for sheet in tables)
        cause = f"Any of these tables could hold the labels: {listing(names)}."
        raise InputError(
            Problem(cause, "Name the label table.", option="labels", choices=names[:100])
        )
    chosen = (fitting or tables)[0]
    tables.remove(chosen)
    log.note(f"{chosen.name} is taken as the label table.")
    return chosen.without_notes()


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
