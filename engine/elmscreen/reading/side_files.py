"""The files that go with the data: the label table, the atlas and the list of ids."""

import re
from collections.abc import Sequence

from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading.features.atlas_files import NAME_LISTS, read_atlas
from elmscreen.reading.features.atlases import Atlas, builtin_atlas
from elmscreen.reading.formats.interface import Inventory
from elmscreen.reading.formats.label_files import describes_regions
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.sources import Source
from elmscreen.reading.text.grid import read_grid
from elmscreen.reading.text.sheet import Sheet
from elmscreen.reading.vocabulary import find_name, plays

_ATLAS_IMAGE = re.compile(
    r"(?!sub-).*(atlas|parcel|roi|label|dseg|aal|schaefer).*(?<!\.dlabel)\.nii(\.gz)?",
    re.IGNORECASE,
)


def named_file(
    option: str, attached: Sequence[Source], files: list[Source], log: ProblemLog
) -> Source:
    """The file that an option names. It, and any copy of it, is taken out of ``files``."""
    wanted = getattr(log.options, option)
    unpacked = wanted.removesuffix(".gz")
    every = [*attached, *files]
    fitting = [s for s in every if s.name == unpacked] or [s for s in every if s.base == unpacked]
    if not fitting:
        cause = f"{wanted} is not among the cohort's files."
        known = ", or choose a built-in atlas" * (option == "atlas")
        raise InputError(Problem(cause, f"Add the file{known}.", option=option))
    source = fitting[0]
    files[:] = [s for s in files if not (s.size == source.size and s.read() == source.read())]
    return source


def chosen_atlas(attached: Sequence[Source], files: list[Source], log: ProblemLog) -> Atlas | None:
    """The one that the option names, or a lone .node file. Its files leave ``files``."""
    if atlas := builtin_atlas(log.options.atlas or ""):
        log.options = log.options.model_copy(update={"atlas": atlas.key})
        return atlas
    nodes = [source for source in files if source.suffix == ".node"]
    if not log.options.atlas and len(nodes) != 1:
        return None
    source = named_file("atlas", attached, files, log) if log.options.atlas else nodes[0]
    beside = (s for s in (*attached, *files) if s.stem == source.stem and s.suffix in NAME_LISTS)
    name_list = next(beside, None) if source.suffix == ".nii" else None
    files[:] = [s for s in files if s is not source and s is not name_list]
    with log.reading(source.name, needed=True):
        atlas = read_atlas(source, name_list, log)
        log.note(f"The regions come from {source.name}.")
    return atlas


def offer_atlas_files(files: Sequence[Source], log: ProblemLog) -> None:
    images = [name for name in log.passed_over if _ATLAS_IMAGE.fullmatch(name.rpartition("/")[2])]
    if names := [source.name for source in files if describes_regions(source)] + images:
        cause = f"These files may describe the regions: {listing(names, 3)}."
        fix = "Name one as the atlas to use it."
        log.add(Problem(cause, fix, severity="note", option="atlas", choices=tuple(names[:100])))


def id_list(source: Source, log: ProblemLog) -> list[str]:
    grid = read_grid(source.name, source.read(), log)
    rows = [grid.texts(row) for row in range(len(grid.rows))]
    named = [index for index, name in enumerate(rows[0]) if plays(name, "id")]
    if named:
        return Sheet.of(grid).column(named[0])
    return rows[0] if len(rows) == 1 else [row[0] for row in rows]


def nearby_label_table(inventory: Inventory, log: ProblemLog, *, has_data: bool) -> Sheet | None:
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
