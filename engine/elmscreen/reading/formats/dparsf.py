"""DPARSF and DPABI: Results/ROISignals_*/, with seven files for each scan."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from elmscreen.reading.features.frames import Frame
from elmscreen.reading.formats.interface import File, Format, Output
from elmscreen.reading.sources import Source
from elmscreen.reading.text.decoding import decode

_DATA = re.compile(r"(ROISignals|ROICorrelation_FisherZ|ROICorrelation)_(.+)")


def _order_key(text: str) -> list[str] | None:
    """Which region each column is. One outside the subject's brain mask has no column there."""
    header, *rows = (line.split("\t") for line in text.splitlines())
    if header[1:2] != ["Label in Mask"]:
        return None
    pairs = [
        (re.split(r"[\\/]", row[2].strip())[-1], row[1].strip()) for row in rows if len(row) > 2
    ]
    one_mask = len({mask for mask, _ in pairs}) == 1
    return [label if one_mask else f"{mask}:{label}".rstrip(":") for mask, label in pairs]


class Dparsf(Format):
    def set_aside(self, others: Sequence[Source], outputs: Collection[Source]) -> Iterable[Source]:
        return (s for s in others if s.base.startswith(("ROI_OrderKey_", "ROI_CenterOfMass_")))

    def outputs(self, sources: Sequence[Source]) -> dict[Source, Output]:
        outputs = {}
        for source in sources:
            if name := _DATA.fullmatch(source.stem):
                folder = source.folders[-1] if source.folders else ""
                variant = name[1] + (f" in {folder}" if folder.startswith("ROISignals_") else "")
                outputs[source] = Output(
                    variant, name[2], name[1] == "ROISignals", rank="FisherZ" in variant
                )
        return outputs

    def describe(self, frame: Frame, file: File) -> Frame:
        key = file.neighbours.get(f"ROI_OrderKey_{frame.scan}.tsv")
        if key and (names := _order_key(decode(key.name, key.read(), file.log))):
            return replace(frame, columns=names if len(names) == frame.values.shape[1] else None)
        return frame


FORMAT = Dparsf()
