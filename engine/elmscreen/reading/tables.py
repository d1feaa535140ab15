"""Subjects-by-features tables: plain, flattened edges, or from FreeSurfer and ENIGMA."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.features import Features
from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading import freesurfer, limits
from elmscreen.reading.edge_tables import edge_table
from elmscreen.reading.findings import Findings
from elmscreen.reading.ids import ScanNames, id_key, named_scans, positional_scans
from elmscreen.reading.measurements import Measurements
from elmscreen.reading.numbers import MISSING_CODES
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.phenotypes import could_be_labels, with_sessions
from elmscreen.reading.regions import Atlas
from elmscreen.reading.sheet import Sheet, not_a_number
from elmscreen.reading.vocabulary import find_name, plays

_MOST_EXTRAS = 1000
_SAMPLE = 200


def _n_regional(names: Sequence[str]) -> int:
    return sum(bool(freesurfer.parse_column(name)) for name in names[:_SAMPLE])


def as_freesurfer(sheet: Sheet, options: CohortOptions) -> Sheet | None:
    """The sheet with one row a subject, if it is FreeSurfer's or ENIGMA's."""
    if options.kind == "table":
        return None
    header, corner = sheet.header[1:], freesurfer.is_corner(sheet.header[0])
    if 2 * _n_regional(header) > min(len(header), _SAMPLE):
        return sheet
    first = sheet.column(0)
    bare = [f"lh_{name}_area" for name in first if name in ("insula", "cuneus", "G_cuneus")]
    if 2 * _n_regional(first) > min(len(first), _SAMPLE) or (corner and bare):
        return sheet.transposed()
    return sheet if corner or (options.kind == "freesurfer" and _n_regional(header)) else None


@dataclass(frozen=True)
class _Columns:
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
    if freesurfer.is_corner(header[0]):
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


def _sort_columns(sheet: Sheet, findings: Findings) -> _Columns:
    options, header = findings.options, sheet.header
    values, is_text = sheet.numbers
    ids = _id_columns(sheet, options)
    findings.offer("id_column", header)
    findings.offer("drop_columns", header)
    given = [options.label_column, options.site_column, options.person_column]
    wanted = filter(None, [*given, *options.covariates, *options.drop_columns])
    reserved = {find_name(name, header) for name in wanted}
    n_text, n_numbers = is_text.sum(axis=0), (~np.isnan(values)).sum(axis=0)
    numeric, other, text = [], [], []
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
            findings.add(replace(problem, option=problem.option or "missing_values"))
        numeric.append(index)
    limits.check_shape(len(sheet), len(numeric), sheet.name)
    if twice := [name for name, n in Counter(header[i] for i in numeric + other).items() if n > 1]:
        cause = f"The header names a column twice: {listing(twice)}."
        raise InputError(Problem(cause, "Rename or remove one of each.", sheet.name))
    if text:
        names = [header[index] for index in text]
        findings.note(f"Not features, because they hold text: {listing(names)}.", names)
    if unnamed := [
        str(i + 1) for i, n in enumerate(header) if not n and i and n_numbers[i] and i not in ids
    ]:
        findings.warn(f"Column {listing(unnamed)} of {sheet.name} has no name and was left out.")
    id_lists = [sheet.column(index) for index in ids]
    if id_lists and (
        blank := [sheet.body.lines[r] for r, name in enumerate(id_lists[0]) if not name]
    ):
        cause = f"Line {listing(blank)} has no subject id."
        raise InputError(Problem(cause, "Fill it in, or remove the row.", sheet.name))
    extras = {header[i]: sheet.tidy(i) for i in sorted(other + text)[:_MOST_EXTRAS]}
    return _Columns(sheet, id_lists, numeric, extras)


def _scan_names(columns: _Columns) -> ScanNames:
    if not columns.ids:
        return positional_scans(range(len(columns.sheet)), len(columns.sheet))
    return named_scans(with_sessions(columns.ids[0], columns.sheet) or columns.ids[0], *columns.ids)


def _drop_missing_codes(X: Array, names: Sequence[str], findings: Findings) -> None:
    """-999 is a code in a column that never comes near it, and a value in one that does."""
    coded = np.isin(X, MISSING_CODES)
    for column in np.flatnonzero(coded.any(axis=0)):
        others = X[~coded[:, column], column]
        coded[:, column] &= not (others < -50).any()
    if coded.any():
        X[coded] = np.nan
        where = [names[column] for column in np.flatnonzero(coded.any(axis=0)).tolist()]
        findings.note(f"Codes such as -999 count as missing in {listing(where)}.", where)


def plain_features(
    X: Array, names: list[str], atlas: Atlas | None, findings: Findings
) -> tuple[str, Array, Features, list[int]]:
    """The kind, values and features of a table, and the columns that turned out not to be any."""
    _drop_missing_codes(X, names, findings)
    try:
        if edges := edge_table(X, names, atlas, findings):
            return "matrix", *edges
    except InputError as question:
        findings.add(*question.problems)
    if traits := [n for n in names if plays(n, "age", "sex") or freesurfer.is_head_size(n)]:
        cause = f"These columns are screened as features: {listing(traits)}."
        findings.warn(
            cause, "If they are not meant to be, make them covariates.", option="covariates"
        )
    return "table", X, Features(names=names), []


def read_table(sheet: Sheet, atlas: Atlas | None, findings: Findings) -> Measurements:
    columns = _sort_columns(sheet.without_notes(), findings)
    if not columns.numeric:
        cause = "The table has no columns of numbers to use as features."
        raise InputError(Problem(cause, "Give the feature table too.", sheet.name))
    kind, X, features, rest = plain_features(columns.X, columns.names, atlas, findings)
    extras = columns.with_extras(rest)
    return Measurements(
        kind=kind, scans=_scan_names(columns), X=X, features=features, extras=extras
    )


def read_freesurfer_tables(sheets: Sequence[Sheet], findings: Findings) -> Measurements:
    """Join the tables on subject id: they need not list the same subjects or regions."""
    rows: dict[str, int] = {}
    ids: list[str] = []
    readings: list[str] = []
    values: dict[freesurfer.Measure, dict[int, float]] = {}
    extras: dict[str, dict[int, str]] = {}
    members = {}
    for sheet in sheets:
        with findings.reading(sheet.name):
            columns = _sort_columns(sheet.without_notes(), findings)
            if not columns.ids:
                raise InputError(
                    Problem("The table has no id column.", "Name it.", option="id_column")
                )
            scans, corner = _scan_names(columns), sheet.header[0]
            keys = [id_key(name) for name in scans.names]
            keys = keys if len(set(keys)) == len(keys) else scans.names
            for key, name, reading in zip(keys, scans.readings[0], columns.ids[0], strict=True):
                if rows.setdefault(key, len(rows)) == len(ids):
                    ids.append(name)
                    readings.append(reading)
            own = members[sheet.name] = [rows[key] for key in keys]
            bare = 2 * _n_regional(columns.names) <= min(len(columns.names), _SAMPLE)
            found = [freesurfer.parse_column(name, corner, bare=bare) for name in columns.names]
            X = columns.X
            _drop_missing_codes(X, columns.names, findings)
            for measure, column in zip(found, X.T.tolist(), strict=True):
                if measure is not None:
                    _merge(values.setdefault(measure, {}), own, column, sheet, findings)
            rest = columns.with_extras(
                [place for place, measure in enumerate(found) if not measure]
            )
            for name, cells in rest.items():
                known = extras.setdefault("eTIV" if freesurfer.is_head_size(name) else name, {})
                zero = "0" if freesurfer.is_summary(name) and "Holes" not in name else ""
                known |= {
                    row: cell
                    for row, cell in zip(own, cells, strict=True)
                    if cell not in ("", zero)
                }
    if not values:
        raise InputError(Problem("No FreeSurfer table could be read.", "Export the tables again."))
    limits.check_shape(len(ids), len(values))
    X = np.full((len(ids), len(values)), np.nan)
    for column, by_row in zip(X.T, values.values(), strict=True):
        column[list(by_row)] = list(by_row.values())
    for name, own in members.items():
        absent = sorted(set(range(len(ids))) - set(own))
        if lacking := [ids[row] for row in absent if np.isnan(X[row]).any()]:
            cause = f"{name} lacks {counted(len(lacking), 'subject')}: {listing(lacking)}."
            findings.warn(cause, "Their values count as missing.", lacking)
    X, features = freesurfer.regional_features(X, list(values), ids, findings)
    table = {
        name: [cells.get(row, "") for row in range(len(ids))] for name, cells in extras.items()
    }
    if offered := [name for name in table if freesurfer.is_summary(name)]:
        findings.note(f"Offered as covariates, not screened: {listing(offered)}.", offered)
    scans = named_scans(ids, readings)
    return Measurements(kind="freesurfer", scans=scans, X=X, features=features, extras=table)


def _merge(
    known: dict[int, float], rows: list[int], column: list[float], sheet: Sheet, findings: Findings
) -> None:
    given = {row: value for row, value in zip(rows, column, strict=True) if value == value}
    # A transposed table keeps only six digits.
    if any(abs(known[row] - given[row]) > 1e-5 * abs(given[row]) for row in given.keys() & known):
        cause = "It gives other values than another table does for the same subjects and regions."
        fix = "Give the tables of one parcellation and one processing run."
        findings.add(Problem(cause, fix, sheet.name))
    known |= given
