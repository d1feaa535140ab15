"""Two cohorts of the same people as one, such as connectivity and morphometry."""

from dataclasses import replace

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.cohort import Cohort
from elmscreen.data.flow import Sieve
from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading import limits
from elmscreen.reading.features.ids import IdIndex, named_scans, same_people
from elmscreen.reading.labels.groups import group_names
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.vocabulary import same_word


def _pairs(first: Cohort, second: Cohort) -> list[tuple[int, int]]:
    """Rows of the same subject. Either cohort may be the one that spells ids at more length."""
    matches = [
        IdIndex(theirs.subjects).best(named_scans(ours.subjects))
        for ours, theirs in ((first, second), (second, first))
    ]
    match = max(matches, key=lambda match: match.n_matched)
    if match.merged:
        cause = f"Without zeros, case and prefix, these ids are the same: {listing(match.merged)}."
        raise InputError(Problem(cause, "Spell the ids alike in both."))
    pairs = [(row, rows[0]) for row, rows in enumerate(match.rows) if rows]
    if not pairs:
        ids = f"{listing(first.subjects, 3)} against {listing(second.subjects, 3)}"
        raise InputError(Problem(f"The two sets share no subject: {ids}.", "Use the same ids."))
    return pairs if match is matches[0] else sorted((a, b) for b, a in pairs)


def _ends(cohort: Cohort, offset: int) -> Array:
    if cohort.feature_regions is None:
        return np.full((len(cohort.features), 2), -1)
    return np.where(cohort.feature_regions < 0, -1, cohort.feature_regions + offset)


def _meanings(cohort: Cohort) -> dict[str, set[str]]:
    """The values of the label column that each label stands for, after renaming and merging."""
    meanings = {same_word(label): set[str]() for label in cohort.labels or []}
    values = list(cohort.all_labels)
    for value, name in group_names(cohort.options.get("groups", []), values).items():
        meanings.setdefault(same_word(name), set()).add(same_word(value))
    return meanings


def _agreed_labels(a: Cohort, b: Cohort, log: ProblemLog) -> Cohort:
    """The cohort whose labels hold: the one whose groups were named, or else the first."""
    if not (a.labels and b.labels):
        return a if a.labels else b
    if b.options.get("groups") and not a.options.get("groups"):
        a, b = b, a
    ours, theirs = _meanings(a), _meanings(b)

    def agree(first: str, second: str) -> bool:
        x, y = same_word(first), same_word(second)
        swapped = x in theirs and y in ours
        return x == y or (not swapped and bool(ours.get(x, set()) & theirs.get(y, set())))

    both = zip(a.subjects, a.labels or [], b.labels or [], strict=True)
    if torn := [name for name, x, y in both if x and y and not agree(x, y)]:
        cause = f"The two sets label these subjects differently: {listing(torn)}."
        raise InputError(Problem(cause, "Read both with the same labels.", items=tuple(torn)))
    if b.positive and not log.options.positive:
        alike = [label for label in sorted({*(a.labels or [])}) if agree(label, b.positive)]
        if a.positive is None and len(alike) == 1:
            return replace(a, positive=alike[0])
        if a.positive and a.positive not in alike:
            cause = f"One set takes {a.positive} for the patients, and the other {b.positive}."
            log.ask("positive", cause, "Name the positive class.", [a.positive, *alike])
    return a


def join(first: Cohort, second: Cohort, log: ProblemLog) -> Cohort:
    """Labels, sites and the rest come from the first cohort that has them."""
    if first.tangent_regions and second.tangent_regions:
        cause = "Two tangent cohorts cannot be joined."
        raise InputError(Problem(cause, "Read one of them with Pearson or partial connectivity."))
    if second.tangent_regions:  # The matrix must be the first features.
        first, second = second, first
    pairs = _pairs(first, second)
    limits.check_shape(len(pairs), len(first.features) + len(second.features))
    rows = [[pair[side] for pair in pairs] for side in (0, 1)]
    alone = [
        name
        for cohort, used in ((first, set(rows[0])), (second, set(rows[1])))
        for row, name in enumerate(cohort.subjects)
        if row not in used
    ]
    if alone:
        cause = f"In only one of the two sets of features: {counted(len(alone), 'subject')}"
        fix = "Add their files, or go on without them."
        log.skippable(Problem(f"{cause} ({listing(alone)}).", fix, items=tuple(alone)))
    if len(set(rows[0])) < len(pairs):
        names = [second.subjects[row] for row in rows[1]]
        a = replace(first.take(rows[0]), subjects=names)
    else:
        a = first.take(rows[0])
    b = second.take(rows[1])
    labelled = _agreed_labels(a, b, log)
    if set(a.features) & set(b.features):
        b = replace(b, features=[f"{name} (2)" for name in b.features])
    regions = list({region.name: region for region in [*a.regions, *b.regions]}.values())
    place = {region.name: index for index, region in enumerate(regions)}
    moved = np.array([place[region.name] for region in [*a.regions, *b.regions]] + [-1])
    ends = moved[np.vstack([_ends(a, 0), _ends(b, len(a.regions))])]
    matched = a if a.matched_sets or not b.matched_sets else b
    joined = replace(
        a,
        X=np.hstack([a.X, b.X]),
        features=a.features + b.features,
        kind="joined",
        regions=regions,
        feature_regions=ends if regions else None,
        people=same_people(a.subjects, a.people, b.people),
        covariates=b.covariates | a.covariates,
        demographics=b.demographics | a.demographics,
        trait_columns=b.trait_columns | a.trait_columns,
        phenotypes=b.phenotypes | a.phenotypes,
        matched_sets=matched.matched_sets,
        matched_on=matched.matched_on,
        calipers=matched.calipers,
        before_matching=matched.before_matching,
        flow=labelled.flow,
        options=b.options | a.options,
        columns=b.columns | a.columns,
        table_columns=list(dict.fromkeys(a.table_columns + b.table_columns)),
        synthetic=a.synthetic or b.synthetic,
        labels=labelled.labels,
        positive=labelled.positive,
        all_labels=labelled.all_labels,
        continuous=labelled.continuous,
        sites=a.sites or b.sites,
    )
    return Sieve(joined, "In only one of the sets of features").cohort()
