"""Several scans of one person: kept, averaged, or thinned out to the first."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from elmscreen.data.cohort import Cohort
from elmscreen.problems import listing
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.vocabulary import VISIT_WORDS, folded

type Visit = tuple[str, str]
"""A scan's session in the label table, if there is one, and its name."""


def _word(part: str) -> str:
    return folded(re.sub("^(ses|dir)-", "", part, flags=re.IGNORECASE))


def _parts(visit: Visit) -> list[str]:
    """The session, then the name's parts: ``x_ses-pre_run_2`` gives x, pre and run2."""
    session, name = visit
    joined = re.sub(r"(?i)(ses|session|visit|run)_(?=\d)", r"\1", name)
    return [_word(session), *filter(None, map(_word, re.split(r"[_. ]", joined)))]


def _times(words: Sequence[str], order: Sequence[str]) -> list[int] | None:
    """When each of these sessions or runs was, or None if their names do not say."""
    if order and (order[0] in words or len(set(words) - set(order)) < 2):
        return [order.index(word) if word in order else len(order) for word in words]
    counted = [re.fullmatch(r"(\D*)(\d+)(\D*)", word) for word in words]
    scales = {(number[1], number[3]) for number in counted if number}
    named = [VISIT_WORDS.get(w) for w, number in zip(words, counted, strict=True) if not number]
    # A baseline comes before any numbered visit, but a follow-up has no place among them.
    if len(scales) > 1 or named not in ([[], [0]] if scales else [[0, 1], [1, 0]]):
        return None
    return [
        int(number[2]) if number else VISIT_WORDS[word] - 1
        for word, number in zip(words, counted, strict=True)
    ]


def _earliest(visits: Sequence[Visit], order: Sequence[str]) -> int | list[str]:
    """The place of the first scan or, where that is open, the parts that have no plain order."""
    parts = dict(enumerate(map(_parts, visits)))
    for depth in range(max(map(len, parts.values()))):
        here = {place: "".join(words[depth : depth + 1]) for place, words in parts.items()}
        if len(distinct := sorted(set(here.values()))) == 1:
            continue
        is_id = depth == 1 and not set(distinct) & set(order)  # Its number says nothing of time.
        if is_id or (times := _times(distinct, order)) is None:
            return list(filter(None, distinct))
        first = distinct[times.index(min(times))]
        parts = {place: words for place, words in parts.items() if here[place] == first}
    return min(parts)


def _first_scans(groups: list[list[int]], visits: Sequence[Visit], log: ProblemLog) -> list[int]:
    order = [_word(session) for session in log.options.session_order]
    firsts, unordered = [], set()
    for rows in groups:
        earliest = _earliest([visits[row] for row in rows], order)
        if isinstance(earliest, list):
            unordered.update(earliest)
        firsts.append(rows[0 if isinstance(earliest, list) else earliest])
    if unordered:
        cause = f"The names do not say which scan came first: {listing(sorted(unordered))}."
        fix = "List the sessions in order of time, or add a session column to the label table."
        log.ask("session_order", cause, fix)
    return firsts


def settle_repeats(
    cohort: Cohort, visits: Sequence[Visit], log: ProblemLog, *, ask: bool
) -> Cohort:
    """Act on the scans that share a person and a label."""
    options, people = log.options, cohort.people or []
    if options.session_order:
        words = {word for visit in visits for word in _parts(visit)}
        log.offer("session_order", sorted(words) + [f"ses-{word}" for word in words])
    counts = Counter(people)
    repeated = [
        name for name, person in zip(cohort.subjects, people, strict=True) if counts[person] > 1
    ]
    if not repeated:
        return cohort
    cause = f"Some people have several scans: {listing(repeated)}."
    if options.repeats is None and ask:
        fix = "Keep them all (a person's scans stay in one fold), average them, or take the first."
        log.ask("repeats", cause, fix, ("keep", "average", "first"))
    if options.repeats in (None, "keep"):
        log.note(f"{cause} Each person's scans stay in one fold.", repeated)
        return cohort
    scans: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row, person in enumerate(people):
        scans[person, cohort.labels[row] if cohort.labels else ""].append(row)
    groups = list(scans.values())
    if options.repeats == "first":
        log.note(f"{cause} Only the first of each is used.", repeated)
        return cohort.take(_first_scans(groups, visits, log))
    log.note(f"{cause} They are averaged.", repeated)
    X = np.array(
        [np.ma.masked_invalid(cohort.X[rows]).mean(axis=0).filled(np.nan) for rows in groups]
    )
    averaged = replace(cohort.take([rows[0] for rows in groups]), X=X)
    if column := cohort.trait_columns.get("motion"):  # Unlike age or sex, it belongs to the scan.
        motion = cohort.demographics["motion"]
        known = ([motion[row] for row in rows if motion[row] is not None] for rows in groups)
        averaged.demographics["motion"] = [fmean(values) if values else None for values in known]
        for columns in (averaged.covariates, averaged.phenotypes):
            if column in columns:
                columns[column] = averaged.demographics["motion"]
    return averaged
