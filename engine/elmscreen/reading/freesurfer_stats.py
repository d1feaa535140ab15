"""A FreeSurfer or FastSurfer subjects folder: <id>/stats/?h.aparc*.stats and aseg.stats."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from natsort import natsorted

from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading import freesurfer
from elmscreen.reading.findings import Findings
from elmscreen.reading.freesurfer import ASEG, STATS_COLUMNS, Measure
from elmscreen.reading.grid import decode
from elmscreen.reading.ids import named_scans
from elmscreen.reading.measurements import Measurements
from elmscreen.reading.numbers import NumberFormat
from elmscreen.reading.sources import Source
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


def _parse(source: Source, measures: Sequence[str], into: _Subject, findings: Findings) -> None:
    side = (_FILE.fullmatch(source.base) or [None] * 3)[2]
    header: list[str] = []
    n_rows = 0
    for number, line in enumerate(decode(source.name, source.read(), findings).splitlines(), 1):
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
                into.values[freesurfer.segment(row["StructName"])] = float(row["Volume_mm3"])
            for name in measures if side else ():
                if name != ASEG and (
                    key := freesurfer.cortical(str(side), row["StructName"], name)
                ):
                    into.values[key] = float(row[STATS_COLUMNS[name]])
        elif words[0] == "ColHeaders":
            header = words[1:]
        elif words[0] == "Measure":
            # Version 6 lacks a comma in one line, so the value is counted from the right.
            fields = line.split(",")
            name = fields[1].split()[0]
            own = name in ("NumVert", "WhiteSurfArea", "MeanThickness")
            name = "eTIV" if freesurfer.is_head_size(name) else f"{side}_{name}" if own else name
            into.summaries[name] = fields[-2]
        elif words[0] == "cvs_version" and side and len(words) > 1:
            revision = words[3] if words[1] == "$Id:" else None
            into.version = _REVISIONS.get(revision, "") if revision else words[1]
    if not n_rows:
        raise InputError(
            Problem("It lists no regions.", "Run the subject again, or go on without it.")
        )


def _parcellation(found: set[str], findings: Findings) -> str | None:
    """Desikan if it is there. The pial files have the same regions but other areas."""
    wanted = findings.options.variant
    if wanted:
        chosen = find_name(wanted, found) or next(
            (name for name in sorted(found) if wanted.casefold() in name.casefold()), None
        )
    else:
        usable = found - {"aparc.pial"}
        chosen = "aparc" if "aparc" in found else usable.pop() if len(usable) == 1 else None
    if chosen:
        findings.heed("variant")
    if found and chosen is None:
        cause = f"The subjects have these parcellations: {listing(sorted(found))}."
        raise InputError(
            Problem(cause, "Choose one.", option="variant", choices=tuple(sorted(found)))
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
        found = _FILE.fullmatch(source.base)
        if not found:
            continue
        own = files[(*folder, found[1]) if found[1] else folder]
        role = f"{found[2]}.{_DKT.sub('aparc.DKTatlas', found[3])}" if found[2] else found[4]
        if role in own and own[role].base == source.base:
            cause = "Several subjects' files have this name, and no folder tells them apart."
            fix = "Give the subjects folder itself, or a zip of it."
            raise InputError(Problem(cause, fix, source.name))
        own[role] = source
    return files


def read_stats(sources: Sequence[Source], findings: Findings) -> Measurements:
    files = _files_by_subject(sources)
    roles = {role for own in files.values() for role in own}
    parcellation = _parcellation({role[3:] for role in roles if "aparc" in role}, findings)
    default = freesurfer.PAPER_MEASURES if parcellation else (ASEG,)
    measures = freesurfer.wanted_measures(findings.options) or list(default)
    needed = [role for side in ("lh", "rh") if (role := f"{side}.{parcellation}") in roles]
    needed = needed * (measures != [ASEG]) + [ASEG] * (ASEG in measures)

    ids, subjects = [], []
    for folder in natsorted(files):
        own, subject = files[folder], _Subject()
        if "aseg+DKT" in own:
            own.setdefault(ASEG, own["aseg+DKT"])
        name = folder[-1].removesuffix(".zip") if folder else "subject"
        if lacking := [f"{role}.stats" for role in needed if role not in own]:
            cause = f"The subject has no {' or '.join(lacking)}."
            findings.skippable(Problem(cause, "Add it, or go on without the subject.", name))
            continue
        n_read, wanted = 0, [role for role in dict.fromkeys([*needed, ASEG]) if role in own]
        for role in wanted:
            with findings.reading(own[role].name):
                _parse(own[role], measures, subject, findings)
                n_read += 1
        if n_read == len(wanted):
            ids.append(name)
            subjects.append(subject)
    keys = list(dict.fromkeys(key for subject in subjects for key in subject.values))
    if not keys:
        cause = "No subject has complete ?h.aparc.stats or aseg.stats files."
        raise InputError(Problem(cause, "Give the subjects folder that recon-all wrote."))

    versions = Counter(subject.version or "unknown" for subject in subjects)
    made_by = listing(f"{version} ({counted(n, 'subject')})" for version, n in versions.items())
    findings.note(f"Read {', '.join(measures)} from {listing(needed)}; FreeSurfer {made_by}.")
    if len(versions) > 1:
        fix = "Values differ between versions: use freesurfer_version as a covariate."
        findings.warn(f"The subjects come from several FreeSurfer versions: {made_by}.", fix)
    X = np.array([[subject.values.get(key, np.nan) for key in keys] for subject in subjects])
    X, features = freesurfer.regional_features(X, keys, ids, findings)
    extras = {
        name: NumberFormat().tidy(subject.summaries.get(name, "") for subject in subjects)
        for name in dict.fromkeys(name for subject in subjects for name in subject.summaries)
    }
    extras["freesurfer_version"] = [f"v{s.version}" if s.version else "" for s in subjects]
    return Measurements(
        kind="freesurfer", scans=named_scans(ids), X=X, features=features, extras=extras
    )
