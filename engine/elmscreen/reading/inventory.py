"""Opening each file and deciding what it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from natsort import natsorted

from elmscreen.problems import InputError, Problem
from elmscreen.reading import freesurfer, limits, pipelines, variables
from elmscreen.reading.connectivity import Scan
from elmscreen.reading.findings import Findings
from elmscreen.reading.frames import (
    EVERY_VARIABLE,
    Frame,
    cifti_frame,
    numeric_frame,
    text_frame,
    variable_frames,
)
from elmscreen.reading.freesurfer_stats import subject_folder
from elmscreen.reading.grid import Grid, read_grid
from elmscreen.reading.numbers import CELL_BREAK
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.plain import Content, read_ahead
from elmscreen.reading.sheet import Sheet, header_row
from elmscreen.reading.sources import Source
from elmscreen.reading.tables import as_freesurfer
from elmscreen.reading.vocabulary import find_name, plays

_PICKLES = (".pkl", ".pickle", ".joblib", ".pt")


@dataclass
class Inventory:
    scans: list[Scan] = field(default_factory=list)
    stats: list[Source] = field(default_factory=list)
    freesurfer: list[Sheet] = field(default_factory=list)
    tables: list[Sheet] = field(default_factory=list)


def _is_table(grid: Grid, options: CohortOptions, *, few: bool) -> bool:
    """Whether the rows are subjects. ``few``: too few files for each to be one subject."""
    top = header_row(grid)
    header = grid.texts(top)
    if header[:2] == ["File", "Sub-brick"] or top + 1 == len(grid.rows):
        return False
    first = [
        grid.rows[row].partition(CELL_BREAK)[0].strip() for row in range(top + 1, len(grid.rows))
    ]
    if len(first) > 1 and set(first) <= set(header):
        return False  # A matrix, with the same names both ways.
    given = filter(None, (options.id_column, options.label_column))
    if (
        freesurfer.is_corner(header[0])
        or any(plays(name, "id", "label") for name in header[:50] + header[-50:] if name != "name")
        or any(find_name(name, header) for name in given)
    ):
        return True
    if not few or options.kind in ("matrix", "timeseries") or grid.is_comment(top):
        return False
    has_text = bool(grid.format.numbers(grid.texts(top + 1))[1])
    return has_text or options.kind in ("table", "freesurfer")


def _read(
    source: Source, content: Content, findings: Findings, *, few: bool
) -> Sheet | list[Frame]:
    options = findings.options
    if source.base.lower().endswith(_PICKLES):
        cause = "Pickles are never loaded, because they can run code."
        raise InputError(Problem(cause, "Save the arrays as .npy, .mat or text."))
    data, plain = content
    if source.suffix in variables.SUFFIXES:
        arrays = variables.read_variables(source.name, data)
        findings.offer("variable", [*arrays, EVERY_VARIABLE])
        return variable_frames(source.name, arrays, options)
    if source.suffix.endswith(".nii"):
        return [cifti_frame(source.name, data)]
    if plain is not None:
        return [numeric_frame(source.name, plain)]
    grid = read_grid(source.name, data, findings)
    return Sheet.of(grid) if _is_table(grid, options, few=few) else [text_frame(grid)]


def take_inventory(
    sources: Sequence[Source], findings: Findings, report: Callable[[float, str], None]
) -> Inventory:
    options, found = findings.options, Inventory()
    found.stats = [source for source in sources if source.suffix == ".stats"]
    subjects = {subject_folder(s) for s in found.stats if s.folders[-1:] == ["stats"]}
    # A subject's FreeSurfer folder holds hundreds of files, of which only the stats matter.
    sources = [
        source
        for source in sources
        if source.suffix not in (".stats", ".node")
        and not any(
            tuple(source.folders[:n]) in subjects for n in range(1, len(source.folders) + 1)
        )
    ]
    keys = pipelines.order_keys(sources, findings)
    chosen, undecided = pipelines.choose_files(sources, findings)
    chosen = natsorted(chosen, key=lambda s: (s.stem, s.name))
    n_values, few = 0, len(chosen) <= 2 or bool(found.stats)
    usual_numbers = not options.missing_values and options.decimal != "comma"
    for index, (source, opened) in enumerate(read_ahead(chosen, parse=usual_numbers)):
        report(index / len(chosen), source.name)
        frames: list[Frame] = []
        with findings.reading(source.name):
            content = _read(source, opened.result(), findings, few=few)
            if not isinstance(content, Sheet):
                frames = content
            elif sheet := as_freesurfer(content, options):
                found.freesurfer.append(sheet)
            else:
                found.tables.append(content)
        for frame in frames:
            if names := keys.get((*source.folders, pipelines.scan_stem(source))):
                frame = replace(
                    frame, columns=names if len(names) == frame.values.shape[1] else None
                )
            if pipelines.is_time_series(source):
                frame = replace(frame, time_axis="rows")
            if (position := pipelines.conn_position(source)) is not None:
                frame = replace(frame, position=position)
            n_values += frame.values.size
            limits.check(n_values, 4 * limits.MOST_VALUES, "the number of values in all files")
            with findings.reading(source.name):
                found.scans.append(Scan.of(source, frame, options))
    # Tables may share a name, so this is asked only once it is known which files are scans.
    pipelines.ask_about_namesakes({undecided.get(scan.source) for scan in found.scans})
    return found
