"""A user's own atlas, from any usual label file or from a label image."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

import numpy as np
from fastnumbers import try_float

from elmscreen.data.cohort import Region
from elmscreen.problems import InputError, Problem
from elmscreen.reading import limits
from elmscreen.reading.features.atlases import Atlas, known_regions
from elmscreen.reading.features.ids import distinct
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.sources import Source
from elmscreen.reading.text.decoding import decode
from elmscreen.reading.text.grid import Grid, read_grid
from elmscreen.reading.text.numbers import MISSING_WORDS
from elmscreen.reading.text.sheet import header_row
from elmscreen.reading.vocabulary import folded

NAME_LISTS = (".tsv", ".csv", ".txt", ".xml")
"""The endings of a file beside a label image, and named like it, that holds its regions' names."""

_NAMES = "name regionname roiname labelname label region roi node parcel structname".split()  # noqa: SIM905
_CODES = "code aalcode index id value number no roilabel roi roiid label".split()  # noqa: SIM905
_GROUPS = "network networklabel networkname yeo7 yeo17 community system lobe".split()  # noqa: SIM905
_BACKGROUND = re.compile(r"(ctx[lr]h|[lr]h)?(unknown|background.*|medialwall)|clearlabel|none|")
_NOT_A_NAME = re.compile(r"[-+.,\d]*|#[0-9a-fA-F]{6,8}")
_WORKBENCH = re.compile(r"^\s*(\S.*?)\s*\n\s*(\d+)(?:[ \t]+\d+){4}[ \t\r]*$", re.MULTILINE)


@dataclass
class _Labels:
    """A label file's columns. Those that it lacks are empty."""

    names: list[str]
    codes: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    centres: Sequence[Sequence[Any]] = ()


def _is_text(cells: Sequence[str]) -> bool:
    return not all(map(_NOT_A_NAME.fullmatch, cells))


def _titled(header: list[str], rows: list[list[str]]) -> _Labels | None:
    def column(titles: Sequence[str], *, text: bool) -> list[str]:
        places = [header.index(title) for title in titles if title in header]
        columns = (["".join(row[place : place + 1]) for row in rows] for place in places)
        filled = (["" if c.casefold() in MISSING_WORDS else c for c in cells] for cells in columns)
        return next((cells for cells in filled if _is_text(cells) == text), [])

    axes = [
        column([a, f"{a}mni", f"mni{a}", f"{a}cog", f"{a}mm", f"{a}coord", other], text=False)
        for a, other in zip("xyz", "ras", strict=True)
    ]
    names = column(_NAMES, text=True)
    if not names and not all(axes):
        return None
    if (sides := column(["hemisphere", "hemi"], text=True)) and len(set(names)) < len(names):
        names = [f"{side}_{name}" for side, name in zip(sides, names, strict=True)]
    return _Labels(
        names or [""] * len(rows),
        column(_CODES, text=False),
        column(_GROUPS, text=True) or column(_GROUPS, text=False),
        list(zip(*axes, strict=False)),
    )


def _table(grid: Grid, suffix: str) -> _Labels:
    top = header_row(grid)
    body = [row for row in range(len(grid.rows)) if not grid.is_comment(row)]
    rows = [grid.texts(row) for row in body]
    if suffix == ".node":
        return _Labels(
            [" ".join(row[5:]).strip("- ") for row in rows], centres=[r[:3] for r in rows]
        )
    below = [grid.texts(row) for row in body if row > top]
    if labels := _titled([folded(cell) for cell in grid.texts(top)], below):
        return labels
    if len(rows) == 1:
        return _Labels(rows[0])
    names = [" ".join(cell for cell in row if _is_text([cell])) for row in rows]
    numbers = [[cell for cell in row if cell and not _is_text([cell])] for row in rows]
    # Colours are never negative, and some centres always are.
    placed = {len(row) for row in numbers} in ({3}, {4}) and any("-" in "".join(r) for r in numbers)
    coded = all(row[0].isdecimal() for row in rows) and not (placed and len(numbers[0]) == 3)
    centres = [row[coded : coded + 3] for row in numbers] if placed else ()
    return _Labels(names, [row[0] for row in rows if coded], centres=centres)


def _label_file(source: Source, log: ProblemLog) -> _Labels:
    data = source.read()
    if source.suffix == ".xml":  # FSL's, whose centres are in voxels, or AAL's.
        labels = list(ElementTree.fromstring(data).iter("label"))
        return _Labels(
            [(label.findtext("name") or label.text or "").strip() for label in labels],
            [(label.findtext("index") or label.get("index") or "").strip() for label in labels],
        )
    if source.suffix in (".txt", ""):
        text = decode(source.name, data, log)
        pairs = _WORKBENCH.findall(text)  # A line with the name, then one with code and colour.
        if 2 * len(pairs) == sum(map(bool, map(str.strip, text.splitlines()))):
            names = [name for name, _ in pairs]
            if not all(_NOT_A_NAME.fullmatch(name.replace(" ", "")) for name in names):
                return _Labels(names, [code for _, code in pairs])
    return _table(read_grid(source.name, data, log), source.suffix)


def _label_image(source: Source) -> _Labels:
    from nibabel import Nifti1Image, Nifti2Image
    from scipy.ndimage import center_of_mass

    data = source.read()
    image: Any = (Nifti2Image if data[4:7] == b"n+2" else Nifti1Image).from_bytes(data)
    limits.check(int(np.prod(image.shape)), limits.MOST_VALUES, "the number of voxels", source.name)
    voxels = np.nan_to_num(np.asanyarray(image.dataobj)).squeeze()
    codes = np.unique(voxels[voxels != 0])
    if voxels.ndim != 3 or np.abs(codes - codes.round()).max(initial=0) > 1e-3:
        cause = "This is no label image: one volume with a whole number for each region."
        raise InputError(Problem(cause, "Give the atlas's label image or table.", option="atlas"))
    limits.check_regions(codes.size, source.name)
    middles = np.array(center_of_mass(voxels != 0, voxels, codes)).reshape(-1, 3)
    centres = (middles @ image.affine[:3, :3].T + image.affine[:3, 3]).round(2)
    names = [f"{code:.0f}" for code in codes]
    return _Labels(names, list(names), centres=centres.tolist())


def _centre(cells: Sequence[Any]) -> list[float]:
    axes = [try_float(str(c).replace(",", "."), on_fail=None, nan=None, inf=None) for c in cells]
    return (
        [axis for axis in axes if axis is not None] if len(axes) == 3 and None not in axes else []
    )


def read_atlas(source: Source, name_list: Source | None, log: ProblemLog) -> Atlas:
    """``name_list`` names the codes of a label image."""
    labels = _label_image(source) if source.suffix == ".nii" else _label_file(source, log)
    if name_list is not None and source.suffix == ".nii":
        listed = _label_file(name_list, log)
        row_of = {code: row for row, code in enumerate(listed.codes)}
        if not set(labels.codes) <= row_of.keys():
            cause = f"{name_list.base} does not list every code in the image."
            raise InputError(Problem(cause, "Correct or remove it.", option="atlas"))
        labels.names = [listed.names[row_of[code]] for code in labels.codes]
        labels.groups = [listed.groups[row_of[code]] for code in labels.codes if listed.groups]
    if len(labels.names) < 2 or not (any(labels.names) or labels.centres):
        cause = "The file holds neither the names nor the centres of regions."
        raise InputError(Problem(cause, "Give the atlas's label table.", option="atlas"))

    numbers = labels.codes or [str(place + 1) for place in range(len(labels.names))]
    names = distinct([name or number for name, number in zip(labels.names, numbers, strict=True)])
    regions = []
    for place, known in enumerate(known_regions(names)):
        centre = _centre(labels.centres[place]) if labels.centres else [known.x, known.y, known.z]
        regions.append(
            Region(known.name, labels.groups[place] if labels.groups else known.lobe, *centre)
        )
    background = [
        place
        for place, (name, code) in enumerate(zip(labels.names, numbers, strict=True))
        if code == "0" or (name and _BACKGROUND.fullmatch(folded(name)))
    ]
    return Atlas(source.base, regions, labels.codes, len(regions), background=tuple(background))
