"""Pipelines that name their files as BIDS derivatives: XCP-D, HALFpipe, C-PAC and QSIRecon."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

import numpy as np

from elmscreen.problems import InputError
from elmscreen.reading.features.frames import MOTION, Frame
from elmscreen.reading.formats.interface import File, Format, Output
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.sources import Source
from elmscreen.reading.text.decoding import decode
from elmscreen.reading.text.numbers import NumberFormat
from elmscreen.reading.vocabulary import folded

_DATA = re.compile(
    r"sub-[^_]+(_[a-zA-Z]+-[^_]+)*_(relmat|conmat|boldmap|correlations|timeseries|matrix"
    r"|connectivity)"
)
_SCAN = re.compile(r"(?:^|_)((?:sub|ses|run|dir)-[^_]+)")
_RUN = re.compile(r"_(?:run|dir)-[^_]+")
_ACQUISITION = re.compile(r"_acq-([^_]+)")
_LESS_USUAL = re.compile(
    r"_boldmap$|desc-\d+volumes|covariance|Partial|Afni|SpatReg", re.IGNORECASE
)
_SOURCE_ENTITIES = re.compile(r"(?:^|_)((?:sub|ses|task|acq|run|dir)-[^_]+)")
_WORKING_FOLDERS = frozenset(["sourcedata", "rawdata", "nipype", "work", "working", "log", "logs"])
_OTHER_FOLDERS = frozenset(["atlases", "reports", "grouplevel", "figures", "code"])
_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".sav", ".dta", ".stats")
_MOTION_FILES = [
    re.compile(ending + "$")
    for ending in (
        r"_(qc|quality)\.[ct]sv",
        r"_timeseries\.json",
        r"_motion\.tsv",
        r"FDPower_motion\.1D",
        r"FDJenkinson_motion\.1D",
        r"_desc-confounds_timeseries\.tsv",
    )
]
_MOTION_COLUMNS = ("meanfd", "framewisedisplacementfiltered", "framewisedisplacement")


def _is_data(source: Source) -> bool:
    if source.suffix == ".json" or not (name := _DATA.fullmatch(source.stem)):
        return False
    if name[2] == "timeseries":
        return "_atlas-" in source.stem or "_seg-" in source.stem
    if name[2] == "matrix":  # HALFpipe's task models have design matrices.
        return source.stem.endswith(("desc-correlation_matrix", "desc-covariance_matrix"))
    return name[2] != "connectivity" or source.suffix == ".mat"


class _Scan(NamedTuple):
    source: Source
    name: str
    acquisition: str


def _variants(sources: Sequence[Source]) -> dict[str, list[_Scan]]:
    """People may differ in ``acq-``. It tells outputs apart only if one scan has several."""
    alike: dict[str, list[_Scan]] = defaultdict(list)
    for source in filter(_is_data, sources):
        parts = _SCAN.split(source.stem)
        rest = "".join(parts[::2])
        acquisition = _ACQUISITION.search(rest)
        scan = _Scan(source, "_".join(parts[1::2]), acquisition[0] if acquisition else "")
        alike[rest.replace(scan.acquisition, "")].append(scan)
    variants: dict[str, list[_Scan]] = defaultdict(list)
    for rest, scans in alike.items():
        if len({(s.name, s.acquisition) for s in scans}) == len({s.name for s in scans}):
            variants[rest.lstrip("_")] = scans
        else:
            for scan in scans:
                variants[_SCAN.sub("", scan.source.stem).lstrip("_")].append(scan)
    return variants


def _whole_scans(scans: list[_Scan]) -> list[_Scan]:
    """Where runs were combined: the combined files, and the runs of those who have only one."""
    if not any("_run-" in scan.name or "_dir-" in scan.name for scan in scans):
        return scans
    sessions = [_RUN.sub("", scan.name) for scan in scans]
    names: dict[str, set[str]] = defaultdict(set)
    for scan, session in zip(scans, sessions, strict=True):
        names[session].add(scan.name)
    if not any(session in runs and len(runs) > 1 for session, runs in names.items()):
        return scans
    return [
        scan._replace(name=session) if len(names[session]) == 1 else scan
        for scan, session in zip(scans, sessions, strict=True)
        if scan.name == session or session not in names[session]
    ]


def _mean_displacement(source: Source, log: ProblemLog) -> float | None:
    text = decode(source.name, source.read(), log)
    if source.suffix == ".json":
        return float(json.loads(text)["FDMean"])
    lines = text.splitlines()
    if source.suffix != ".1d":
        mark = "," if source.suffix == ".csv" else "\t"
        header = list(map(_folded, lines[0].split(mark)))
        place = header.index(next(name for name in _MOTION_COLUMNS if name in header))
        lines = [line.split(mark, place + 1)[place] for line in lines[1:] if line]
    values = NumberFormat().numbers(lines)[0]
    return float(np.nanmean(values)) if np.isfinite(values).any() else None


_folded = lru_cache(maxsize=1000)(folded)


def _motion(file: File) -> float | None:
    """The scan's mean framewise displacement, or the mean over the runs that it is made of."""
    entities = set(_SOURCE_ENTITIES.findall(file.source.stem))
    subject = file.source.stem.partition("_")[0] + "_"
    names = [name for name in file.neighbours if name.startswith(subject)]
    for ending in _MOTION_FILES:
        by_run = {
            run: file.neighbours[name]
            for name in sorted(filter(ending.search, names))
            if (run := frozenset(_SOURCE_ENTITIES.findall(name))) >= entities
        }
        exact = by_run.get(frozenset(entities))
        # Motion is a bonus: a file that lacks it, or was never fetched, stops nothing.
        with suppress(InputError, ValueError, LookupError, TypeError, StopIteration):
            means = [
                _mean_displacement(s, file.log) for s in ([exact] if exact else by_run.values())
            ]
            if means and None not in means:
                return fmean(mean or 0 for mean in means)
    return None


class Bids(Format):
    junk_names = (
        r"sub-.*_(outliers|design|bold|reho|alff|coverage|morph|dseg|events|xfm|scans|sessions)"
        r"\.(tsv|txt|mat)",
        r"sub-.*desc-(movementParameters|motionParams|powerParams|maxDisplacement)_motion\..*",
        r"sub-.*_(regressors|mixing|AROMAnoiseICs)\..*",
        r"(crash-.*|report(vals|exec|preproc|error)|err|log|pypeline)\.(txt|js|pklz|lock)",
    )
    junk_folders = (
        r"sub-[^/]+/(ses-[^/]+/)?(figures|log)",
        r"(log|working)/pipeline_[^/]+",
        "nipype",
    )
    wanted_names = (r"sub-.*_feature-.*_timeseries\.json",)

    def outputs(self, sources: Sequence[Source]) -> dict[Source, Output]:
        outputs: dict[Source, Output] = {}
        for variant, scans in _variants(sources).items():
            series, rank = variant.endswith("timeseries"), len(_LESS_USUAL.findall(variant))
            outputs |= {
                s.source: Output(variant, s.name, series, rank) for s in _whole_scans(scans)
            }
        return outputs

    def set_aside(self, others: Sequence[Source], outputs: Collection[Source]) -> list[Source]:
        """All but the tables and FreeSurfer folders that a user may have put beside the data."""
        if not outputs:
            return [source for source in others if source.suffix == ".json"]
        usual = set(next(iter(outputs)).folders)
        working, other = _WORKING_FOLDERS - usual, _OTHER_FOLDERS - usual
        return [
            source
            for source in others
            if not working.isdisjoint(source.folders)
            or (
                source.suffix != ".stats"
                and (
                    source.base.startswith(("sub-", "atlas-", "seg-", "tpl-", "desc-", "study-"))
                    or source.suffix not in _TABLES
                    or any(name in other or name.startswith("sub-") for name in source.folders)
                )
            )
        ]

    def describe(self, frame: Frame, file: File) -> Frame:
        facts = {}
        if (motion := _motion(file)) is not None:
            facts[MOTION] = f"{motion:.6g}"
        if acquisition := _ACQUISITION.search(file.source.stem):
            facts["acq"] = acquisition[1]
        return replace(frame, facts=facts)


FORMAT = Bids()
