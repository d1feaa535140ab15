"""Any table with a row for each subject: it holds features, labels or both."""

from elmscreen.reading.features import morphometry
from elmscreen.reading.formats.interface import File, Format, Order
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.text import statistics_files
from elmscreen.reading.text.grid import Grid
from elmscreen.reading.text.sheet import Sheet, header_row
from elmscreen.reading.vocabulary import find_name, plays


def _is_table(grid: Grid, options: CohortOptions, *, few: bool) -> bool:
    """Whether the rows are subjects. ``few``: too few files for each to be one subject."""
    top = header_row(grid)
    header = grid.texts(top)
    if top + 1 == len(grid.rows):
        return False
    first = list(map(grid.first, range(top + 1, len(grid.rows))))
    if len(first) > 1 and set(first) <= set(header):
        return False  # A matrix, with the same names both ways.
    given = filter(None, (options.id_column, options.label_column))
    if (
        morphometry.is_corner(header[0])
        or any(plays(name, "id", "label") for name in header[:50] + header[-50:] if name != "name")
        or any(find_name(name, header) for name in given)
    ):
        return True
    if grid.name.lower().endswith(statistics_files.SUFFIXES):
        return True
    if not few or options.kind in ("matrix", "timeseries") or grid.is_comment(top):
        return False
    has_text = bool(grid.format.numbers(grid.texts(top + 1))[1])
    return has_text or options.kind in ("table", "freesurfer")


class SubjectTables(Format):
    order = Order.TABLE

    def parse(self, file: File) -> Sheet | None:
        if file.plain is None and _is_table(file.grid, file.log.options, few=file.among_few):
            return Sheet.of(file.grid)
        return None


FORMAT = SubjectTables()
