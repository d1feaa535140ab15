"""FreeSurfer's and ENIGMA's names for regions and measures, and what a zero means in each."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from natsort import natsort_key

from elmscreen.arrays import Array
from elmscreen.data.atlases import atlas_regions
from elmscreen.data.cohort import Region
from elmscreen.data.features import Features
from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading.features.atlases import known_regions
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.vocabulary import folded

STATS_COLUMNS = {
    "thickness": "ThickAvg",
    "area": "SurfArea",
    "volume": "GrayVol",
    "foldind": "FoldInd",
    "curvind": "CurvInd",
    "thicknessstd": "ThickStd",
    "meancurv": "MeanCurv",
    "gauscurv": "GausCurv",
    "numvert": "NumVert",
}
"""The measures by their names in tables, with their columns in a stats file."""
PAPER_MEASURES = tuple(STATS_COLUMNS)[:5]
ASEG = "aseg"

_MEASURES = {
    **{name: name for name in (*STATS_COLUMNS, ASEG)},
    **{column.casefold(): name for name, column in STATS_COLUMNS.items()},
    "surfavg": "area",
}
_CORNER = re.compile(r"([lr]h)\.(.+)\.([a-z]+)|measure:(\w+)", re.IGNORECASE)
_CORTICAL = re.compile(rf"([lr])h?_(.+)_({'|'.join(_MEASURES)})", re.IGNORECASE)
_SEGMENT = re.compile(
    r"((?:(?:left|right|ctx|wm|non-wm)-|cc_|\d[a-z]{2}-ventricle|brain-stem|csf|optic-chiasm).*?)"
    r"(?:_(volume|mean|std))?",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"([lr]h?)?(meanthickness(thickness)?|whitesurfarea(area)?|thickness|surfarea|numvert|cortexvol"
    r"|(cortical|cerebral)whitemattervol|surfaceholes)|brainsegvol\w*|subcortgrayvol|totalgrayvol"
    r"|supratentorialvol\w*|maskvol\w*|ventriclechoroidvol"
)
_ESTIMATED_SIZE = re.compile(r"e?tiv|icv|(estimatedtotal)?intracranialvol")
_SEGMENTED_SIZE = re.compile(r"stiv|segmentedtotalintracranialvol")
_ENIGMA_SEGMENTS = {
    "latvent": "Lateral-Ventricle",
    "thal": "Thalamus",
    "caud": "Caudate",
    "put": "Putamen",
    "pal": "Pallidum",
    "hippo": "Hippocampus",
    "amyg": "Amygdala",
    "accumb": "Accumbens-area",
}
_NOT_CORTEX = ("unknown", "corpuscallosum")
# Both are rounded so coarsely that a small region can score 0.
_MAY_BE_ZERO = ("foldind", "curvind")


class Measure(NamedTuple):
    region: str
    measure: str
    cortical: bool

    @property
    def name(self) -> str:
        return f"{self.region}_{self.measure}"


def is_corner(cell: str) -> bool:
    """Whether this is the first cell of a table from aparcstats2table or asegstats2table."""
    return bool(_CORNER.fullmatch(cell))


def is_summary(column: str) -> bool:
    """Whole-brain figures, which would pass head size off as a regional finding."""
    return bool(_SUMMARY.fullmatch(folded(column))) or is_head_size(column)


def head_size(column: str) -> str | None:
    """``eTIV`` or FreeSurfer 8's ``sTIV``, if the column is either under any of its names."""
    key = folded(column)
    return (
        "sTIV"
        if _SEGMENTED_SIZE.fullmatch(key)
        else "eTIV"
        if _ESTIMATED_SIZE.fullmatch(key)
        else None
    )


def is_head_size(column: str) -> bool:
    return head_size(column) is not None


@cache
def _desikan() -> dict[str, Region]:
    return {region.name: region for region in atlas_regions("desikan68")}


def cortical(side: str, region: str, measure: str) -> Measure | None:
    """None for what is not cortex. Spellings that changed between versions become one."""
    if region.casefold() in _NOT_CORTEX:
        return None
    name = f"{side[0].lower()}h_{region.replace('&', '_and_')}"
    return Measure(name.lower() if name.lower() in _desikan() else name, measure, True)


def segment(name: str, measure: str = "volume") -> Measure:
    return Measure(re.sub("-Proper$", "", name, flags=re.IGNORECASE), measure, False)


def parse_column(column: str, corner: str = "", *, bare: bool = False) -> Measure | None:
    """What a table's column measures. With ``bare``, any other name is a region of the corner's."""
    table = _CORNER.fullmatch(corner)
    aseg_measure = table[4].lower() if table and table[4] else None
    if is_summary(column):
        return None
    if parts := _CORTICAL.fullmatch(column):
        return cortical(parts[1], parts[2], _MEASURES[parts[3].casefold()])
    if parts := _SEGMENT.fullmatch(column):
        return segment(parts[1], (parts[2] or aseg_measure or "volume").lower())
    if column[:1] in ("L", "R") and (known := _ENIGMA_SEGMENTS.get(column[1:].lower())):
        return segment(f"{'Left' if column[0] == 'L' else 'Right'}-{known}")
    if not (bare and table):
        return None
    if aseg_measure:
        return segment(column, aseg_measure)
    return cortical(table[1], column.removeprefix(f"{table[1]}_"), table[3].lower())


def wanted_measures(options: CohortOptions) -> list[str]:
    names = [folded(part) for name in options.measures for part in name.split(",")]
    if unknown := [name for name in names if name not in _MEASURES]:
        choices = (*STATS_COLUMNS, ASEG)
        cause, fix = (
            f"There is no measure {listing(unknown)}.",
            f"Choose from: {', '.join(choices)}.",
        )
        raise InputError(Problem(cause, fix, option="measures", choices=choices))
    return [_MEASURES[name] for name in names]


def regional_features(
    X: Array, measures: Sequence[Measure], subjects: Sequence[str], log: ProblemLog
) -> tuple[Array, Features]:
    """The wanted columns in an order that file names do not affect, with false zeros missing."""
    place = {name: index for index, name in enumerate(_desikan())}
    rank = {name: index for index, name in enumerate(STATS_COLUMNS)}

    def order(column: int) -> tuple[object, ...]:
        region, measure, is_cortex = measures[column]
        within = place.get(region, len(place))
        return (
            not is_cortex,
            rank.get(measure, len(rank)),
            measure,
            within,
            natsort_key(region.lower()),
        )

    # aparcstats2table writes 0.0 for a region that a subject lacks. In aseg, 0 counts voxels.
    absent = (X == 0) & [m.cortical and m.measure not in _MAY_BE_ZERO for m in measures]
    names = list(dict.fromkeys(measure.region for measure in measures))
    region_of = np.array([names.index(measure.region) for measure in measures])
    for region in np.unique(region_of[absent.any(axis=0)]):
        in_region = region_of == region
        absent[:, in_region] |= absent[:, in_region].any(axis=1, keepdims=True) & (
            X[:, in_region] == 0
        )
    wanted = wanted_measures(log.options)
    log.heed("measures")
    kept = [
        column
        for column in sorted(range(len(measures)), key=order)
        if not wanted or (measures[column].measure if measures[column].cortical else ASEG) in wanted
    ]
    held = {measures[c].measure if measures[c].cortical else ASEG for c in kept}
    if lacking := [name for name in wanted if name not in held]:
        cause = f"The files do not hold the measure {listing(lacking)}."
        raise InputError(Problem(cause, "Add its files, or choose others.", option="measures"))
    X, absent = np.where(absent, np.nan, X)[:, kept], absent[:, kept]
    if absent.any():
        who = [subjects[row] for row in np.flatnonzero(absent.any(axis=1)).tolist()]
        cause = f"{counted(int(absent.sum()), 'value')} of 0.0 in {listing(who)} count as missing."
        log.note(f"{cause} FreeSurfer writes 0.0 for a region that it did not find.", who)
    names = list(dict.fromkeys(measures[column].region for column in kept))
    return X, Features(
        names=[measures[column].name for column in kept],
        regions=known_regions(names),
        ends=np.array([[names.index(measures[column].region), -1] for column in kept]),
    )
