"""What a user should know about a cohort before running it. Only a limit blocks."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from elmscreen.arrays import Array
from elmscreen.data.cohort import Cohort
from elmscreen.preprocessing.gaps import centred
from elmscreen.problems import counted, listing
from elmscreen.reading import limits
from elmscreen.reading.features.ids import same_people
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.selection.quality import lost_regions

# On fewer features than this, different people can have the same values.
_FINGERPRINT = 10
_OUTLIER_SAMPLE = 2000
_LARGEST = 1e30


def cleaned(cohort: Cohort, log: ProblemLog) -> Cohort:
    """With infinite values missing, and duplicates one person."""
    limits.check_names(cohort.features, "a feature's name")
    limits.check_names(cohort.subjects, "a subject's id")
    limits.check_names([*(cohort.labels or []), *(cohort.sites or [])], "a label or a site")
    X = cohort.X
    if (infinite := (X > _LARGEST) | (X < -_LARGEST)).any():
        X[infinite] = np.nan
        who = _who(cohort, infinite.any(axis=1))
        log.warn(f"Infinite values count as missing, in {listing(who)}.", items=who)
    return _duplicates(cohort, log)


def check(cohort: Cohort, log: ProblemLog) -> None:
    """Of the subjects that the rules and matching left."""
    X = cohort.X
    _missing(cohort, np.isnan(X), log)
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    if len(X) > 1 and (flat := [cohort.features[i] for i in np.flatnonzero(~(low < high))]):
        cause = f"{counted(len(flat), 'feature')} the same in everyone: {listing(flat, 4)}."
        log.warn(f"Constant: {cause}", "They cannot tell groups apart.", flat[:1000])
    _outliers(cohort, log)
    _labels(cohort, log)


def _who(cohort: Cohort, rows: ArrayLike) -> list[str]:
    return [cohort.subjects[row] for row in np.flatnonzero(rows)]


def _missing(cohort: Cohort, missing: Array, log: ProblemLog) -> None:
    if not missing.any():
        return
    who = _who(cohort, missing.any(axis=1))
    cause = f"{counted(int(missing.sum()), 'missing value')} in {counted(len(who), 'subject')}"
    fix = "Each takes the mean of its feature among the training subjects."
    log.warn(f"{cause}: {listing(who)}.", fix, who)
    if hollow := _who(cohort, missing.mean(axis=1) > 0.5):
        cause = f"More than half of the values are missing in {listing(hollow)}."
        log.warn(cause, "Consider leaving them out.", hollow, "exclude")
    if (ends := cohort.feature_regions) is None:
        return
    lost = lost_regions(cohort, missing & (ends[:, 1] >= 0))
    silent = []
    for row in np.flatnonzero(lost.any(axis=1)):
        names = [cohort.regions[region].name for region in np.flatnonzero(lost[row])]
        silent.append(f"{cohort.subjects[row]} ({listing(names, 20)})")
    if silent:
        cause = f"Regions are constant or absent in {counted(len(silent), 'subject')}"
        log.warn(f"{cause}: {listing(silent, 20)}.", "Their connections are missing.", silent)


def _outliers(cohort: Cohort, log: ProblemLog) -> None:
    """Subjects whose distance from the median subject is far above everyone else's."""
    if len(cohort.X) < 8:
        return
    X = cohort.X[:, :: 1 + cohort.X.shape[1] // _OUTLIER_SAMPLE]
    X = centred(X)
    away = np.abs(X - np.median(X, axis=0))
    scale = np.median(away, axis=0)
    if not (scale > 0).any():
        return
    distance = (away[:, scale > 0] / scale[scale > 0]).mean(axis=1)
    middle = np.median(distance)
    far = distance > max(2 * middle, middle + 7.5 * np.median(np.abs(distance - middle)))
    if who := _who(cohort, far):
        cause = f"Outliers, far from the other subjects: {listing(who)}."
        log.warn(cause, "Check their processing and units, or leave them out.", who, "exclude")


def _labels(cohort: Cohort, log: ProblemLog) -> None:
    if cohort.labels is None:
        return
    if who := _who(cohort, np.array(cohort.labels) == ""):
        cause = f"The label is empty for {counted(len(who), 'subject')}: {listing(who)}."
        log.warn(cause, "Runs leave them out.", who)
    if cohort.sites is None:
        return
    classes: dict[str, set[str]] = defaultdict(set)
    for site, label in zip(cohort.sites, cohort.labels, strict=True):
        classes[site] |= {label} - {""}
    column = cohort.columns["site_column"]
    log.note(f"{column} gives {counted(len(classes), 'site')}. Runs remove each site's mean.")
    alone = sorted(site for site, labels in classes.items() if len(labels) == 1)
    if alone and not cohort.continuous:
        cause = f"These sites hold one group only: {listing(alone)}."
        log.warn(cause, "Site and diagnosis cannot be told apart there.", alone)


def _duplicates(cohort: Cohort, log: ProblemLog) -> Cohort:
    X = cohort.X
    if X.shape[1] < _FINGERPRINT:
        return cohort
    # The same scan saved twice may differ in its last digits, and in nothing else.
    sample = X[:, :: 1 + X.shape[1] // _OUTLIER_SAMPLE]
    rounded = np.nan_to_num(sample, nan=_LARGEST).astype(np.float32) + np.float32(0)
    prints = [
        hashlib.sha1(row.tobytes(), usedforsecurity=False).digest()
        if np.unique(row[:200]).size >= _FINGERPRINT
        else None
        for row in rounded
    ]
    copies = defaultdict(list)
    for name, key, n in zip(cohort.subjects, prints, map(Counter(prints).get, prints), strict=True):
        if key and n != 1:
            copies[key].append(name)
    if not copies:
        return cohort
    groups = [" = ".join(names) for names in copies.values()]
    fix = "They count as one person, so that no copy is tested on a model that saw the other."
    log.warn(f"Duplicates, with identical values: {listing(groups)}.", fix, groups, "exclude")
    return replace(cohort, people=same_people(cohort.subjects, cohort.people, prints))
