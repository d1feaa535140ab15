"""One scan, or a stack of them, in a .npy, .npz or .mat file."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading.features.frames import Frame
from elmscreen.reading.features.variables import SUFFIXES, Value, texts_of
from elmscreen.reading.formats.interface import File, Format, Order
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.vocabulary import find_name, plays

EVERY_VARIABLE = "*"
_PICKLES = (".pkl", ".pickle", ".joblib", ".pt")
_KNOWN_VARIABLES = ("ROISignals", "ROICorrelation", "ROICorrelation_FisherZ")
_REGION_NAMES = re.compile(
    r"(roi|region|node|parcel)?_?(names?|labels?)|rois|regions|nodes|parcels"
)


def _holds_frames(value: Value) -> bool:
    if isinstance(value, list):
        return bool(value) and all(isinstance(v, np.ndarray) and min(v.shape) > 1 for v in value)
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
        key.rpartition(".")[2]: texts_of(value) for key, value in variables.items() if key != name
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
        words
        for key, words in texts.items()
        if _REGION_NAMES.fullmatch(key.casefold()) and len(set(words)) == len(words)
        if not "".join(words).isdigit()
    ]
    rows = next((words for words in names if len(words) == n_rows), None)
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


class BinaryArrays(Format):
    order = Order.BINARY

    def parse(self, file: File) -> list[Frame] | None:
        source = file.source
        if source.base.lower().endswith(_PICKLES):
            cause = "Pickles are never loaded, because they can run code."
            raise InputError(Problem(cause, "Save the arrays as .npy, .mat or text."))
        if source.suffix not in SUFFIXES:
            return None
        variables = file.variables
        file.log.offer("variable", [*variables, EVERY_VARIABLE])
        return variable_frames(source.name, variables, file.log.options)


FORMAT = BinaryArrays()
