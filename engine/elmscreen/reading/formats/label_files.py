"""Atlas files that lie among the data. They describe regions, and are no subject's."""

import re
from collections.abc import Collection, Sequence

from elmscreen.reading.formats.interface import Format, Order
from elmscreen.reading.sources import Source

_REGIONS = r"(atlas|regions?|rois?|nodes?|parcels?|parcellation)"
_ABOUT = r"(names?|labels?|list|info|order|coord(inate)?s?|cent(er|re|roid)s?)"
_NAME = re.compile(
    rf"(?!sub-)((.*[_ -])?{_REGIONS}[_ -]?{_ABOUT}|atlas([_ -].*)?|regions|rois|nodes|.*_dseg"
    r"|.*(?<![a-z])lut|.*ColorLUT|.*Networks_order.*|.*centroid.*|coord(inate)?s)",
    re.IGNORECASE,
)
_MOST = 3


def describes_regions(source: Source) -> bool:
    return source.suffix == ".node" or bool(_NAME.fullmatch(source.stem))


class LabelFiles(Format):
    order = Order.REST

    def set_aside(self, others: Sequence[Source], outputs: Collection[Source]) -> list[Source]:
        """By their names, unless so many have such a name that they must be the data."""
        named = list(filter(describes_regions, others))
        rare = len(named) <= _MOST and 2 * len(named) < len(others)
        return [source for source in named if rare or source.suffix == ".node"]


FORMAT = LabelFiles()
