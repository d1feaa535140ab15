"""Subject ids: reading them from file names, and finding them in a table."""

import os
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from elmscreen.reading.features.file_names import (
    SUBJECT,
    numbered_by_group,
    split_names,
    telling_words,
)
from elmscreen.reading.sources import Source
from elmscreen.reading.text.sheet import Sheet
from elmscreen.reading.vocabulary import plays

_VISIT = re.compile(
    r"[_.-](?:ses|session|visit|timepoint|tp)[-_]?[a-z]*\d+|_ses-[a-z]+", re.IGNORECASE
)
_RUN = re.compile(r"[_.-]run[-_]?\d+|_dir-[a-z]+", re.IGNORECASE)
_SPELLING = re.compile(r"^sub[-_]|\.(mat|npy|txt|[ct]sv|1d)$|(?<=\d)\.0$|(?<!\d)0+(?=\d)")


def id_key(name: str) -> str:
    """What survives a spreadsheet: no case, ``sub-`` prefix or leading zeros."""
    return _SPELLING.sub("", name.strip().casefold())


@dataclass(frozen=True)
class ScanNames:
    """Each list has one entry a scan."""

    names: list[str]
    """Distinct."""
    people: list[str]
    """Whose scan it is, as far as the name tells."""
    readings: list[list[str]]
    """Ways in which a table might spell the ids, the most literal first."""
    positions: list[int] | None = None
    """Set where the data hold no ids, only places in a stack or project."""
    n_positions: int = 0
    """How many places there are, counting those whose data were left out."""

    @property
    def numbers(self) -> list[list[str]]:
        """The last resort: one number out of each id, provided that it tells the people apart."""
        runs = [re.findall(r"\d+", person) or [""] for person in self.people]
        readings = [[digits[end] for digits in runs] for end in (-1, 0)]
        return [r for r in readings if len(set(map(id_key, r))) == len(set(self.people))]


def _person(name: str) -> str:
    if ".long." in name:  # FreeSurfer's <timepoint>.long.<base>
        return name.partition(".long.")[2]
    if subject := SUBJECT.search(name):
        return subject[1]
    return _RUN.sub("", _VISIT.sub("", name))


def _common_start(names: Sequence[str]) -> str:
    return os.path.commonprefix(list(names))  # noqa: RUF071  These are names, not paths.


def _without_common_end(names: Sequence[str]) -> list[str]:
    end = _common_start([name[::-1] for name in names])[::-1]
    cut = re.search(r"[_. ].*|-\D.*", end) if len(set(names)) > 1 else None
    return [name.removesuffix(cut[0]) if cut else name for name in names]


def _without_common_start(names: Sequence[str]) -> list[str]:
    cut = re.match(r".*[_. -]", _common_start(names))
    return [name.removeprefix(cut[0]) if cut else name for name in names]


def distinct(names: Sequence[str]) -> list[str]:
    """A name that repeats is numbered: ``a (1)``, ``a (2)``."""
    counts, seen = Counter(names), Counter[str]()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if counts[name] == 1 else f"{name} ({seen[name]})")
    return numbered


def named_scans(ids: Sequence[str], *other_readings: list[str]) -> ScanNames:
    people = [_person(name) for name in ids]
    # sub-01_x and sub-01_y are one person; but where every name is like sub-A_17, A is a site.
    if len(set(people)) * 10 < len(set(ids)) and not any(map(_VISIT.search, ids)):
        people = [_RUN.sub("", name) for name in ids]
    timepoints = [_RUN.sub("", name.partition(".long.")[0]) for name in ids]
    readings = [list(ids), *other_readings, timepoints, people, _without_common_start(people)]
    different = [list(reading) for reading in dict.fromkeys(map(tuple, readings))]
    return ScanNames(distinct(ids), people, different)


def file_scans(sources: Sequence[Source], stems: list[str], namesakes: str | None) -> ScanNames:
    """Ids from the files' own names and, where those leave it open, from their whole paths."""
    scans = _scans_by_stem(sources, stems)
    names = list(split_names(sources).values())
    if len(names) < len(sources):
        return replace(scans, people=scans.names) if namesakes == "people" else scans
    telling = telling_words(names)
    apart = namesakes == "people" or (not namesakes and numbered_by_group(names))
    if len(set(scans.readings[0])) == len(sources) and not (telling and (apart or namesakes)):
        return scans
    told = [[word for word in dict.fromkeys(n.words) if word in telling] for n in names]
    people = [
        "_".join([*words, n.person]) if apart else n.person
        for n, words in zip(names, told, strict=True)
    ]
    ids = [
        "_".join([person, *n.visit, *([] if apart else words)])
        for person, n, words in zip(people, names, told, strict=True)
    ]
    literal = [reading for reading in scans.readings if len(set(reading)) == len(sources)]
    if literal[:1] == scans.readings[:1]:
        ids = literal[0]
    if apart and not telling:
        people = distinct(ids)
    return ScanNames(distinct(ids), people, [ids, *literal, people])


def _scans_by_stem(sources: Sequence[Source], stems: list[str]) -> ScanNames:
    """Ids from the files' names or, where those are all alike, from the folders above them."""
    levels = [
        [(source.folders[-depth:] or [""])[0].removesuffix(".zip") for source in sources]
        for depth in (1, 2, 3)
    ]
    if len(stems) > 1 and len(set(stems)) <= max(1, len(stems) // 10):
        return named_scans(max(levels, key=lambda folders: len(set(folders))))
    ids = _without_common_end(stems)
    if all(subjects := [SUBJECT.search(name) for name in ids]):
        ids = [name[match.start(1) :] for name, match in zip(ids, subjects, strict=True) if match]
    folders = [level for level in levels if len(set(level)) == len(stems) > 1]
    return named_scans(ids, stems, *folders[:1])


def positional_scans(positions: Sequence[int], n_positions: int) -> ScanNames:
    names = distinct([str(position + 1) for position in positions])
    return ScanNames(names, names, [], list(positions), n_positions)


@dataclass(frozen=True)
class Match:
    rows: list[list[int]]
    """For each scan, the table rows that have its id."""
    n_matched: int
    n_exact: int
    merged: list[str]
    """Different ids that become one when their spelling is ignored."""


class IdIndex:
    """One column of ids."""

    def __init__(self, ids: Sequence[str]) -> None:
        self._ids = ids
        self._exact: dict[str, list[int]] = {}
        self._loose: dict[str, list[int]] = {}
        for row, name in enumerate(ids):
            if name:
                self._exact.setdefault(name, []).append(row)
                self._loose.setdefault(id_key(name), []).append(row)

    def match(self, reading: list[str]) -> Match:
        n_exact = sum(name in self._exact for name in reading)
        keys = [id_key(name) for name in reading]
        rows = [self._loose.get(key, []) for key in keys]
        n_matched = sum(map(bool, rows))
        if n_matched == n_exact:
            return Match([self._exact.get(name, []) for name in reading], n_exact, n_exact, [])
        ours: dict[str, set[str]] = {}
        for key, name in zip(keys, reading, strict=True):
            ours.setdefault(key, set()).add(name)
        theirs = [{self._ids[row] for row in self._loose.get(key, [])} for key in ours]
        merged = [
            " and ".join(sorted(names)) for names in (*ours.values(), *theirs) if len(names) > 1
        ]
        return Match(rows, n_matched, n_exact, merged)

    def best(self, scans: ScanNames) -> Match:
        """By the reading that finds most scans; by bare numbers only if names find few."""
        best = max(map(self.match, scans.readings), key=lambda match: match.n_matched)
        if 2 * best.n_matched < len(scans.names):
            loose = (replace(self.match(numbers), n_exact=0) for numbers in scans.numbers)
            best = max([best, *loose], key=lambda match: match.n_matched)
        return best


def with_sessions(ids: Sequence[str], sheet: Sheet) -> list[str] | None:
    """Ids as BIDS spells visits, where a table lists people more than once and has sessions."""
    column = next((i for i, name in enumerate(sheet.header) if plays(name, "session")), None)
    if column is None or len(set(ids)) == len(ids):
        return None
    sessions = (session.removeprefix("ses-") for session in sheet.column(column))
    return [f"{name}_ses-{session}" for name, session in zip(ids, sessions, strict=True)]


def same_people(names: Sequence[str], *ties: Sequence[Hashable] | None) -> list[str]:
    """Each scan's person, named after their first scan. Scans that share any tie are one person."""
    leader = list(range(len(names)))

    def find(scan: int) -> int:
        while leader[scan] != scan:
            leader[scan] = leader[leader[scan]]
            scan = leader[scan]
        return scan

    for tie in ties:
        first: dict[Hashable, int] = {}
        for scan, key in enumerate(tie or ()):
            if key:
                a, b = sorted((find(first.setdefault(key, scan)), find(scan)))
                leader[b] = a
    return [names[find(scan)] for scan in range(len(names))]
