"""CONN: ROI-to-ROI results. A project knows its subjects by number only."""

import re
from collections.abc import Sequence
from dataclasses import replace

from elmscreen.reading.features.frames import Frame
from elmscreen.reading.formats.interface import File, Format, Output
from elmscreen.reading.sources import Source

_RESULTS = re.compile(r"resultsROI_(?:Subject(\d+)_)?(Condition\d+)")


class Conn(Format):
    def outputs(self, sources: Sequence[Source]) -> dict[Source, Output]:
        names = {source: name for source in sources if (name := _RESULTS.fullmatch(source.stem))}
        return {source: Output(name[2], None) for source, name in names.items()}

    def set_aside(self, sources: Sequence[Source]) -> list[Source]:
        names = {source: name for source in sources if (name := _RESULTS.fullmatch(source.stem))}
        combined = {name[2] for name in names.values() if not name[1]}
        return [source for source, name in names.items() if name[1] and name[2] in combined]

    def describe(self, frame: Frame, file: File) -> Frame:
        name = _RESULTS.fullmatch(file.source.stem)
        return replace(frame, position=int(name[1]) - 1) if name and name[1] else frame


FORMAT = Conn()
