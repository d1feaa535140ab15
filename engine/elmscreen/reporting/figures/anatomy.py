"""Where regions lie in each kind of picture, for screen and print."""

import json
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.data.atlases.names import full_name

type Region = dict[str, Any]
"""A row of the table of regions, with its number as ``index``, a ``label`` and a ``network``."""
type Outlines = list[list[list[float]]]
"""Polygons, each as its x and its y."""

GLASS_VIEWS = {"side": ("y", "z"), "back": ("x", "z"), "top": ("x", "y")}
_LEFT = re.compile(r"(^|[-_. ])(l|lh|left)($|[-_. ])", re.IGNORECASE)
_RIGHT = re.compile(r"(^|[-_. ])(r|rh|right)($|[-_. ])", re.IGNORECASE)


@cache
def shapes() -> dict[str, Any]:
    """As scripts/brain_shapes.py wrote them."""
    content: dict[str, Any] = json.loads((files(__package__) / "brain.json").read_text())
    return content


def outlines_of(region: Region, surface: str) -> Outlines:
    """``surface`` is ``cortex`` or ``subcortex``. A region that is not on it has none."""
    name = region["region"] if surface == "cortex" else full_name(region["region"])
    outlines: Outlines = shapes()[surface].get(name, [])
    return outlines


def centre_of(region: Region) -> dict[str, float | None]:
    """In MNI millimetres. FreeSurfer's tables name deep structures without placing them."""
    centre = [region.get(axis) for axis in "xyz"]
    if centre[0] is None:
        centre = shapes()["centres"].get(full_name(region["region"]), centre)
    return dict(zip("xyz", centre, strict=True))


def is_left(region: Region) -> bool | None:
    """None where neither its name nor its centre tells."""
    left, right = (bool(side.search(region["region"])) for side in (_LEFT, _RIGHT))
    if left != right:
        return left
    return None if region["x"] is None else bool(region["x"] < 0)


def by_network(regions: list[Region]) -> list[Region]:
    return sorted(regions, key=lambda region: (not region["lobe"], region["network"]))


@dataclass(frozen=True)
class Ring:
    """The left hemisphere on the left, and the networks in the same order down both sides."""

    regions: list[Region]
    angles: Array
    """Clockwise from the top."""
    arcs: list[Array]
    """The places of the regions that share a side and a network."""
    has_sides: bool

    @staticmethod
    def of(regions: list[Region]) -> Ring:
        right, left = (
            by_network([region for region in regions if bool(is_left(region)) == side])
            for side in (False, True)
        )
        ring = [*right, *left[::-1]]
        groups = [(n < len(right), region["lobe"]) for n, region in enumerate(ring)]
        starts = np.array([n == 0 or group != groups[n - 1] for n, group in enumerate(groups)])
        steps = np.cumsum(1 + starts * len(ring) / 90)
        angles = 2 * np.pi * (steps - steps[0] / 2) / steps[-1]
        arcs = np.split(np.arange(len(ring)), np.flatnonzero(starts)[1:])
        known = sum(is_left(region) is not None for region in regions)
        return Ring(ring, angles, arcs, bool(left and right) and 2 * known > len(regions))
