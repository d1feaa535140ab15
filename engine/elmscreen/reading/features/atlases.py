"""Which atlas the data follow, as told by the user, the regions' names or codes, or file names."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

from elmscreen.data.atlases import BUILT_IN, atlas_aliases, atlas_codes, atlas_regions
from elmscreen.data.cohort import Region
from elmscreen.problems import InputError, Problem
from elmscreen.reading.vocabulary import folded

_ANATOMICAL = ("harvardoxford111", "aseg45", "aal116", "destrieux148", "desikan68")
"""Their regions' names mean the same wherever they stand, and their codes are no mere count."""
_NEARLY_ALL = 0.95
_DECORATION = re.compile(r"^(nz)?mean_|^.*7networks_|^ctx[-_]|_roi$|-proper$")
_SIDE = re.compile(r"^(?:([lr])h?|(l)eft|(r)ight)[-_. ]|[-_. ](?:([lr])h?|(l)eft|(r)ight)$")
_YEO = re.compile(
    r"(?:^|7Networks_)[LR]H_((?:Vis|SomMot|DorsAttn|SalVentAttn|Limbic|Cont|Default)[A-Za-z]*"
    r"|TempPar)_"
)
_SPELLINGS = {
    "aal": r"aal(?![23])",
    "harvardoxford": r"ho|harvardoxford",
    "craddock": r"cc200|craddock",
    "brainnetome": r"brainnetome|bna|bn246",
    "power": r"power|pp264",
    "gordon": r"gordon",
    "4s": r"4s\d+",
    "schaefer": r"scha?e?ff?er",
}
"""The atlases whose order is the same in every tool, unlike Glasser's or FreeSurfer's."""
_NETWORKS = re.compile(r"(?:(?<=00)|(?<=schaefer\d)|(?<!\d))(1?7)(?:n|net\w*)?(?![\d])")


def region_key(name: str) -> str:
    """The same for ``L_V1_ROI``, ``Left_V1`` and ``V1_L``."""
    name = _DECORATION.sub("", name.casefold().replace("&", "and"))
    if side := _SIDE.search(name):
        return f"{side[side.lastindex or 0]}:{folded(name[: side.start()] + name[side.end() :])}"
    return folded(name)


@dataclass(frozen=True)
class Atlas:
    title: str
    regions: list[Region]
    codes: list[str]
    n_used: int
    """AAL-90 is AAL-116 with the first 90 regions used."""
    key: str | None = None
    """The name of a built-in atlas."""
    background: tuple[int, ...] = ()
    """The rows of a label file that are probably no region."""

    @property
    def sizes(self) -> set[int]:
        return {self.n_used, len(self.regions), len(self.regions) - len(self.background)}

    @cached_property
    def by_name(self) -> dict[str, int]:
        aliases = atlas_aliases(self.key) if self.key else []
        names = [*enumerate(aliases), *enumerate(region.name for region in self.regions)]
        return {region_key(name): place for place, name in names}

    def places(self, names: Sequence[str]) -> list[int] | None:
        """Each name's place here, by name, label code or number; None if they are not ours."""
        keys = [region_key(name) for name in names]
        numbers = [str(place + 1) for place in range(len(self.regions))]
        for place in (self.by_name, _places(self.codes), _places(numbers)):
            if all(key in place for key in keys):
                return [place[key] for key in keys]
        return None

    def only(self, places: Collection[int]) -> Self:
        kept = sorted(places)
        return replace(
            self,
            regions=[self.regions[place] for place in kept],
            codes=[self.codes[place] for place in kept if self.codes],
            n_used=len(kept),
            background=(),
        )


def _places(spellings: Sequence[str]) -> dict[str, int]:
    return {spelling: place for place, spelling in enumerate(spellings)}


@cache
def _built_in(key: str) -> Atlas:
    whole = "aal116" if key == "aal90" else key
    title, size = BUILT_IN[key]
    return Atlas(title, atlas_regions(whole), atlas_codes(whole), size, key)


def builtin_atlas(name: str) -> Atlas | None:
    """By its key, or as in ``Schaefer2018_400Parcels_17Networks`` and ``4S456Parcels``."""
    key = folded(name).replace("parcels", "")
    if schaefer := re.fullmatch(r"schaefer(?:2018)?p?(\d0?00)(?:[nx]?(1?7)(?:networks?)?)?", key):
        choices = tuple(f"schaefer{schaefer[1]}n{networks}" for networks in (7, 17))
        if schaefer[2] is None and choices[0] in BUILT_IN:
            cause = "Schaefer's 7-network and 17-network files order the same parcels differently."
            raise InputError(Problem(cause, "Choose one.", option="atlas", choices=choices))
        key = f"schaefer{schaefer[1]}n{schaefer[2]}"
    return _built_in(key) if key in BUILT_IN else None


def of_size(size: int) -> list[str]:
    return [key for key, atlas in BUILT_IN.items() if atlas.size == size]


def by_codes(names: Sequence[str]) -> Atlas | None:
    keys = set(map(region_key, names))
    for atlas in map(_built_in, ("aal90", "dkt62", *_ANATOMICAL) if len(keys) > 40 else ()):
        if keys <= set(atlas.codes[: atlas.n_used]) and len(keys) >= 0.9 * atlas.n_used:
            return atlas
    return None


def by_file_name(path: str, size: int) -> Atlas | None:
    """The atlas that a file's or its folders' names spell out, if it has this many regions."""
    path = path.casefold()
    for family, spelling in _SPELLINGS.items():
        if not (word := re.search(rf"(?<![a-z])(?:{spelling})(?![a-oq-z])", path)):
            continue
        keys = [key for key in of_size(size) if key.startswith(family)]
        if family == "schaefer":
            rest = re.split(r"/|_(?:run|ses|sub|desc|space)-", path[word.start() :])[0]
            networks = _NETWORKS.search(rest)
            keys = [key for key in keys if networks and key.endswith(f"n{networks[1]}")]
        if keys:
            return _built_in(keys[0])
    return None


def by_names(names: Sequence[str]) -> Atlas | None:
    """The largest atlas of which these names are nearly the whole."""
    keys = set(map(region_key, names))
    candidates = [key for key, atlas in BUILT_IN.items() if atlas.size * _NEARLY_ALL <= len(keys)]
    for key in sorted(candidates, key=lambda key: -BUILT_IN[key].size):
        atlas = _built_in(key)
        held = {atlas.by_name[name] for name in keys & atlas.by_name.keys()}
        if len(held) >= _NEARLY_ALL * atlas.n_used:
            return atlas
    return None


def known_regions(names: Sequence[str]) -> list[Region]:
    """The regions under these very names, with the network or lobe and centre that are known."""
    keys = [region_key(name) for name in names]

    def fit(atlas: Atlas) -> tuple[int, int]:
        exact = {region.name for region in atlas.regions}.intersection(names)
        return len(atlas.by_name.keys() & keys), len(exact)

    atlases = sorted(map(_built_in, _ANATOMICAL), key=fit) + list(filter(None, [by_names(names)]))
    known = {key: atlas.regions[at] for atlas in atlases for key, at in atlas.by_name.items()}
    return [
        replace(known[key], name=name)
        if key in known
        else Region(name, network[1] if (network := _YEO.search(name)) else "")
        for name, key in zip(names, keys, strict=True)
    ]
