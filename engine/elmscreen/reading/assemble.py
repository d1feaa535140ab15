"""From measurements and a label table to a cohort."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from elmscreen.data.cohort import Cohort
from elmscreen.problems import InputError, counted, listing
from elmscreen.reading.findings import Findings
from elmscreen.reading.ids import ScanNames, id_key
from elmscreen.reading.measurements import Measurements
from elmscreen.reading.phenotypes import Phenotypes, match_rows
from elmscreen.reading.repeats import settle_repeats
from elmscreen.reading.roles import Roles
from elmscreen.reading.sheet import Sheet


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


def assemble(
    data: Measurements, sheet: Sheet | None, findings: Findings, *, required: bool
) -> Cohort:
    """``required``: the user named ``sheet`` as the label table; else it was only found nearby."""
    options, scans = findings.options, data.scans
    table: Phenotypes | None = None
    if sheet is not None:
        try:
            table = match_rows(scans, sheet, findings)
            scans = table.scans
        except InputError as question:
            findings.add(*question.problems)
            return Cohort(
                X=data.X, subjects=scans.names, features=data.features.names, kind=data.kind
            )
    roles = Roles(table, data.extras, findings)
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
        options=options.given(),
        columns=roles.used,
        table_columns=roles.names,
        all_labels=dict(sorted(Counter(filter(None, labels or [])).most_common(100))),
    )

    keep = np.array([bool(found) for found in rows] if rows else [True] * len(people))
    if outside := [row for row, label in enumerate(grouped or []) if label is None and keep[row]]:
        names = [scans.names[row] for row in outside]
        findings.note(
            f"Left out {counted(len(names), 'subject')} outside the chosen groups.", names
        )
        keep[outside] = False
    if excluded := {id_key(name) for name in options.exclude}:
        keys = [{id_key(a), id_key(b)} for a, b in zip(scans.names, scans.people, strict=True)]
        gone = [row for row, own in enumerate(keys) if own & excluded]
        names = [scans.names[row] for row in gone]
        findings.note(f"Left out, as you asked: {listing(names) or 'nobody'}.", names)
        if unknown := sorted(excluded.difference(*keys)):
            findings.ask(
                "exclude", f"There is no subject {listing(unknown)}.", "Check the spelling."
            )
        keep[gone] = False
    own_rows = rows is not None and len({tuple(found) for found in rows if found}) == sum(
        map(bool, rows)
    )
    kept = np.flatnonzero(keep).tolist()
    ask = data.from_files and not own_rows and "person_column" not in cohort.columns
    if ask:
        _ask_about_shared_ids(scans, people, kept, findings)
    sessions = roles.sessions() or [""] * len(people)
    visits = [(sessions[row], scans.names[row]) for row in kept]
    cohort = settle_repeats(cohort.take(kept), visits, findings, ask=ask)
    if not cohort.labels and options.label_column is None:
        for option in ("positive", "groups"):
            if getattr(options, option):
                cause = f"The option {option} names labels, and no labels were found."
                findings.ask("label_column", cause, "Name the label table and column.", roles.names)
    if cohort.labels and roles.is_continuous(cohort.labels):
        return replace(cohort, continuous=True, all_labels={})
    return replace(cohort, positive=roles.positive(cohort.labels) if cohort.labels else None)


def _ask_about_shared_ids(
    scans: ScanNames, people: Sequence[str], kept: Sequence[int], findings: Findings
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
    if doubtful and findings.options.namesakes != "scans":
        cause = f"Only a shared id ties these files together: {listing(doubtful)}."
        fix = (
            "If they are scans of the same measure, say so. For different measures, give as the"
            " variant the first word of the names to read. Different people need different ids."
        )
        findings.ask("namesakes", cause, fix, ("scans",))
