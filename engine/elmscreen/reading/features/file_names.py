"""What the paths of files from no known pipeline say: whose each is, which visit, and what else."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from elmscreen.reading.sources import Source
from elmscreen.reading.vocabulary import VISIT_WORDS, names_controls, names_group

FOLDER = "folder"
SUBJECT = re.compile(r"(?:^|[_./])(sub-[a-zA-Z0-9]+)(?=[_./]|$)")
_BREAK = re.compile(r"[/_. ]+")
_VISIT = re.compile(
    r"(?<![^/_. -])(?:(?:ses|run|dir)-[a-z0-9]+"
    rf"|(?:ses|session|visit|timepoint|tp|wave|run|rest)[-_]?\d+|{'|'.join(VISIT_WORDS)})"
    r"(?![^/_. ])",
    re.IGNORECASE,
)
_COUNTER = re.compile(r"(scan)?\d\d?|[tv]\d|lr|rl|ap|pa", re.IGNORECASE)
_BARE = "(the id alone)"


class FileName(NamedTuple):
    person: str
    visit: tuple[str, ...]
    """The parts that tell one person's sessions and runs apart."""
    words: tuple[str, ...]
    """The other parts, such as a measure, a site or a group."""


def _paths(sources: Sequence[Source]) -> list[list[str]]:
    """Folders and stem, below the folder that all share."""
    shared = len(os.path.commonprefix([source.folders for source in sources]))  # noqa: RUF071
    return [
        [*(folder.removesuffix(".zip") for folder in source.folders[shared:]), source.stem]
        for source in sources
    ]


def _without_visit(text: str) -> str:
    return _VISIT.sub("", text).strip("_. -")


def _by_folder(paths: Sequence[list[str]]) -> list[str | None] | None:
    """The people, if folders tell more of them apart than the files' own names do."""

    def spread(names: Sequence[str | None]) -> tuple[int, bool]:
        distinct = {name for name in names if name}
        return len(distinct), all(re.search(r"\d", name) for name in distinct)

    def level(depth: int) -> list[str | None]:
        return [_without_visit(path[depth]) if len(path) > depth + 1 else None for path in paths]

    people = max(map(level, range(max(map(len, paths)))), key=spread)
    pairs = zip(people, paths, strict=True)
    stems = [_without_visit(path[-1].replace(person, "")) for person, path in pairs if person]
    n_people, numbered = spread(people)
    n_stems, stems_numbered = spread(stems)
    if n_people > 1 and numbered and not stems_numbered and 2 * n_stems <= len(stems):
        return people
    return people if (n_people, numbered) > (max(n_stems, 1), stems_numbered) else None


def _by_stem(paths: Sequence[list[str]], variant: str | None) -> list[str | None]:
    """``P01_fc`` and ``P01_sc`` are one person's; ``AD_01`` and ``CN_01`` are not."""
    stems = [_without_visit(path[-1]) for path in paths]
    leads = variant and any(stem.casefold().startswith(f"{variant.casefold()}_") for stem in stems)
    pattern = r"[^\W_]+_(.+)" if leads else r"(.*\d)[_. ][^\W\d_][^\W_]*"
    ids = [parts[1] if (parts := re.fullmatch(pattern, stem)) else None for stem in stems]
    if 2 * len(set(ids) - {None}) <= sum(map(bool, ids)) + 1 > len(ids) / 2 + 1:
        return ids
    nested = 2 * sum(len(path) > 1 for path in paths) > len(paths)
    return [None if nested and len(p) == 1 else s for s, p in zip(stems, paths, strict=True)]


def split_names(sources: Sequence[Source], variant: str | None = None) -> dict[Source, FileName]:
    """Without the files that are no one person's, such as a table beside the folders."""
    if not sources:
        return {}
    paths = _paths(sources)
    subjects = [SUBJECT.findall("/".join(path)) for path in paths]
    people: list[str | None] = [ids[-1] if ids else None for ids in subjects]
    if 2 * sum(map(bool, people)) <= len(paths):
        people = _by_folder(paths) or _by_stem(paths, variant)
    names = {}
    for source, path, person in zip(sources, paths, people, strict=True):
        if person:
            rest = re.sub(rf"(?<![^\W_]){re.escape(person)}(?![^\W_])", "/", "/".join(path))
            parts = [part.strip("-") for part in _BREAK.split(_VISIT.sub("", rest))]
            visit = [*_VISIT.findall(rest), *filter(_COUNTER.fullmatch, parts)]
            words = [part for part in parts if part and part not in visit]
            names[source] = FileName(person, tuple(dict.fromkeys(visit)), tuple(words))
    return names


def telling_words(names: Sequence[FileName]) -> set[str]:
    """The words in which files of one subject id differ."""
    by_person = defaultdict(list)
    for name in names:
        by_person[name.person].append(set(name.words))
    return set().union(*(set.union(*w) - set.intersection(*w) for w in by_person.values()))


def numbered_by_group(names: Sequence[FileName]) -> bool:
    """As in ``control/01`` and ``patient/01``: the same id, but plainly two people."""
    return any(map(names_controls, telling_words(names)))


def variants_of(names: dict[Source, FileName]) -> dict[Source, str]:
    """A name for each kind of file, where one subject id has files of several kinds."""
    telling = telling_words(list(names.values()))
    if not telling or numbered_by_group(list(names.values())):
        return {}
    kinds = {source: frozenset(telling.intersection(name.words)) for source, name in names.items()}
    shared: dict[frozenset[str], list[str]] = {}
    for source, kind in kinds.items():
        words = names[source].words
        shared[kind] = [word for word in shared.get(kind, dict.fromkeys(words)) if word in words]
    everywhere = Counter(word for words in shared.values() for word in words)
    titles = {
        kind: "_".join([w for w in words if everywhere[w] < len(shared)] or words) or _BARE
        for kind, words in shared.items()
    }
    return {source: titles[kind] for source, kind in kinds.items()}


def folder_column(folders: Sequence[Sequence[str]], people: Sequence[str]) -> dict[str, list[str]]:
    """The folders that sort the people into a few sets, such as groups or sites, as a column."""
    levels = [
        ["".join(path[depth : depth + 1]).removesuffix(".zip") for path in folders]
        for depth in range(max(map(len, folders), default=0))
    ]
    n_people = len(set(people))
    sorting = [
        level
        for level in levels
        if 1 < len(set(level)) < n_people and len(set(zip(level, people, strict=True))) == n_people
    ]
    sorting.sort(key=lambda level: not any(map(names_group, set(level))))
    return {FOLDER: sorting[0]} if sorting else {}
