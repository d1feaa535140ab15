"""Finding each scan's row in the label table: by id, never by position unless the user says so."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from natsort import natsorted

from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading.features.ids import IdIndex, Match, ScanNames, named_scans, with_sessions
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.text.numbers import CELL_BREAK
from elmscreen.reading.text.sheet import Sheet
from elmscreen.reading.vocabulary import find_name, plays

TABLE_ORDER = "labels"
_MOST_COLUMNS = 2000


@dataclass(frozen=True)
class Phenotypes:
    """The label table, rearranged to follow the scans."""

    scans: ScanNames
    rows: list[list[int]]
    """Each scan's rows of the table: none, one, or several if its id is repeated."""
    sheet: Sheet
    id_column: str | None = None
    _cells: dict[str, list[str]] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        header = self.sheet.header[:_MOST_COLUMNS]
        return [name for name in header if name != self.id_column and not plays(name, "index")]

    def column(self, name: str, log: ProblemLog | None = None) -> list[str]:
        """With ``log``, rows of one id that disagree are an error."""
        header = self.sheet.header
        if name not in self._cells:
            self._cells[name] = self.sheet.tidy(header.index(name))
        cells = self._cells[name]
        by_scan = [[cells[row] for row in rows if cells[row]] for rows in self.rows]
        if log is not None:
            if header.count(name) > 1:
                cause = f"The header names {name} twice."
                log.add(Problem(cause, "Rename or remove one.", self.sheet.name))
            torn = [
                scan
                for scan, values in zip(self.scans.names, by_scan, strict=True)
                if len({value.casefold() for value in values}) > 1
            ]
            if torn:
                cause = f"Rows with the same id differ in {name}, for {listing(torn)}."
                fix = "Correct the table, or name an id column that tells the rows apart."
                log.ask("id_column", cause, fix, filter(None, header), self.sheet.name)
        return [values[0] if values else "" for values in by_scan]


def _id_candidates(sheet: Sheet, log: ProblemLog) -> list[list[int]]:
    """Columns in two tiers. Those that only count the rows would join by position, so never do."""
    header, wanted = sheet.header[:_MOST_COLUMNS], log.options.id_column
    if wanted and (name := find_name(wanted, header)) is not None:
        return [[header.index(name)]]
    if wanted:
        cause = f"There is no column {wanted}; there are {listing(filter(None, header), 20)}."
        raise InputError(_id_question(cause, sheet))
    named = [index for index, name in enumerate(header) if plays(name, "id")]
    counts = [[str(n) for n in range(first, len(sheet) + first)] for first in (0, 1)]
    others = [
        index
        for index in range(min(len(header), 50))
        if index not in named and 2 * len(set(cells := sheet.column(index))) > len(sheet)
        if cells not in counts and not plays(header[index], "age")
        if index == 0
        or not all(cell.replace(".", "").isdigit() and len(cell) < 4 for cell in cells)
    ]
    return [named, others]


def _id_question(cause: str, sheet: Sheet) -> Problem:
    fix, choices = "Name the column that holds the subject ids.", tuple(filter(None, sheet.header))
    return Problem(cause, fix, sheet.name, option="id_column", choices=choices[:_MOST_COLUMNS])


def _best_column(scans: ScanNames, sheet: Sheet, log: ProblemLog) -> tuple[int, Match]:
    tiers = _id_candidates(sheet, log)
    for tier in tiers:
        matches = {}
        for index in tier:
            ids = sheet.column(index)
            spellings = filter(None, (with_sessions(ids, sheet), ids))
            attempts = (IdIndex(spelling).best(scans) for spelling in spellings)
            matches[index] = max(attempts, key=lambda match: match.n_matched)
        most = max((match.n_matched for match in matches.values()), default=0)
        if not most:
            continue
        rivals = [index for index, match in matches.items() if 2 * match.n_matched > most]
        rivals = [index for index in rivals if matches[index].n_exact] or rivals
        # The column with a row for each scan beats the one that names the person.
        best = max(rivals, key=lambda i: (matches[i].n_matched, -sum(map(len, matches[i].rows))))
        for index in rivals:
            pairs = zip(matches[best].rows, matches[index].rows, strict=True)
            if any(ours and theirs and not set(ours) & set(theirs) for ours, theirs in pairs):
                both = f"{sheet.header[best]} and {sheet.header[index]}"
                raise InputError(_id_question(f"{both} both fit the ids, but disagree.", sheet))
        return best, matches[best]
    cause = f"No column holds the data's subject ids ({listing(scans.names, 3)})."
    if not any(tiers):
        fix = (
            "Give a file of ids in the order of the table's rows, or the word"
            f" {TABLE_ORDER} if they are in the order of the files' names."
        )
        raise InputError(
            Problem(cause, fix, sheet.name, option="subject_order", choices=(TABLE_ORDER,))
        )
    raise InputError(_id_question(cause, sheet))


def _in_table_order(scans: ScanNames, sheet: Sheet, log: ProblemLog) -> Phenotypes:
    positions = scans.positions or []
    if log.options.subject_order != TABLE_ORDER:
        cause = "The data hold no subject ids, so their labels cannot be looked up."
        fix = (
            "Give a file of ids in the data's order, or the word"
            f" {TABLE_ORDER} if the label table's rows are in that order."
        )
        raise InputError(Problem(cause, fix, option="subject_order", choices=(TABLE_ORDER,)))
    sheet = _with_every_row(sheet)
    given = log.options.id_column and find_name(log.options.id_column, sheet.header)
    named = [given] if given else [name for name in sheet.header if plays(name, "id")]
    ids = sheet.header.index(named[0]) if named else None
    names = [str(row + 1) for row in range(len(sheet))] if ids is None else sheet.column(ids)
    scans = in_order(scans, names, sheet.name)
    return Phenotypes(
        scans, [[p] for p in positions], sheet, None if ids is None else sheet.header[ids]
    )


def _in_file_order(scans: ScanNames, sheet: Sheet, log: ProblemLog) -> Phenotypes:
    """A table without ids, for data with them: its rows follow the files' names."""
    ids = sorted(scans.names)
    if ids != natsorted(ids):
        cause = "The files sort in one order by their letters, and in another by their numbers."
        fix = "Give a file of the ids in the order of the table's rows."
        raise InputError(Problem(cause, fix, option="subject_order"))
    sheet = with_ids(sheet, ids)
    row_of = {name: row for row, name in enumerate(ids)}
    log.note(f"The rows of {sheet.name} are taken to be {listing(ids, 3)}, in that order.")
    return Phenotypes(scans, [[row_of[name]] for name in scans.names], sheet, sheet.header[0])


def has_ids(sheet: Sheet, scans: ScanNames) -> bool:
    def holds_ids(cells: list[str]) -> bool:
        n_matched = min(len(set(cells)), IdIndex(cells).best(scans).n_matched)
        return 2 * n_matched > min(len(cells), len(scans.names))

    columns = map(sheet.column, range(min(len(sheet.header), 50)))
    return any(plays(name, "id") for name in sheet.header) or any(map(holds_ids, columns))


def with_ids(sheet: Sheet, ids: Sequence[str]) -> Sheet:
    """A table without ids, given a first column of them."""
    sheet = _with_every_row(sheet)
    if len(ids) != len(sheet):
        cause = f"It has {counted(len(sheet), 'row')}, for {counted(len(ids), 'subject')}."
        raise InputError(Problem(cause, "Give each a row.", sheet.name, option="subject_order"))
    rows = [f"{name}{CELL_BREAK}{row}" for name, row in zip(ids, sheet.body.rows, strict=True)]
    return Sheet(["subject", *sheet.header], replace(sheet.body, rows=rows))


def _with_every_row(sheet: Sheet) -> Sheet:
    """A bare column of labels has no header."""
    headless = not plays(sheet.header[0], "id", "label") and sheet.header[0] in sheet.column(0)
    return sheet.with_header_as_row() if headless else sheet


def in_order(scans: ScanNames, ids: Sequence[str], file: str) -> ScanNames:
    """Name the places of a stack from a list that covers it exactly."""
    positions = scans.positions or []
    if len(ids) != (size := scans.n_positions):
        cause = f"It lists {counted(len(ids), 'subject')}, but the data hold {size:,}."
        fix = "List every subject of the data, in the data's order."
        raise InputError(Problem(cause, fix, file, option="subject_order"))
    return named_scans([ids[position] for position in positions])


def match_rows(scans: ScanNames, sheet: Sheet, log: ProblemLog) -> Phenotypes:
    log.offer("id_column", sheet.header)
    log.offer("drop_columns", sheet.header)
    if scans.positions is not None:
        return _in_table_order(scans, sheet, log)
    if log.options.subject_order == TABLE_ORDER and not has_ids(sheet, scans):
        return _in_file_order(scans, sheet, log)
    titled = any(plays(name, "id", "label") for name in sheet.header)
    if not titled and IdIndex(sheet.header[:1]).best(scans).n_matched:
        sheet = sheet.with_header_as_row()
    log.offer("id_column", sheet.header)
    index, match = _best_column(scans, sheet, log)
    if match.merged:
        cause = f"Without zeros, case and prefix, these ids are the same: {listing(match.merged)}."
        raise InputError(
            Problem(cause, "Spell the ids alike in the data and the table.", sheet.name)
        )
    used, ids = {row for rows in match.rows for row in rows}, sheet.column(index)
    if extra := [name for row, name in enumerate(ids) if row not in used and name]:
        cause = f"{sheet.name} has {counted(len(extra), 'row')} without data"
        log.warn(f"{cause}: {listing(dict.fromkeys(extra))}.", items=extra)
    if absent := [name for name, rows in zip(scans.names, match.rows, strict=True) if not rows]:
        cause = f"It has no row for {counted(len(absent), 'subject')} with data: {listing(absent)}."
        fix = (
            f"Add their ids to {sheet.header[index] or 'the first column'}, or go on without them."
        )
        log.skippable(Problem(cause, fix, sheet.name, items=tuple(absent)), "skip_unlabelled")
    return Phenotypes(scans, match.rows, sheet, sheet.header[index])
