"""One scan's two-dimensional array, from text, a binary file or a slice of a stack."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.atlases import atlas_codes
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading import limits
from elmscreen.reading.grid import Grid
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.sheet import header_row, not_a_number
from elmscreen.reading.variables import Value
from elmscreen.reading.vocabulary import find_name, folded, plays

EVERY_VARIABLE = "*"
_MARGINS = ("time", "t", "tr", "timepoint", "volume", "index", "node", "roi", "region", "unnamed0")
_KNOWN_VARIABLES = ("ROISignals", "ROICorrelation", "ROICorrelation_FisherZ")
_REGION_NAMES = re.compile(
    r"(roi|region|node|parcel)?_?(names?|labels?)|rois|regions|nodes|parcels"
)


@dataclass(frozen=True)
class Frame:
    file: str
    values: Array
    columns: list[str] | None = None
    rows: list[str] | None = None
    time_axis: str | None = None
    """Where the format itself says that this is a time series."""
    subject: str | None = None
    """The id, where the file holds it."""
    position: int | None = None
    """The place, from 0, in a stack or project that holds no ids."""
    stack_size: int = 0


def _is_count(values: Array) -> bool:
    """0, 1, 2 ... or 1, 2, 3 ..., as a data frame numbers its rows and columns."""
    return values.size > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def numeric_frame(file: str, values: Array) -> Frame:
    """An array of numbers only, less a first row or column that merely numbers the others."""
    n_rows, n_columns = values.shape
    if values[0, 0] == 2001 and {*(codes := [f"{c:g}" for c in values[0]])} <= {
        *atlas_codes("aal116")
    }:
        return Frame(file, values[1:], codes)
    if n_rows != n_columns and n_rows > 2:
        if _is_count(values[0]):
            return Frame(file, values[1:])
        if _is_count(values[:, 0]):
            return Frame(file, values[:, 1:])
    return Frame(file, values)


def text_frame(grid: Grid) -> Frame:
    """Numbers, perhaps under a row of names and beside a column of names."""
    top, columns = header_row(grid), None
    while grid.is_comment(top) and top + 1 < len(grid.rows):
        columns = [name for cell in grid.texts(top) if (name := cell.lstrip("# "))]
        top += 1
    first = grid.texts(top)
    values, text = grid.format.numbers(first)
    numbered = not first[0] and _is_count(values[1:])
    if len(text) > len(first) / 2 or numbered:
        columns, top = first, top + 1
    body = [row for row in range(top, len(grid.rows)) if not grid.is_comment(row)]
    if len(body) < 2:
        raise InputError(Problem("It holds no matrix, time series or table.", "Go on without it."))

    if body[-1] - body[0] >= len(body):
        line = next(grid.lines[row] for row in range(body[0], body[-1]) if grid.is_comment(row))
        cause = f"Line {line} is a comment amid the numbers, so they may be several arrays."
        raise InputError(Problem(cause, "Save one array a file, or go on without it."))

    width = max(len(grid.texts(row)) for row in body[:3] + body[-3:])
    if columns is not None and len(columns) > width and len(columns) <= len(grid.cells(body[0])):
        width = len(columns)
    values, is_text = np.empty((len(body), width)), np.zeros((len(body), width), bool)
    for index, row in enumerate(body):
        cells = grid.cells(row)
        if len(cells) < width or any(cell.strip() for cell in cells[width:]):
            cause = f"Line {grid.lines[row]} has {len(grid.texts(row)):,} values, not {width:,}."
            raise InputError(Problem(cause, "Check that the file is complete."))
        values[index], failed = grid.format.numbers(cells[:width])
        is_text[index, failed] = True

    if columns is not None and len(columns) == width - 1:
        columns = ["", *columns]
    if columns is not None and len(columns) != width:
        columns = None
    corner = None if columns is None else columns[0]
    if columns is not None and columns[:2] == ["File", "Sub-brick"]:  # AFNI's 3dROIstats
        margin, rows = 2, None
    elif is_text[:, 0].mean() > 0.9:
        margin, rows = 1, [grid.texts(row)[0] for row in body]
    else:
        margin, rows = int(corner is not None and (not corner or folded(corner) in _MARGINS)), None
    for index, column in np.argwhere(is_text[:, margin:])[:1]:
        cell = grid.cells(body[index])[margin + column]
        raise InputError(not_a_number(cell, grid.lines[body[index]], str(margin + column + 1)))
    if columns is None and rows is None:
        return numeric_frame(grid.name, values)
    names = None if columns is None or numbered else columns[margin:]
    return Frame(grid.name, values[:, margin:], names, rows)


def cifti_frame(file: str, data: bytes) -> Frame:
    from nibabel.cifti2.cifti2 import Cifti2Image
    from nibabel.cifti2.cifti2_axes import ParcelsAxis

    image: Any = Cifti2Image.from_bytes(data)
    limits.check(int(np.prod(image.shape)), limits.MOST_VALUES, "the number of values", file)
    rows, columns = (
        axis.name.tolist() if isinstance(axis, ParcelsAxis) else None
        for axis in map(image.header.get_axis, (0, 1))
    )
    return Frame(file, image.get_fdata(), columns, rows, None if rows else "rows")


def _holds_frames(value: Value) -> bool:
    if isinstance(value, list):
        return bool(value) and isinstance(value[0], np.ndarray)
    return value.squeeze().ndim in (2, 3)


def _variable(variables: dict[str, Any], options: CohortOptions) -> str:
    names = [name for name, value in variables.items() if _holds_frames(value)]
    if not names:
        cause = "It holds no matrix, time series or stack of them."
        raise InputError(Problem(cause, "Save the array itself, or go on without the file."))
    if options.variable and names != [""]:
        if options.variable == EVERY_VARIABLE:
            return EVERY_VARIABLE
        if name := find_name(options.variable, names):
            return name
        cause = f"It has no array named {options.variable}; it has {listing(names)}."
    elif len(names) == 1:
        return names[0]
    elif "Z" in names and "names" in variables:
        return "Z"
    elif len(known := [name for name in names if name in _KNOWN_VARIABLES]) == 1:
        return known[0]
    else:
        cause = f"It holds several arrays: {listing(names)}."
    fix = f"Name the variable, or give {EVERY_VARIABLE} if each is one subject."
    raise InputError(Problem(cause, fix, option="variable", choices=(*names[:50], EVERY_VARIABLE)))


def _texts(value: Value) -> list[str]:
    if isinstance(value, list):
        return [text for text in value if isinstance(text, str)]
    flat = value.squeeze()
    return [f"{n:.0f}" for n in flat] if flat.ndim == 1 and (flat % 1 == 0).all() else []


def _subjects_first(stack: Array, n_ids: set[int], options: CohortOptions) -> Array:
    choices = {"first": stack, "last": np.moveaxis(stack, 2, 0)}
    if options.subject_axis:
        return choices[options.subject_axis]
    square = [view for view in choices.values() if view.shape[1] == view.shape[2]]
    symmetric = [view for view in square if np.allclose(view[0], view[0].T, equal_nan=True)]
    counted = [view for view in choices.values() if len(view) in n_ids]
    for fitting in (symmetric, square, counted):
        if len(fitting) == 1:
            return fitting[0]
    cause = f"In this {' x '.join(map(str, stack.shape))} stack, either end could be the subjects."
    fix = "Say which axis they are on."
    raise InputError(Problem(cause, fix, option="subject_axis", choices=tuple(choices)))


def variable_frames(file: str, variables: dict[str, Value], options: CohortOptions) -> list[Frame]:
    """The scans in a binary file: one, or a whole stack."""
    name = _variable(variables, options)
    if name == EVERY_VARIABLE:
        return [
            Frame(file, value.squeeze().astype(float), subject=key)
            for key, value in variables.items()
            if isinstance(value, np.ndarray) and value.squeeze().ndim == 2
        ]
    texts = {
        key.rpartition(".")[2]: _texts(value) for key, value in variables.items() if key != name
    }
    id_lists = [ids for key, ids in texts.items() if plays(key, "id") and key != "name" and ids]
    value: Any = variables[name]
    single = not isinstance(value, list) and (value := value.squeeze()).ndim == 2
    if single:
        value = [value]
    elif name == "Z" and "names" in texts:  # CONN
        value = np.moveaxis(value, 2, 0)
    elif not isinstance(value, list):
        value = _subjects_first(value, set(map(len, id_lists)), options)

    n_rows, n_columns = value[0].shape
    names = [
        found
        for key, found in texts.items()
        if _REGION_NAMES.fullmatch(key.casefold()) and len(set(found)) == len(found)
        if not "".join(found).isdigit()
    ]
    rows = next((found for found in names if len(found) == n_rows), None)
    # CONN keeps its targets in names2; there can be more of them than sources.
    columns = next((n for n in (texts.get("names2", []), *names) if len(n) == n_columns), None)
    frame = Frame(file, value[0], columns, rows, "rows" if name == "ROISignals" else None)
    ids = next((ids for ids in id_lists if len(ids) == (n_rows if single else len(value))), None)
    if single:
        return [replace(frame, values=value[0].astype(float, copy=False), rows=rows or ids)]
    return [
        replace(
            frame,
            values=values.astype(float, copy=False),
            subject=ids[index] if ids else None,
            position=None if ids else index,
            stack_size=len(value),
        )
        for index, values in enumerate(value)
    ]
