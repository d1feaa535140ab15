"""Offers each file to the formats, and collects the scans and tables that they find."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from natsort import natsorted

from elmscreen.reading import limits
from elmscreen.reading.features.frames import Frame
from elmscreen.reading.features.scans import Scan
from elmscreen.reading.formats import all_formats
from elmscreen.reading.formats.interface import File, Format, Inventory, Output
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.outputs import ask_about_namesakes, choose_files
from elmscreen.reading.sources import Source
from elmscreen.reading.text.plain import read_ahead
from elmscreen.reading.text.sheet import Sheet


def _parse(file: File, output: Output | None, writer: Format | None) -> list[Frame] | Sheet:
    attempts = (format.parse(file) for format in all_formats())
    content = next(content for content in attempts if content is not None)
    if isinstance(content, Sheet) or output is None or writer is None:
        return content
    axis = "rows" if output.time_series else None
    named = (replace(f, scan=output.scan, time_axis=f.time_axis or axis) for f in content)
    return [writer.describe(frame, file) for frame in named]


def take_inventory(
    sources: Sequence[Source], log: ProblemLog, on_progress: Callable[[float, str], None]
) -> Inventory:
    options = log.options
    folders: dict[tuple[str, ...], dict[str, Source]] = defaultdict(dict)
    for source in sources:
        folders[tuple(source.folders)][source.base] = source
    known = {format: format.outputs(sources) for format in all_formats()}
    outputs: dict[Source, Output] = {}
    writers: dict[Source, Format] = {}
    for format in reversed(known):
        outputs |= known[format]
        writers |= dict.fromkeys(known[format], format)
    inventory, others = Inventory(), [source for source in sources if source not in outputs]
    for format in known:
        aside = dict.fromkeys(format.set_aside(others, known[format]))
        inventory.set_aside[format] = list(aside)
        others = [source for source in others if source not in aside]
        if format.reads_folders:
            inventory.has_subject_folders |= bool(aside)
        else:
            log.pass_over(source.name for source in aside)
    selection = choose_files(others, outputs, log)
    chosen = natsorted(selection.sources, key=lambda source: (source.stem, source.name))

    few = len(chosen) <= 2 or inventory.has_subject_folders
    usual_numbers = not options.missing_values and options.decimal != "comma"
    n_values = 0
    for index, (source, opened) in enumerate(read_ahead(chosen, parse=usual_numbers)):
        on_progress(index / len(chosen), source.name)
        content: list[Frame] | Sheet = []
        with log.reading(source.name):
            file = File(source, *opened.result(), folders[tuple(source.folders)], few, log)
            content = _parse(file, outputs.get(source), writers.get(source))
        if isinstance(content, Sheet):
            inventory.sheets.append(content)
            continue
        for frame in content:
            n_values += frame.values.size
            limits.check(n_values, 4 * limits.MOST_VALUES, "the number of values in all files")
            with log.reading(source.name):
                inventory.scans.append(Scan.of(source, frame, options))
    # Tables may share a name, so this is asked only once it is known which files are scans.
    ask_about_namesakes({selection.undecided.get(scan.source) for scan in inventory.scans})
    return inventory
