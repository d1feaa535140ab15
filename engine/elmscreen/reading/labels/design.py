"""The label table, which may be a design matrix: a column of 0 and 1 for each group."""

from dataclasses import replace

import numpy as np

from elmscreen.arrays import Array
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading.features.variables import SUFFIXES, read_variables
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.sources import Source
from elmscreen.reading.text.grid import Grid, read_grid
from elmscreen.reading.text.numbers import CELL_BREAK, NumberFormat
from elmscreen.reading.text.sheet import Sheet
from elmscreen.reading.vocabulary import names_group, plays

_MOST_COLUMNS = 50


def _numbered(name: str, values: Array) -> Sheet:
    rows = [CELL_BREAK.join(f"{value:.12g}" for value in row) for row in values.tolist()]
    grid = Grid(name, rows, list(range(1, len(rows) + 1)), NumberFormat())
    return Sheet([f"column {n + 1}" for n in range(values.shape[1])], grid)


def _indicators(sheet: Sheet) -> list[int]:
    """The first neighbouring columns of which exactly one is 1 in each row."""
    columns = [sheet.tidy(index) for index in range(min(len(sheet.header), _MOST_COLUMNS))]
    for start in range(len(columns)):
        total = np.zeros(len(sheet), int)
        for end, cells in enumerate(columns[start:], start):
            if set(cells) != {"0", "1"}:
                break
            total += np.array(cells) == "1"
            if (total == 1).all():
                return list(range(start, end + 1))
    return []


def with_groups(sheet: Sheet, log: ProblemLog) -> Sheet:
    """A design matrix gains a column ``group``. Any other table stays as it is."""
    if any(plays(name, "label") for name in sheet.header) or not (places := _indicators(sheet)):
        return sheet
    names = [sheet.header[place].replace("column", "group") for place in places]
    # Beside ids, such columns could as well code the sex or the site.
    if any(plays(name, "id") for name in sheet.header) and not any(map(names_group, names)):
        return sheet
    members = np.array([sheet.tidy(place) for place in places]) == "1"
    columns = [
        *map(sheet.column, range(len(sheet.header))),
        np.array(names)[members.argmax(axis=0)],
    ]
    rows = [CELL_BREAK.join(cells) for cells in zip(*columns, strict=True)]
    log.note(f"{sheet.name} is a design matrix, with the groups {listing(names)}.")
    return Sheet([*sheet.header, "group"], replace(sheet.body, rows=rows))


def read_label_table(source: Source, log: ProblemLog) -> Sheet:
    data = source.read()
    if data.lstrip().startswith(b"/") and b"/Matrix" in data:  # FSL's design.mat is text.
        data = data.partition(b"/Matrix")[2]
    elif source.suffix in SUFFIXES:
        arrays = [v for v in read_variables(source.name, data).values() if not isinstance(v, list)]
        if len(arrays) != 1 or arrays[0].squeeze().ndim not in (1, 2):
            cause = "It does not hold exactly one design matrix or column of labels."
            raise InputError(Problem(cause, "Save that alone, or give a table."))
        values = arrays[0].squeeze().astype(float)
        return _numbered(source.name, values.reshape(len(values), -1))
    grid = read_grid(source.name, data, log)
    first = grid.texts(0)
    if len(first) > 1 and not grid.format.numbers(first)[1] and all(first):
        headless = Sheet([f"column {n + 1}" for n in range(len(first))], grid)
        if _indicators(headless):
            return headless
    return Sheet.of(grid).without_notes()
