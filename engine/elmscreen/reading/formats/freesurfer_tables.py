"""Tables from aparcstats2table, asegstats2table and ENIGMA, either way round."""

from collections.abc import Sequence

import numpy as np

from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading import limits
from elmscreen.reading.features import morphometry
from elmscreen.reading.features.atlases import Atlas
from elmscreen.reading.features.columns import drop_missing_codes, scan_names, sort_columns
from elmscreen.reading.features.ids import id_key, named_scans
from elmscreen.reading.features.measurements import Measurements
from elmscreen.reading.formats.interface import Format, Inventory, Order
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.text.sheet import Sheet

_SAMPLE = 200


def _n_regional(names: Sequence[str]) -> int:
    return sum(bool(morphometry.parse_column(name)) for name in names[:_SAMPLE])


def as_freesurfer(sheet: Sheet, options: CohortOptions) -> Sheet | None:
    """The sheet with one row a subject, if it is FreeSurfer's or ENIGMA's."""
    if options.kind == "table":
        return None
    header, corner = sheet.header[1:], morphometry.is_corner(sheet.header[0])
    if 2 * _n_regional(header) > min(len(header), _SAMPLE):
        return sheet
    first = sheet.column(0)
    bare = [f"lh_{name}_area" for name in first if name in ("insula", "cuneus", "G_cuneus")]
    if 2 * _n_regional(first) > min(len(first), _SAMPLE) or (corner and bare):
        return sheet.transposed()
    return sheet if corner or (options.kind == "freesurfer" and _n_regional(header)) else None


def read_freesurfer_tables(sheets: Sequence[Sheet], log: ProblemLog) -> Measurements:
    """Join the tables on subject id: they need not list the same subjects or regions."""
    rows: dict[str, int] = {}
    ids: list[str] = []
    readings: list[str] = []
    values: dict[morphometry.Measure, dict[int, float]] = {}
    extras: dict[str, dict[int, str]] = {}
    members = {}
    for sheet in sheets:
        with log.reading(sheet.name):
            columns = sort_columns(sheet.without_notes(), log)
            if not columns.ids:
                raise InputError(
                    Problem("The table has no id column.", "Name it.", option="id_column")
                )
            scans, corner = scan_names(columns), sheet.header[0]
            keys = [id_key(name) for name in scans.names]
            keys = keys if len(set(keys)) == len(keys) else scans.names
            for key, name, reading in zip(keys, scans.readings[0], columns.ids[0], strict=True):
                if rows.setdefault(key, len(rows)) == len(ids):
                    ids.append(name)
                    readings.append(reading)
            places = members[sheet.name] = [rows[key] for key in keys]
            bare = 2 * _n_regional(columns.names) <= min(len(columns.names), _SAMPLE)
            measures = [morphometry.parse_column(name, corner, bare=bare) for name in columns.names]
            X = columns.X
            drop_missing_codes(X, columns.names, log)
            for measure, column in zip(measures, X.T.tolist(), strict=True):
                if measure is not None:
                    _merge(values.setdefault(measure, {}), places, column, sheet, log)
            rest = columns.with_extras(
                [place for place, measure in enumerate(measures) if not measure]
            )
            for name, cells in rest.items():
                known = extras.setdefault(morphometry.head_size(name) or name, {})
                zero = "0" if morphometry.is_summary(name) and "Holes" not in name else ""
                known |= {
                    row: cell
                    for row, cell in zip(places, cells, strict=True)
                    if cell not in ("", zero)
                }
    if not values:
        raise InputError(Problem("No FreeSurfer table could be read.", "Export the tables again."))
    limits.check_shape(len(ids), len(values))
    X = np.full((len(ids), len(values)), np.nan)
    for column, by_row in zip(X.T, values.values(), strict=True):
        column[list(by_row)] = list(by_row.values())
    for name, places in members.items():
        absent = sorted(set(range(len(ids))) - set(places))
        if lacking := [ids[row] for row in absent if np.isnan(X[row]).any()]:
            cause = f"{name} lacks {counted(len(lacking), 'subject')}: {listing(lacking)}."
            log.warn(cause, "Their values count as missing.", lacking)
    X, features = morphometry.regional_features(X, list(values), ids, log)
    table = {
        name: [cells.get(row, "") for row in range(len(ids))] for name, cells in extras.items()
    }
    if offered := [name for name in table if morphometry.is_summary(name)]:
        log.note(f"Offered as covariates, not screened: {listing(offered)}.", offered)
    scans = named_scans(ids, readings)
    return Measurements(kind="freesurfer", scans=scans, X=X, features=features, extras=table)


def _merge(
    known: dict[int, float], rows: list[int], column: list[float], sheet: Sheet, log: ProblemLog
) -> None:
    given = {row: value for row, value in zip(rows, column, strict=True) if value == value}
    # A transposed table keeps only six digits.
    if any(abs(known[row] - given[row]) > 1e-5 * abs(given[row]) for row in given.keys() & known):
        cause = "It gives other values than another table does for the same subjects and regions."
        fix = "Give the tables of one parcellation and one processing run."
        log.add(Problem(cause, fix, sheet.name))
    known |= given


class FreeSurferTables(Format):
    order = Order.TEXT

    def measure(
        self, inventory: Inventory, atlas: Atlas | None, log: ProblemLog
    ) -> Measurements | None:
        upright, others = [], []
        for sheet in inventory.sheets:
            with log.reading(sheet.name):
                if table := as_freesurfer(sheet, log.options):
                    upright.append(table)
                else:
                    others.append(sheet)
        inventory.sheets = others
        if upright and inventory.has_subject_folders:
            names = [sheet.name for sheet in upright]
            log.warn(f"The subjects' folders were read, and not {listing(names)}.", items=names)
            return None
        return read_freesurfer_tables(upright, log) if upright else None


FORMAT = FreeSurferTables()
