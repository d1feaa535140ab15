"""Pipelines that name their files as BIDS derivatives, such as XCP-D."""

import re
from collections.abc import Sequence

from elmscreen.reading.formats.interface import Format, Output
from elmscreen.reading.sources import Source

_NAME = re.compile(r"sub-[^_]+(_[a-zA-Z]+-[^_]+)*_[a-zA-Z]+")
_SCAN = re.compile(r"(?:^|_)((?:sub|ses|run|dir)-[^_]+)")
_DATA = re.compile(r".*_(relmat|conmat|boldmap)|.*_(atlas|seg)-.*_timeseries")


class Bids(Format):
    def set_aside(self, sources: Sequence[Source]) -> list[Source]:
        data = self.outputs(sources)
        return [
            s for s in sources if data and s not in data and re.match("(sub|atlas|seg)-", s.stem)
        ]

    def outputs(self, sources: Sequence[Source]) -> dict[Source, Output]:
        return {
            source: Output(
                _SCAN.sub("", source.stem).lstrip("_"),
                "_".join(_SCAN.findall(source.stem)),
                time_series=source.stem.endswith("_timeseries"),
                rank=source.stem.endswith("_boldmap"),
            )
            for source in sources
            if _NAME.fullmatch(source.stem) and _DATA.fullmatch(source.stem)
        }


FORMAT = Bids()
