"""Files that are uploaded later take the place of their twins, also inside folders and archives.

Two files are twins if one's path ends with the whole of the other's, as ``fc.zip/fc/sub-01.txt``
does with ``sub-01.txt``. Files that were sent together never replace each other.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from elmscreen.problems import InputError, Problem, counted, listing
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.sources import Source


def _endings(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _twins(later: Sequence[Source], earlier: Sequence[Source]) -> dict[Source, list[Source]]:
    by_name = {source.name: source for source in earlier}
    by_ending = defaultdict(list)
    for source in earlier:
        for ending in _endings(source.name):
            by_ending[ending].append(source)
    return {
        source: by_ending[source.name]
        + [by_name[ending] for ending in _endings(source.name)[1:] if ending in by_name]
        for source in later
    }


def apply_corrections(
    files: list[Source], attached: Sequence[Source], log: ProblemLog
) -> tuple[list[Source], Sequence[Source]]:
    """``files`` and ``attached``, with only the latest of each pair of twins."""
    every = sorted([*files, *attached], key=lambda source: source.upload)
    if not every or every[0].upload == every[-1].upload:
        return files, attached
    is_attached: dict[Source, bool] = {}
    replaced = []
    for _, upload in groupby(every, key=lambda source: source.upload):
        for source, twins in _twins(list(upload), list(is_attached)).items():
            twins = [twin for twin in twins if twin in is_attached]
            if len(twins) > 1 and source not in attached:
                cause = f"It could replace any of {listing((twin.name for twin in twins), 3)}."
                fix = "Remove it, and upload it inside the folders that tell them apart."
                raise InputError(Problem(cause, fix, source.name))
            # Options name an attached file, and folders can hold a subject's id or group.
            rivals = {source: source in attached} | {twin: is_attached.pop(twin) for twin in twins}
            namesake = max(rivals, key=lambda rival: (rivals[rival], len(rival.name)))
            is_attached[replace(source, name=namesake.name)] = rivals[namesake]
            replaced += [twin.name for twin in twins]
    if replaced:
        cause = f"Replaced by a later upload: {counted(len(replaced), 'file')}"
        log.note(f"{cause} ({listing(replaced, 3)}).", replaced[:1000])
    return (
        [source for source, flag in is_attached.items() if not flag],
        [source for source, flag in is_attached.items() if flag],
    )
