"""From measurements and a label table to a cohort."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from elmscreen.data.cohort import Cohort
from elmscreen.data.flow import Sieve
from elmscreen.problems import InputError, counted, listing
from elmscreen.reading.features.ids import ScanNames, id_key, same_people
from elmscreen.reading.features.measurements import Measurements
from elmscreen.reading.labels.phenotypes import Phenotypes, match_rows
from elmscreen.reading.labels.repeats import settle_repeats
from elmscreen.reading.labels.roles import Roles
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.selection.inclusion import without_failing_repeats
from elmscreen.reading.selection.quality import TIME_POINTS
from elmscreen.reading.text.sheet import Sheet


def assemble(data: Measurements, sheet: Sheet | None, log: ProblemLog, *, required: bool) -> Cohort:
    """``required``: the user named ``sheet`` as the label table; else it was only found nearby."""
    options, scans = log.options, data.scans
    table: Phenotypes | None = None
    if sheet is not None:
        try:
            table = match_rows(scans, sheet, log)
            scans = table.scans
        except InputError as question:
            log.add(*question.problems)
            return Cohort(
                X=data.X, subjects=scans.names, features=data.features.names, kind=data.kind
            )
    roles = Roles(table, data.extras, log, features=data.other_columns)
    if table and table.id_column:
        roles.used["id_column"] = table.id_column
    labels = roles.labels(required=required)
    grouped = None if labels is None else roles.grouped(labels)
    rows = table.rows if table else None
    people = same_people(scans.names, scans.people, roles.people(), list(map(tuple, rows or [])))
    cohort = Cohort(
        X=data.X,
        subjects=scans.names,
        features=data.features.names,
        kind=data.kind,
        regions=data.features.regions,
        feature_regions=data.features.ends,
        tangent_regions=len(data.features.regions) if data.tangent else 0,
        labels=None if grouped is None else [label or "" for label in grouped],
        sites=roles.sites(),
        people=people,
        covariates=roles.covariates(),
        demographics=roles.demographics(),
        trait_columns=roles.trait_columns(),
        phenotypes=_data_columns(data) | roles.phenotypes(len(people)),
        options=options.given()
        | ({"atlas": data.recognised_atlas} if data.recognised_atlas else {}),
        columns=roles.used,
        table_columns=roles.offered,
        all_labels=dict(sorted(Counter(filter(None, labels or [])).most_common(100))),
    )

    sieve = Sieve(cohort)
    sieve.keep(
        [bool(matches) for matches in rows] if rows else True, "No row in the label table", "labels"
    )
    if outside := [
        row for row, label in enumerate(grouped or []) if label is None and sieve.kept[row]
    ]:
        names = [scans.names[row] for row in outside]
        log.note(f"Left out {counted(len(names), 'subject')} outside the chosen groups.", names)
        sieve.keep(
            [label is not None for label in grouped or []], "Outside the chosen groups", "labels"
        )
    if excluded := {id_key(name) for name in options.exclude}:
        keys = [{id_key(a), id_key(b)} for a, b in zip(scans.names, scans.people, strict=True)]
        gone = [row for row, spellings in enumerate(keys) if spellings & excluded]
        names = [scans.names[row] for row in gone]
        log.note(f"Left out, as you asked: {listing(names) or 'nobody'}.", names)
        if unknown := sorted(excluded.difference(*keys)):
            log.ask("exclude", f"There is no subject {listing(unknown)}.", "Check the spelling.")
        sieve.keep([not spellings & excluded for spellings in keys], "Left out by name", "read")
    if options.where and options.repeats in ("average", "first"):
        usable = without_failing_repeats(cohort, options.where, sieve.kept)
        sieve.keep(usable, "Repeated scans that fail a rule", "read")
    row_each = rows is not None and len({tuple(matches) for matches in rows if matches}) == sum(
        map(bool, rows)
    )
    kept = np.flatnonzero(sieve.kept).tolist()
    ask = data.from_files and not row_each and "person_column" not in cohort.columns
    if ask:
        _ask_about_shared_ids(scans, people, kept, log)
    sessions = roles.sessions() or [""] * len(people)
    visits = [(sessions[row], scans.names[row]) for row in kept]
    cohort = settle_repeats(sieve.cohort(), visits, log, ask=ask)
    cohort = Sieve(cohort, "Further scans of one person").cohort()
    if not cohort.labels and options.label_column is None:
        for option in ("positive", "groups"):
            if getattr(options, option):
                cause = f"The option {option} names labels, and no labels were found."
                log.ask("label_column", cause, "Name the label table and column.", roles.offered)
    if cohort.labels and roles.is_continuous(cohort.labels):
        return replace(cohort, continuous=True, all_labels={})
    return replace(cohort, positive=roles.positive(cohort.labels) if cohort.labels else None)


def _data_columns(data: Measurements) -> dict[str, list[Any]]:
    """The scans' lengths, and the columns of a table that stay features until a rule names them."""
    place = {name: n for n, name in enumerate(data.features.names)} if data.other_columns else {}
    columns = {name: data.X[:, place[name]] for name in data.other_columns}
    if data.n_time_points:
        columns[TIME_POINTS] = np.array(data.n_time_points, float)
    return {
        name: [value if math.isfinite(value) else None for value in values.tolist()]
        for name, values in columns.items()
    }


def _ask_about_shared_ids(
    scans: ScanNames, people: Sequence[str], kept: Sequence[int], log: ProblemLog
) -> None:
    """Files that are one person's only by a shared name or label row may be no repeats at all."""
    groups = defaultdict(list)
    for row in kept:
        groups[people[row]].append(row)
    ids = scans.readings[0] if scans.readings else scans.names
    doubtful = [
        scans.names[row]
        for rows in groups.values()
        if len({id_key(scans.people[r]) for r in rows}) > 1
        or len({ids[r] for r in rows}) < len(rows)
        for row in rows
    ]
    if doubtful and log.options.namesakes != "scans":
        cause = f"Only a shared id ties these files together: {listing(doubtful)}."
        fix = (
            "If they are scans of the same measure, say so. For different measures, give as the"
            " variant the first word of the names to read. Different people need different ids."
        )
        log.ask("namesakes", cause, fix, ("scans",))
