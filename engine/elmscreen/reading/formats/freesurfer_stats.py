"""A FreeSurfer or FastSurfer subjects folder: <id>/stats/?h.aparc*.stats and aseg.stats."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
from natsort import natsorted

from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading.features import morphometry
from elmscreen.reading.features.atlases import Atlas
from elmscreen.reading.features.file_names import folder_column
from elmscreen.reading.features.ids import named_scans
from elmscreen.reading.features.measurements import Measurements
from elmscreen.reading.features.morphometry import ASEG, STATS_COLUMNS, Measure
from elmscreen.reading.formats.interface import Format, Inventory, Order
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.sources import Source
from elmscreen.reading.text.decoding import decode
from elmscreen.reading.text.numbers import NumberFormat
from elmscreen.reading.vocabulary import find_name

# A prefix is the subject's id, where files were renamed to share one folder.
_FILE = re.compile(r"(?:(.+)[_.-])?(?:([lr]h)\.(aparc.*)|(aseg|aseg\+DKT))\.stats")
_DKT = re.compile(r"aparc\.DKTatlas(40|\.mapped)?")
_REVISIONS = {"1.72": "5", "1.79": "6"}


@dataclass
class _Subject:
    values: dict[Measure, float] = field(default_factory=dict)
    summaries: dict[str, str] = field(default_factory=dict)
    version: str = ""


def _parse(source: Source, measures: Sequence[str], into: _Subject, log: ProblemLog) -> None:
    side = (_FILE.fullmatch(source.base) or [None] * 3)[2]
    header: list[str] = []
    n_rows = 0
    for number, line in enumerate(decode(source.name, source.read(), log).splitlines(), 1):
        words = line.lstrip("# ").split()
        if not words:
            continue
        if not line.startswith("#"):
            if len(words) != len(header):
                cause = f"Line {number} does not fit the columns that the ColHeaders line names."
                raise InputError(Problem(cause, "Run the subject again, or go on without it."))
            row = dict(zip(header, words, strict=True))
            n_rows += 1
            if side is None and ASEG in measures:
                into.values[morphometry.segment(row["StructName"])] = float(row["Volume_mm3"])
            for name in measures if side else ():
                if name != ASEG and (
                    key := morphometry.cortical(str(side), row["StructName"], name)
                ):
                    into.values[key] = float(row[STATS_COLUMNS[name]])
        elif words[0] == "ColHeaders":
            header = words[1:]
        elif words[0] == "Measure":
            # Version 6 lacks a comma in one line, so the value is counted from the right.
            fields = line.split(",")
            name = fields[1].split()[0]
            per_side = name in ("NumVert", "WhiteSurfArea", "MeanThickness")
            name = morphometry.head_size(name) or (f"{side}_{name}" if per_side else name)
            into.summaries[name] = fields[-2]
        elif words[0] == "cvs_version" and side and len(words) > 1:
            revision = words[3] if words[1] == "$Id:" else None
            into.version = _REVISIONS.get(revision, "") if revision else words[1]
    if not n_rows:
        raise InputError(
            Problem("It lists no regions.", "Run the subject again, or go on without it.")
        )


def _parcellation(present: set[str], log: ProblemLog) -> str | None:
    """Desikan if it is there. The pial files have the same regions but other areas."""
    wanted = log.options.variant
    if wanted:
        chosen = find_name(wanted, present) or next(
            (name for name in sorted(present) if wanted.casefold() in name.casefold()), None
        )
    else:
        usable = present - {"aparc.pial"}
        chosen = "aparc" if "aparc" in present else usable.pop() if len(usable) == 1 else None
    if chosen:
        log.heed("variant")
    if present and chosen is None:
        cause = f"The subjects have these parcellations: {listing(sorted(present))}."
        raise InputError(
            Problem(cause, "Choose one.", option="variant", choices=tuple(sorted(present)))
        )
    return chosen


def subject_folder(source: Source) -> tuple[str, ...]:
    folders = source.folders
    return tuple(folders[:-1] if folders[-1:] == ["stats"] else folders)


def _files_by_subject(sources: Sequence[Source]) -> dict[tuple[str, ...], dict[str, Source]]:
    files: dict[tuple[str, ...], dict[str, Source]] = defaultdict(dict)
    for source in sources:
        folder = subject_folder(source)
        if folder[-1:] and folder[-1].startswith("fsaverage"):
            continue
        parts = _FILE.fullmatch(source.base)
        if not parts:
            continue
        by_role = files[(*folder, parts[1]) if parts[1] else folder]
        role = f"{parts[2]}.{_DKT.sub('aparc.DKTatlas', parts[3])}" if parts[2] else parts[4]
        if role in by_role and by_role[role].base == source.base:
            cause = "Several subjects' files have this name, and no folder tells them apart."
            fix = "Give the subjects folder itself, or a zip of it."
            raise InputError(Problem(cause, fix, source.name))
        by_role[role] = source
    return files


def read_stats(sources: Sequence[Source], log: ProblemLog) -> Measurements:
    files = _files_by_subject(sources)
    roles = {role for by_role in files.values() for role in by_role}
    parcellation = _parcellation({role[3:] for role in roles if "aparc" in role}, log)
    default = morphometry.PAPER_MEASURES if parcellation else (ASEG,)
    measures = morphometry.wanted_measures(log.options) or list(default)
    needed = [role for side in ("lh", "rh") if (role := f"{side}.{parcellation}") in roles]
    needed = needed * (measures != [ASEG]) + [ASEG] * (ASEG in measures)

    ids, subjects, folders = [], [], []
    for folder in natsorted(files):
        by_role, subject = files[folder], _Subject()
        if "aseg+DKT" in by_role:
            by_role.setdefault(ASEG, by_role["aseg+DKT"])
        name = folder[-1].removesuffix(".zip") if folder else "subject"
        if lacking := [f"{role}.stats" for role in needed if role not in by_role]:
            cause = f"The subject has no {' or '.join(lacking)}."
            log.skippable(Problem(cause, "Add it, or go on without the subject.", name))
            continue
        n_read, wanted = 0, [role for role in dict.fromkeys([*needed, ASEG]) if role in by_role]
        for role in wanted:
            with log.reading(by_role[role].name):
                _parse(by_role[role], measures, subject, log)
                n_read += 1
        if n_read == len(wanted):
            ids.append(name)
            folders.append(folder[:-1])
            subjects.append(subject)
    keys = list(dict.fromkeys(key for subject in subjects for key in subject.values))
    if not keys:
        cause = "No subject has complete ?h.aparc.stats or aseg.stats files."
        raise InputError(Problem(cause, "Give the subjects folder that recon-all wrote."))

    versions = Counter(subject.version or "unknown" for subject in subjects)
    made_by = listing(f"{version} ({counted(n, 'subject')})" for version, n in versions.items())
    log.note(f"Read {', '.join(measures)} from {listing(needed)}; FreeSurfer {made_by}.")
    if len(versions) > 1:
        fix = "Values differ between versions: use freesurfer_version as a covariate."
        log.warn(f"The subjects come from several FreeSurfer versions: {made_by}.", fix)
    X = np.array([[subject.values.get(key, np.nan) for key in keys] for subject in subjects])
    X, features = morphometry.regional_features(X, keys, ids, log)
    extras = {
        name: NumberFormat().tidy(subject.summaries.get(name, "") for subject in subjects)
        for name in dict.fromkeys(name for subject in subjects for name in subject.summaries)
    }
    extras["freesurfer_version"] = [f"v{s.version}" if s.version else "" for s in subjects]
    scans = named_scans(ids)
    extras |= folder_column(folders, scans.people)
    return Measurements(kind="freesurfer", scans=scans, X=X, features=features, extras=extras)


class FreeSurferStats(Format):
    order = Order.BINARY
    reads_folders = True
    junk_folders = ("surf",)

    def set_aside(self, others: Sequence[Source], outputs: Collection[Source]) -> list[Source]:
        """A subject's folder holds hundreds of files, of which only the stats matter."""
        stats = [source for source in others if source.suffix == ".stats"]
        subjects = {subject_folder(s) for s in stats if s.folders[-1:] == ["stats"]}
        return stats + [
            source
            for source in (others if subjects else ())
            if any(tuple(source.folders[:n]) in subjects for n in range(1, len(source.folders) + 1))
            and source.suffix != ".stats"
        ]

    def measure(
        self, inventory: Inventory, atlas: Atlas | None, log: ProblemLog
    ) -> Measurements | None:
        stats = [source for source in inventory.set_aside[self] if source.suffix == ".stats"]
        return read_stats(stats, log) if stats else None


FORMAT = FreeSurferStats()
