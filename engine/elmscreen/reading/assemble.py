"""From measurements and a label table to a cohort."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from elmscreen.data.cohort import Cohort
from elmscreen.problems import InputError, counted, listing
from elmscreen.reading.findings import Findings
from elmscreen.reading.ids import id_key
from elmscreen.reading.measurements import Measurements
from elmscreen.reading.phenotypes import Phenotypes, match_rows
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
    cohort = cohort.take(np.flatnonzero(keep).tolist())
    cohort = _repeats(cohort, findings, ask=data.from_files and not own_rows)
    if cohort.labels and roles.is_continuous(cohort.labels):
        return replace(cohort, continuous=True, all_labels={})
    return replace(cohort, positive=roles.positive(cohort.labels) if cohort.labels else None)


def _repeats(cohort: Cohort, findings: Findings, *, ask: bool) -> Cohort:
    """Keep, average or thin out the scans that share a person and a label."""
    options, people = findings.options, cohort.people or []
    scans: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row, person in enumerate(people):
        scans[person, cohort.labels[row] if cohort.labels else ""].append(row)
    counts = Counter(people)
    repeated = [
        name for name, person in zip(cohort.subjects, people, strict=True) if counts[person] > 1
    ]
    if not repeated:
        return cohort
    cause = f"Some people have several scans: {listing(repeated)}."
    if options.repeats is None and ask and "person_column" not in cohort.columns:
        fix = "Keep them all (a person's scans stay in one fold), average them, or take the first."
        findings.ask("repeats", cause, fix, ("keep", "average", "first"))
    if options.repeats in (None, "keep"):
        findings.note(f"{cause} Each person's scans stay in one fold.", repeated)
        return cohort
    groups = list(scans.values())
    first = cohort.take([rows[0] for rows in groups])
    if options.repeats == "first":
        findings.note(f"{cause} Only the first of each is used.", repeated)
        return first
    findings.note(f"{cause} They are averaged.", repeated)
    X = np.array(
        [np.ma.masked_invalid(cohort.X[rows]).mean(axis=0).filled(np.nan) for rows in groups]
    )
    return replace(first, X=X)
