"""Naming a matrix's regions: from an atlas, from the files' own headers, or by number."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from fastnumbers import try_float
from natsort import natsorted

from elmscreen.arrays import Array
from elmscreen.data.atlases import ATLASES, atlas_codes, atlas_regions
from elmscreen.data.cohort import Region
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.sources import Source
from elmscreen.reading.text.grid import read_grid
from elmscreen.reading.text.sheet import header_row
from elmscreen.reading.vocabulary import folded

Layout: TypeAlias = tuple[str, ...] | int
"""A scan's region names, or else their number."""

_NAME_COLUMNS = (
    "name",
    "regionname",
    "roiname",
    "labelname",
    "label",
    "region",
    "roi",
    "node",
    "parcel",
)
_CODE_COLUMNS = ("code", "aalcode", "index", "id", "value", "number", "roilabel")


@dataclass(frozen=True)
class Atlas:
    title: str
    regions: list[Region]
    codes: list[str]
    n_used: int
    """AAL-90 is AAL-116 with the first 90 regions used."""

    @property
    def sizes(self) -> set[int]:
        return {self.n_used, len(self.regions)}

    def places(self, names: Sequence[str]) -> list[int] | None:
        """Each name's place here, by name, label code or number; None if they are not ours."""
        keys = [_key(name) for name in names]
        numbers = [str(place + 1) for place in range(len(self.regions))]
        for spellings in ([_key(region.name) for region in self.regions], self.codes, numbers):
            place = {spelling: index for index, spelling in enumerate(spellings)}
            if all(key in place for key in keys):
                return [place[key] for key in keys]
        return None


def _key(name: str) -> str:
    name = re.sub(r"^(NZ)?Mean_", "", name)
    return folded(re.sub(r"^(?:ctx[-_])?([lr])h?[-_.]", r"\1h", name, flags=re.IGNORECASE))


def builtin_atlas(name: str) -> Atlas | None:
    if (key := folded(name)) not in ATLASES:
        return None
    whole = "aal116" if key == "aal90" else key
    return Atlas(ATLASES[key], atlas_regions(whole), atlas_codes(whole), len(atlas_regions(key)))


def read_atlas(source: Source, log: ProblemLog) -> Atlas:
    """A BrainNet .node file, a table with a column of names, or a plain list of names."""
    grid = read_grid(source.name, source.read(), log)
    rows = [grid.texts(row) for row in range(len(grid.rows)) if not grid.is_comment(row)]
    top = grid.texts(header_row(grid))
    header = [folded(cell) for cell in top]

    def column(*titles: str) -> list[str] | None:
        places = [header.index(title) for title in titles if title in header]
        body = rows[rows.index(top) + 1 :] if top in rows else rows
        candidates = ([[*row, *[""] * len(header)][place] for row in body] for place in places)
        return next(
            (cells for cells in candidates if titles != _NAME_COLUMNS or _is_text(cells)), None
        )

    codes = lobes = None
    axes = [
        column(axis, f"{axis}mni", f"mni{axis}", other)
        for axis, other in zip("xyz", "ras", strict=True)
    ]
    if source.suffix == ".node":
        axes = [[[*row, "", "", ""][place] for row in rows] for place in range(3)]
        names = [" ".join(row[5:]).strip("- ") or str(place + 1) for place, row in enumerate(rows)]
    elif names := column(*_NAME_COLUMNS) or []:
        codes, lobes = column(*_CODE_COLUMNS), column("lobe", "network")
        if (sides := column("hemisphere", "hemi")) and len(set(names)) < len(names):
            names = [f"{side}_{name}" for side, name in zip(sides, names, strict=True)]
    elif len(rows) == 1:
        names = rows[0]
    else:
        names = [" ".join(cell for cell in row if _is_text([cell])) for row in rows]
        codes = [row[0] for row in rows]
    if wrong := [name or "(empty)" for name, n in Counter(names).items() if n > 1 or not name]:
        cause = f"The atlas's region names must be distinct, and these are not: {listing(wrong)}."
        raise InputError(Problem(cause, "Give each region a name of its own.", option="atlas"))
    centres = [
        [try_float(cell.replace(",", "."), on_fail=None, nan=None, inf=None) for cell in axis or []]
        for axis in axes
    ]
    placed = all(len(axis) == len(names) and None not in axis for axis in centres)
    regions = [
        Region(name, lobes[place] if lobes else "", *(axis[place] for axis in centres if placed))
        for place, name in enumerate(names)
    ]
    return Atlas(source.base, regions, codes or [], len(regions))


def _is_text(cells: Sequence[str]) -> bool:
    return not all(re.fullmatch(r"[-+.,\d]*", cell) for cell in cells)


@dataclass(frozen=True)
class Alignment:
    regions: list[Region]
    places: dict[Layout, Array]
    """For each layout that fits: where its regions stand in ``regions``, or -1 if unused."""


def align(layouts: Counter[Layout], atlas: Atlas | None, log: ProblemLog) -> Alignment:
    """One list of regions for all scans.

    Named regions are matched by name, so a scan may lack some or order them differently.
    """
    named = [layout for layout, _ in layouts.most_common() if isinstance(layout, tuple)]
    codes = atlas_codes("aal116")
    if (
        atlas is None
        and named
        and len(named[0]) > 80
        and (keys := {*map(_key, named[0])}) <= {*codes}
    ):
        atlas = builtin_atlas("aal90" if keys <= {*codes[:90]} else "aal116")
    if atlas is not None:
        return _align_to_atlas(layouts, atlas, log)
    if not named:
        size = layouts.most_common(1)[0][0]
        assert isinstance(size, int)
        return Alignment([Region(str(n + 1)) for n in range(size)], {size: np.arange(size)})
    usual = {name.casefold() for name in named[0]}
    fitting = [
        names for names in named if 2 * len(usual & {n.casefold() for n in names}) > len(names)
    ]
    # The fullest list gives the order, so that a region that most scans lack keeps its place.
    spelled: dict[str, str] = {}
    for names in sorted(fitting, key=len, reverse=True):
        for name in names:
            spelled.setdefault(name.casefold(), name)
    order = natsorted(spelled) if all(map(str.isdigit, spelled)) else list(spelled)
    place = {key: index for index, key in enumerate(order)}
    places: dict[Layout, Array] = {len(order): np.arange(len(order))}
    places |= {names: np.array([place[name.casefold()] for name in names]) for names in fitting}
    known = {_key(region.name): region for name in ATLASES for region in atlas_regions(name)}
    return Alignment(
        [replace(known.get(_key(key), Region("")), name=spelled[key]) for key in order], places
    )


def _align_to_atlas(layouts: Counter[Layout], atlas: Atlas, log: ProblemLog) -> Alignment:
    places = {}
    for layout in layouts:
        size = layout if isinstance(layout, int) else len(layout)
        matched = None if isinstance(layout, int) else atlas.places(layout)
        # Half of a larger atlas's numbers would fit too; only a few regions may be lacking.
        if matched is not None and 0.9 * atlas.n_used <= size:
            places[layout] = np.array(matched)
        elif size in atlas.sizes:
            places[layout] = np.arange(size)
            if isinstance(layout, tuple):
                cause = f"The files' region names ({listing(layout, 3)}) are not {atlas.title}'s."
                log.warn(cause, "The atlas's names were given to them in order.")
    if not places:
        usual = layouts.most_common(1)[0][0]
        size = usual if isinstance(usual, int) else len(usual)
        cause = f"The data have {size:,} regions, but {atlas.title} has {atlas.n_used:,}."
        raise InputError(Problem(cause, "Choose the atlas that was used, or none.", option="atlas"))
    used = {
        layout: np.where(matched < atlas.n_used, matched, -1) for layout, matched in places.items()
    }
    return Alignment(atlas.regions[: atlas.n_used], used)
