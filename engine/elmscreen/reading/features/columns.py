"""The columns of a subjects-by-features table: which are ids, which features, which neither."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.features import Features
from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading import limits
from elmscreen.reading.features import morphometry
from elmscreen.reading.features.atlases import Atlas
from elmscreen.reading.features.edge_tables import edge_table
from elmscreen.reading.features.ids import (
    ScanNames,
    named_scans,
    positional_scans,
    with_sessions,
)
from elmscreen.reading.features.measurements import Measurements
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.rules import named_columns
from elmscreen.reading.text.numbers import MISSING_CODES
from elmscreen.reading.text.sheet import Sheet, not_a_number
from elmscreen.reading.vocabulary import could_be_labels, find_name, plays

_MOST_EXTRAS = 1000
_OFFERED_AT_EACH_END = 50
"""Of a wide table's columns, those most likely to be a score or a covariate."""


@dataclass(frozen=True)
class Columns:
    """A sheet's columns, sorted into ids, numbers that may be features, and the rest."""

    sheet: Sheet
    ids: list[list[str]]
    numeric: list[int]
    extras: dict[str, list[str]]

    @property
    def names(self) -> list[str]:
        return [self.sheet.header[index] for index in self.numeric]

    @property
    def X(self) -> Array:
        return self.sheet.numbers[0][:, self.numeric]

    def with_extras(self, places: Sequence[int]) -> dict[str, list[str]]:
        moved = (self.numeric[place] for place in places[:_MOST_EXTRAS])
        return self.extras | {self.sheet.header[index]: self.sheet.tidy(index) for index in moved}


def _id_columns(sheet: Sheet, options: CohortOptions) -> list[int]:
    header, (values, is_text) = sheet.header, sheet.numbers
    if options.id_column and (given := find_name(options.id_column, header)) is not None:
        return [header.index(given)]
    if morphometry.is_corner(header[0]):
        return [0]
    named = [index for index, name in enumerate(header) if plays(name, "id")]
    if named:
        return sorted(named, key=lambda index: -len(set(sheet.column(index))))
    for index in range(min(2, len(header))):
        is_label = plays(header[index], "label") or header[index] == options.label_column
        distinct = 2 * len(set(sheet.column(index))) > len(sheet)
        if is_text[:, index].mean() > 0.5 and distinct and not is_label:
            return [index]
    first = values[:, 0]
    whole = bool((first % 1 == 0).all())
    counts_rows = whole and first[0] in (0, 1) and (np.diff(first) == 1).all()
    rises = whole and len(first) >= 8 and (np.diff(first) > 0).all()
    if plays(header[0], "index"):
        return [] if counts_rows else [0]
    return [0] if rises else []


class _Fault(NamedTuple):
    """A column's first cell that is no number."""

    problem: Problem
    line: int
    cell: str
    column: str


def _by_cause(faults: Sequence[_Fault]) -> Iterator[Problem]:
    """One problem for an open decimal mark, for each word that recurs, and for each other line."""
    counts = Counter(fault.cell for fault in faults)
    causes: dict[object, list[_Fault]] = defaultdict(list)
    for fault in faults:
        word = (fault.cell,) if counts[fault.cell] > 1 else None
        causes[fault.problem.option or word or fault.line].append(fault)
    for alike in causes.values():
        problem = replace(alike[0].problem, option=alike[0].problem.option or "missing_values")
        if len(alike) > 1:
            cause = f"{problem.cause} Likewise in {counted(len(alike) - 1, 'other column')}."
            problem = replace(problem, cause=cause, items=tuple(f.column for f in alike[:1000]))
        yield problem


def sort_columns(sheet: Sheet, log: ProblemLog) -> Columns:
    options, header = log.options, sheet.header
    values, is_text = sheet.numbers
    ids = _id_columns(sheet, options)
    log.offer("id_column", header)
    log.offer("drop_columns", header)
    given = [options.label_column, options.site_column, options.person_column]
    chosen = named_columns(options.where, options.match)
    wanted = filter(None, [*given, *options.covariates, *options.drop_columns, *chosen])
    reserved = {find_name(name, header) for name in wanted}
    n_text, n_numbers = is_text.sum(axis=0), (~np.isnan(values)).sum(axis=0)
    numeric: list[int] = []
    other: list[int] = []
    text: list[int] = []
    faults = []
    for index, name in enumerate(header):
        if index in ids[:1] or (plays(name, "index") and name not in reserved):
            continue
        is_label = plays(name, "label") and could_be_labels(sheet.tidy(index))
        if is_label or name in reserved or plays(name, "id", "site", "session"):
            other.append(index)
            continue
        if n_text[index]:
            row = int(is_text[:, index].argmax())
            problem = not_a_number(
                sheet.body.cells(row)[index], sheet.body.lines[row], name, sheet.name
            )
            if n_text[index] > n_numbers[index] and not problem.option:
                text.append(index)
                continue
            cell = sheet.body.cells(row)[index].strip()
            faults.append(_Fault(problem, sheet.body.lines[row], cell, name))
        numeric.append(index)
    log.add(*_by_cause(faults))
    limits.check_shape(len(sheet), len(numeric), sheet.name)
    if twice := [name for name, n in Counter(header[i] for i in numeric + other).items() if n > 1]:
        cause = f"The header names a column twice: {listing(twice)}."
        raise InputError(Problem(cause, "Rename or remove one of each.", sheet.name))
    if text:
        names = [header[index] for index in text]
        log.note(f"Not features, because they hold text: {listing(names)}.", names)
    if unnamed := [
        str(i + 1) for i, n in enumerate(header) if not n and i and n_numbers[i] and i not in ids
    ]:
        log.warn(f"Column {listing(unnamed)} of {sheet.name} has no name and was left out.")
    id_lists = [sheet.column(index) for index in ids]
    if id_lists and (
        blank := [sheet.body.lines[r] for r, name in enumerate(id_lists[0]) if not name]
    ):
        cause = f"Line {listing(blank)} has no subject id."
        raise InputError(Problem(cause, "Fill it in, or remove the row.", sheet.name))
    extras = {header[i]: sheet.tidy(i) for i in sorted(other + text)[:_MOST_EXTRAS]}
    return Columns(sheet, id_lists, numeric, extras)


def scan_names(columns: Columns) -> ScanNames:
    if not columns.ids:
        return positional_scans(range(len(columns.sheet)), len(columns.sheet))
    return named_scans(with_sessions(columns.ids[0], columns.sheet) or columns.ids[0], *columns.ids)


def drop_missing_codes(X: Array, names: Sequence[str], log: ProblemLog) -> None:
    """-999 is a code in a column that never comes near it, and a value in one that does."""
    coded = np.isin(X, MISSING_CODES)
    for column in np.flatnonzero(coded.any(axis=0)):
        others = X[~coded[:, column], column]
        coded[:, column] &= not (others < -50).any()
    if coded.any():
        X[coded] = np.nan
        where = [names[column] for column in np.flatnonzero(coded.any(axis=0)).tolist()]
        log.note(f"Codes such as -999 count as missing in {listing(where)}.", where)


def plain_features(
    X: Array, names: list[str], scans: ScanNames, atlas: Atlas | None, log: ProblemLog
) -> tuple[Measurements, list[int]]:
    """A table's features, and the columns that turned out not to be any."""
    drop_missing_codes(X, names, log)
    try:
        if edges := edge_table(X, names, atlas, log):
            return Measurements(
                kind="matrix", scans=scans, X=edges.X, features=edges.features
            ), edges.other_columns
    except InputError as question:
        log.add(*question.problems)
    if traits := [n for n in names if plays(n, "age", "sex") or morphometry.is_head_size(n)]:
        cause = f"These columns are screened as features: {listing(traits)}."
        log.warn(cause, "If they are not meant to be, make them covariates.", option="covariates")
    return Measurements(kind="table", scans=scans, X=X, features=Features(names=names)), []


def read_table(sheet: Sheet, atlas: Atlas | None, log: ProblemLog) -> Measurements:
    columns = sort_columns(sheet.without_notes(), log)
    if not columns.numeric:
        cause = "The table has no columns of numbers to use as features."
        raise InputError(Problem(cause, "Give the feature table too.", sheet.name))
    data, rest = plain_features(columns.X, columns.names, scan_names(columns), atlas, log)
    names = data.features.names if data.kind == "table" else []
    offered = [
        name
        for place, name in enumerate(names)
        if min(place, len(names) - 1 - place) < _OFFERED_AT_EACH_END or plays(name, "age", "sex")
    ]
    return replace(data, extras=columns.with_extras(rest), other_columns=offered)
