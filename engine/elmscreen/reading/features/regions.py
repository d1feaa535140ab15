"""Naming a matrix's regions: from an atlas, from the files' own headers, or by number."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from natsort import natsorted

from elmscreen.arrays import Array
from elmscreen.data.atlases import ATLASES
from elmscreen.data.cohort import Region
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading import limits
from elmscreen.reading.features import atlases
from elmscreen.reading.features.atlases import Atlas, region_key
from elmscreen.reading.log import ProblemLog

type Layout = tuple[str, ...] | int
"""A scan's region names, or else their number."""


@dataclass(frozen=True)
class Alignment:
    regions: list[Region]
    places: dict[Layout, Array]
    """For each layout that fits: where its regions stand in ``regions``, or -1 if unused."""
    recognised: str | None = None
    """The built-in atlas that gave the names, where the user named none."""


def _size(layout: Layout) -> int:
    return layout if isinstance(layout, int) else len(layout)


def align(
    layouts: Counter[Layout], atlas: Atlas | None, log: ProblemLog, paths: Sequence[str] = ()
) -> Alignment:
    """One list of regions for all scans. Their files' ``paths`` may name the atlas.

    Named regions are matched by name, so a scan may lack some or order them differently.
    """
    if atlas is not None:
        alignment = _align_to_atlas(layouts, _fitted(atlas, layouts), log)
    else:
        alignment = _align_as_named(layouts)
        alignment = _recognise(alignment, paths, log) or alignment
    limits.check_names((region.name for region in alignment.regions), "a region's name")
    return alignment


def _align_as_named(layouts: Counter[Layout]) -> Alignment:
    named = [layout for layout, _ in layouts.most_common() if isinstance(layout, tuple)]
    if not named:
        size = _size(layouts.most_common(1)[0][0])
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
    return Alignment(atlases.known_regions([spelled[key] for key in order]), places)


def _recognise(alignment: Alignment, paths: Sequence[str], log: ProblemLog) -> Alignment | None:
    """Regions that have only numbers get an atlas's names, if codes or paths say which."""
    names = [region.name for region in alignment.regions]
    if not all(region_key(name).isdecimal() for name in names):
        if named := atlases.by_names(names):
            log.note(f"The regions' names are those of {named.title}.")
        return None
    coded = atlases.by_codes(names)
    spelled = [atlases.by_file_name(path, len(names)) for path in paths]
    atlas = coded or (spelled[0] if spelled and spelled[0] is spelled[-1] else None)
    if atlas is None or (moves := atlas.places(names)) is None:
        if keys := atlases.of_size(len(names)):
            titles = " or ".join(ATLASES[key] for key in keys)
            cause = f"There are {len(names):,} regions, as in {titles}."
            fix = "If that is the atlas, name it to get the regions' names, networks and centres."
            log.add(Problem(cause, fix, severity="note", option="atlas"))
        return None
    log.note(f"The atlas is {atlas.title}, by {'the label codes' if coded else 'the file names'}.")
    as_read = dict(zip(moves, names, strict=True))
    regions = [
        replace(region, as_read=as_read.get(place, ""))
        for place, region in enumerate(atlas.regions[: atlas.n_used])
    ]
    places = {layout: np.array(moves)[places] for layout, places in alignment.places.items()}
    return Alignment(regions, places, atlas.key)


def _fitted(atlas: Atlas, layouts: Counter[Layout]) -> Atlas:
    """A label file, less the rows that the data have no region for."""
    if atlas.key is not None:
        return atlas
    usual = layouts.most_common(1)[0][0]
    if atlas.background and _size(usual) < len(atlas.regions):
        regions = atlas.only(set(range(len(atlas.regions))) - set(atlas.background))
        if isinstance(usual, int) or regions.places(usual) or not atlas.places(usual):
            atlas = regions
    # A colour table lists far more than any one image holds. A mere count picks nothing from it.
    named = [layout for layout in layouts if isinstance(layout, tuple)]
    if named and set(map(region_key, named[0])) != {str(n + 1) for n in range(len(named[0]))}:
        used = {place for names in named for place in atlas.places(names) or []}
        if 0 < len(used) < 0.9 * atlas.n_used:
            return atlas.only(used)
    return atlas


def _align_to_atlas(layouts: Counter[Layout], atlas: Atlas, log: ProblemLog) -> Alignment:
    places = {}
    for layout in layouts:
        matched = None if isinstance(layout, int) else atlas.places(layout)
        # Half of a larger atlas's numbers would fit too; only a few regions may be lacking.
        if matched is not None and 0.9 * atlas.n_used <= _size(layout):
            places[layout] = np.array(matched)
        elif _size(layout) in (atlas.n_used, len(atlas.regions)):
            places[layout] = np.arange(_size(layout))
            if isinstance(layout, tuple):
                _doubt_names(layout, atlas, log)
    if not places:
        size = _size(layouts.most_common(1)[0][0])
        cause = f"The data have {size:,} regions, but {atlas.title} has {atlas.n_used:,}."
        raise InputError(Problem(cause, "Choose the atlas that was used, or none.", option="atlas"))
    used = {layout: np.where(at < atlas.n_used, at, -1) for layout, at in places.items()}
    return Alignment(atlas.regions[: atlas.n_used], used)


def _doubt_names(names: tuple[str, ...], atlas: Atlas, log: ProblemLog) -> None:
    if atlas.key and (theirs := atlases.by_names(names)) and theirs.key != atlas.key:
        cause = f"The files' region names are those of {theirs.title}, not of {atlas.title}."
        raise InputError(Problem(cause, "Choose that atlas, or none.", option="atlas"))
    cause = f"The files' region names ({listing(names, 3)}) are not {atlas.title}'s."
    log.warn(cause, "The atlas's names were given to them in order.")
