"""The one reader behind the browser, the REST interface, the command and Python."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.data.atlases import ATLASES
from elmscreen.data.cohort import Cohort
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading import limits
from elmscreen.reading.assemble import assemble
from elmscreen.reading.checks import check
from elmscreen.reading.connectivity import Scan, read_connectivity
from elmscreen.reading.findings import Findings
from elmscreen.reading.freesurfer_stats import read_stats
from elmscreen.reading.grid import read_grid
from elmscreen.reading.ids import named_scans, positional_scans
from elmscreen.reading.inventory import Inventory, take_inventory
from elmscreen.reading.join import join
from elmscreen.reading.matrices import n_regions_of
from elmscreen.reading.measurements import Measurements
from elmscreen.reading.options import FILE_OPTIONS, CohortOptions, parse_options
from elmscreen.reading.phenotypes import TABLE_ORDER, in_order
from elmscreen.reading.regions import Atlas, builtin_atlas, read_atlas
from elmscreen.reading.roles import Roles
from elmscreen.reading.sheet import Sheet
from elmscreen.reading.sources import Source, Unpacker, sources_at
from elmscreen.reading.tables import plain_features, read_freesurfer_tables, read_table
from elmscreen.reading.vocabulary import find_name, plays

PathLike: TypeAlias = str | os.PathLike[str]


def read_cohort(paths: PathLike | Iterable[PathLike], /, *more: PathLike, **options: Any) -> Cohort:
    """Read files, folders or archives into a cohort.

    The keyword options are those of docs/inputs.md, such as ``labels="participants.tsv"``,
    ``label_column="DX"`` and ``atlas="aal90"``. The result has ``X`` (subjects, features), ``y``,
    ``subjects``, ``features`` and the warnings in ``problems``. Whatever would make the result
    wrong raises `InputError`, which lists every such problem.
    """
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    attached = []
    for option in FILE_OPTIONS:
        value = options.get(option)
        if not value or (option == "atlas" and builtin_atlas(str(value))):
            continue
        if (option, value) == ("subject_order", TABLE_ORDER):
            continue
        if not (path := Path(value)).is_file():
            known = f" The built-in atlases are {', '.join(ATLASES)}." * (option == "atlas")
            raise InputError(
                Problem("There is no such file.", f"Check the path.{known}", str(path))
            )
        attached.append(Source.of_path(path, path.name))
        options[option] = path.name
    tops = dict.fromkeys(Path(path) for path in [*listed, *more])
    found = chain.from_iterable(map(sources_at, tops))
    return read_sources(found, parse_options(options), attached)


def read_sources(
    sources: Iterable[Source],
    options: CohortOptions,
    attached: Sequence[Source] = (),
    report: Callable[[float, str], None] = lambda share, file: None,
) -> Cohort:
    """Options that name a file find it in ``attached`` or ``sources``, and never on disk."""
    findings = Findings(options)
    with ExitStack() as stack, one_blas_thread():
        return _conclude(findings, lambda: _read(sources, attached, findings, stack, report))


def join_cohorts(cohorts: Sequence[Cohort], **options: Any) -> Cohort:
    """The features of several cohorts of the same people, side by side.

    Of the cohort options, ``skip_unreadable`` (go on without people who are not in all) and
    ``positive`` apply.
    """
    findings = Findings(parse_options(options))

    def build() -> Cohort:
        joined = reduce(lambda a, b: join(a, b, findings), cohorts)
        if joined.continuous or (joined.positive and not findings.options.positive):
            return joined
        roles = Roles(None, {}, findings, joined.columns)
        return replace(joined, positive=roles.positive(joined.labels or []))

    return _conclude(findings, build)


def _conclude(findings: Findings, build: Callable[[], Cohort]) -> Cohort:
    try:
        cohort = build()
        if not cohort.subjects:
            raise InputError(Problem("No subject is left.", "Check the groups and exclusions."))
        if cohort.features:
            cohort = check(cohort, findings)
    except InputError as error:
        findings.add(*error.problems)
    if findings.blocked:
        raise InputError(*findings.problems())
    return replace(cohort, problems=findings.problems())


def _named_file(
    option: str, attached: Sequence[Source], files: list[Source], findings: Findings
) -> Source:
    """The file that an option names. It, and any copy of it, is taken out of ``files``."""
    wanted = getattr(findings.options, option)
    every = [*attached, *files]
    found = [s for s in every if s.name == wanted] or [s for s in every if s.base == wanted]
    if not found:
        cause = f"{wanted} is not among the cohort's files."
        known = f", or choose from {', '.join(ATLASES)}" * (option == "atlas")
        raise InputError(Problem(cause, f"Add the file{known}.", option=option))
    source = found[0]
    files[:] = [s for s in files if not (s.size == source.size and s.read() == source.read())]
    return source


def _read(
    sources: Iterable[Source],
    attached: Sequence[Source],
    findings: Findings,
    stack: ExitStack,
    report: Callable[[float, str], None],
) -> Cohort:
    options = findings.options
    files = Unpacker(findings, stack).unpack(sources)
    every = list(files)
    labels, atlas, order = None, builtin_atlas(options.atlas or ""), None
    if options.labels:
        source = _named_file("labels", attached, files, findings)
        with findings.reading(source.name, needed=True):
            labels = Sheet.of(read_grid(source.name, source.read(), findings)).without_notes()
        if not files:  # The table was given as both the data and the labels.
            files, labels = every, None
    nodes = [source for source in files if source.suffix == ".node"]
    if atlas is None and (options.atlas or len(nodes) == 1):
        source = _named_file("atlas", attached, files, findings) if options.atlas else nodes[0]
        with findings.reading(source.name, needed=True):
            atlas = read_atlas(source, findings)
            findings.note(f"Region names come from {source.name}.")
    if options.subject_order not in (None, TABLE_ORDER):
        order = _named_file("subject_order", attached, files, findings)

    inventory = take_inventory(files, findings, report)
    required = labels is not None
    if not options.labels:
        labels = _label_table(inventory, findings)
    cohorts = []
    for data in _measurements(inventory, atlas, findings):
        if order is not None and data.scans.positions is not None:
            data = replace(data, scans=in_order(data.scans, _id_list(order, findings), order.name))
        cohorts.append(assemble(data, labels, findings, required=required))
    if not findings.blocked:  # Else the name may be in a file that could not be read.
        findings.ask_about_unknown_names()
    if len(cohorts) > 1 and findings.blocked:
        raise InputError
    return reduce(lambda a, b: join(a, b, findings), cohorts)


def _id_list(source: Source, findings: Findings) -> list[str]:
    grid = read_grid(source.name, source.read(), findings)
    rows = [grid.texts(row) for row in range(len(grid.rows))]
    named = [index for index, name in enumerate(rows[0]) if plays(name, "id")]
    if named:
        return Sheet.of(grid).column(named[0])
    return rows[0] if len(rows) == 1 else [row[0] for row in rows]


def _label_table(inventory: Inventory, findings: Findings) -> Sheet | None:
    """Where none was named: the table beside the data that holds the diagnoses."""
    tables, wanted = inventory.tables, findings.options.label_column
    if len(tables) < (1 if inventory.scans or inventory.stats or inventory.freesurfer else 2):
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
    findings.note(f"{chosen.name} is taken as the label table.")
    return chosen.without_notes()


def _measurements(
    inventory: Inventory, atlas: Atlas | None, findings: Findings
) -> list[Measurements]:
    options, found = findings.options, []
    scans, tables = inventory.scans, inventory.tables
    has_freesurfer = bool(inventory.stats or inventory.freesurfer)
    if len(scans) == 1 and _is_flat(scans[0], options):
        found.append(_flat_array(scans[0], atlas, findings))
    elif scans and not (options.kind == "freesurfer" and has_freesurfer):
        found.append(read_connectivity(scans, atlas, findings))
    if inventory.stats:
        found.append(read_stats(inventory.stats, findings))
        tables += inventory.freesurfer
    elif inventory.freesurfer:
        found.append(read_freesurfer_tables(inventory.freesurfer, findings))
    errors = [problem for problem in findings.problems() if problem.severity == "error"]
    asked = any(problem.option not in (None, "skip_unreadable") for problem in errors)
    if not found and asked:
        raise InputError  # The data may be in the files that were asked about.
    if not found and tables:
        names = [sheet.name for sheet in tables]
        if len(tables) > 1 and options.variant not in names:
            cause = f"Several tables could hold the features: {listing(names)}."
            raise InputError(
                Problem(cause, "Choose one.", option="variant", choices=tuple(names[:100]))
            )
        findings.offer("variant", names)
        sheet = tables.pop(names.index(options.variant) if options.variant in names else 0)
        try:
            found.append(read_table(sheet, atlas, findings))
        except InputError as error:
            raise InputError(
                *(replace(p, file=p.file or sheet.name) for p in error.problems)
            ) from None
    if unused := [sheet.name for sheet in tables]:
        findings.warn(f"These tables were not used: {listing(unused)}.", items=unused)
    if not found:
        cause = "There is no matrix, time series, FreeSurfer output or feature table to read."
        raise InputError(Problem(cause, "docs/inputs.md lists the formats."))
    return found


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


def _flat_array(scan: Scan, atlas: Atlas | None, findings: Findings) -> Measurements:
    frame, (n_subjects, n_features) = scan.frame, scan.frame.values.shape
    limits.check_shape(n_subjects, n_features, frame.file)
    names = frame.columns or [f"feature_{n + 1}" for n in range(n_features)]
    kind, X, features, _ = plain_features(frame.values.copy(), names, atlas, findings)
    scans = (
        named_scans(frame.rows) if frame.rows else positional_scans(range(n_subjects), n_subjects)
    )
    return Measurements(kind=kind, scans=scans, X=X, features=features)
