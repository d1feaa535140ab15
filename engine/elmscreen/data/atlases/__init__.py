"""Region names, label codes, networks or lobes, and centres of the built-in atlases.

docs/inputs.md credits each atlas and the source of its table.
"""

import csv
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from elmscreen.data.cohort import Region

_PARCELS = range(100, 1001, 100)
_N_SUPPLEMENT = 56
_NOT_IN_DKT = ("bankssts", "frontalpole", "temporalpole")


class BuiltIn(NamedTuple):
    title: str
    size: int


BUILT_IN = {
    "aal90": BuiltIn("AAL-90", 90),
    "aal116": BuiltIn("AAL-116", 116),
    "desikan68": BuiltIn("Desikan-Killiany", 68),
    "dkt62": BuiltIn("DKT", 62),
    "destrieux148": BuiltIn("Destrieux", 148),
    "aseg45": BuiltIn("FreeSurfer's aseg", 45),
    "harvardoxford111": BuiltIn("Harvard-Oxford, as in ABIDE", 111),
    "craddock200": BuiltIn("Craddock 200", 200),
    "brainnetome246": BuiltIn("Brainnetome 246", 246),
    "power264": BuiltIn("Power 264", 264),
    "gordon333": BuiltIn("Gordon 333", 333),
    "glasser360": BuiltIn("Glasser 360, left first", 360),
    "glasser360rl": BuiltIn("Glasser 360, right first", 360),
    **{
        f"schaefer{size}n{networks}": BuiltIn(f"Schaefer {size}, {networks} networks", size)
        for size in _PARCELS
        for networks in (7, 17)
    },
    **{f"4s{n}": BuiltIn(f"4S{n}", n) for n in (size + _N_SUPPLEMENT for size in _PARCELS)},
}
ATLASES = {key: atlas.title for key, atlas in BUILT_IN.items()}

_Row = dict[str, str]


@cache
def _table(name: str) -> list[_Row]:
    return list(csv.DictReader((files(__name__) / f"{name}.csv").read_text("utf-8").splitlines()))


def _schaefer(size: int, networks: str, prefix: str) -> list[_Row]:
    rows = [row for row in _table("schaefer") if row["parcels"] == str(size)]
    if networks == "17":
        rows.sort(key=lambda row: int(row["index_17"]))
    names = [row[f"name_{networks}"] for row in rows]
    return [
        row | {"name": prefix + name, "lobe": name.split("_")[1]}
        for row, name in zip(rows, names, strict=True)
    ]


@cache
def _rows(atlas: str) -> list[_Row]:
    size = BUILT_IN[atlas].size
    if atlas == "aal90":
        return _table("aal116")[:size]
    if atlas == "dkt62":
        return [row for row in _table("desikan68") if not row["name"].endswith(_NOT_IN_DKT)]
    if atlas == "glasser360rl":
        rows = [row | {"code": ""} for row in _table("glasser360")]
        return rows[size // 2 :] + rows[: size // 2]
    if atlas.startswith("schaefer"):
        networks = atlas.rpartition("n")[2]
        return _schaefer(size, networks, f"{networks}Networks_")
    if atlas.startswith("4s"):
        return _schaefer(size - _N_SUPPLEMENT, "7", "") + _table("supplement56")
    return _table(atlas)


def atlas_regions(atlas: str) -> list[Region]:
    """A region's ``lobe`` is its network, where the atlas has networks."""
    regions = []
    for row in _rows(atlas):
        x, y, z = (float(row[axis]) if row.get(axis) else None for axis in "xyz")
        regions.append(Region(row["name"], row["lobe"], x, y, z))
    return regions


def atlas_codes(atlas: str) -> list[str]:
    """The regions' values in the atlas image, which some pipelines use as column names."""
    return [row.get("code") or str(number) for number, row in enumerate(_rows(atlas), 1)]


def atlas_aliases(atlas: str) -> list[str]:
    """The regions' names in pipelines that have names of their own for them."""
    return [row.get("alias", row["name"]) for row in _rows(atlas)]
