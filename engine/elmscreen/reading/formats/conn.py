"""CONN projects: ROI-to-ROI results and denoised region time series.

A project knows its subjects by number only.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from elmscreen.problems import InputError, Problem
from elmscreen.reading.features.frames import Frame
from elmscreen.reading.features.variables import texts_of
from elmscreen.reading.formats.interface import File, Format, Output
from elmscreen.reading.sources import Source

_NAME = re.compile(r"(results)?ROI_(?:Subject(\d+)_)?(Condition\d+)\.mat")
_ALL_SESSIONS = "Condition000"
_NOT_A_REGION = re.compile(
    r"Gr[ae]y Matter|White Matter|CSF|Effect of .*|realignment|scrubbing|Q[AC]_.*", re.IGNORECASE
)


def _series(file: File) -> Frame:
    """``data`` has a (time, components) cell for each of ``names``; the first is the mean."""
    cells, names = file.variables.get("data", []), texts_of(file.variables.get("names", []))
    if not isinstance(cells, list) or len(cells) != len(names):
        cause = "It does not hold CONN's data and names, with one entry for each region."
        raise InputError(Problem(cause, "Run the denoising step again, or go on without it."))
    regions = {
        name: cell[:, 0]
        for name, cell in zip(names, cells, strict=True)
        if isinstance(cell, np.ndarray) and cell.size and not _NOT_A_REGION.fullmatch(name)
    }
    values = np.column_stack(list(regions.values())).astype(float)
    # The file spans all time points, and the first weights say which belong to the condition.
    for weights in list(file.variables.get("conditionweights", []))[:1]:
        values = values[np.ravel(weights) > 0]
    return Frame(file.source.name, values, list(regions), time_axis="rows")


class Conn(Format):
    junk_names = (
        r"_list_(sources|conditions|measures)\..*",
        r"(vvPC_|TEMPORAL\d?_)?(DATA|COND|COV|BETA|resultsDATA|se|corr)_Subject\d+.*",
        r"ROI_Subject\d+_Session\d+\.mat",
    )
    junk_folders = (r"results/(secondlevel|qa|bookmarks)",)

    def outputs(self, sources: Sequence[Source]) -> dict[Source, Output]:
        names = {source: name for source in sources if (name := _NAME.fullmatch(source.base))}
        analysis = {source: "".join(source.folders[-1:]) for source in names if names[source][1]}
        combined = {(analysis.get(s), name[3]) for s, name in names.items() if not name[2]}
        several = len(set(analysis.values())) > 1
        outputs = {}
        for source, (results, subject, condition) in ((s, n.groups()) for s, n in names.items()):
            if not results:
                variant = f"{condition} time series"
                outputs[source] = Output(variant, None, True, rank=condition == _ALL_SESSIONS)
            elif not (subject and (analysis[source], condition) in combined):
                outputs[source] = Output(condition + f" in {analysis[source]}" * several, None)
        return outputs

    def set_aside(self, others: Sequence[Source], outputs: Collection[Source]) -> list[Source]:
        return [s for s in others if outputs and (s.suffix == ".mat" or "results" in s.folders[1:])]

    def parse(self, file: File) -> list[Frame] | None:
        name = _NAME.fullmatch(file.source.base)
        return [_series(file)] if name and not name[1] else None

    def describe(self, frame: Frame, file: File) -> Frame:
        name = _NAME.fullmatch(file.source.base)
        frame = replace(frame, fisher_z=not frame.time_axis)
        return replace(frame, position=int(name[2]) - 1) if name and name[2] else frame


FORMAT = Conn()
