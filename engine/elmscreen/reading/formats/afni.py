"""AFNI: 3dNetCorr's .netcc and .netts, 3dTrackID's .grid, and the output of 3dROIstats."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from elmscreen.arrays import Array
from elmscreen.problems import InputError, Problem
from elmscreen.reading.features.frames import Frame
from elmscreen.reading.formats.interface import File, Format, Output
from elmscreen.reading.sources import Source
from elmscreen.reading.text.numbers import NumberFormat
from elmscreen.reading.text.sheet import not_a_number

_SUFFIXES = (".netcc", ".netts", ".grid")
_NETWORK = re.compile(r"(.*?)(_\d{3})?")
_MATRICES = re.compile(rb"\W*\d+\s*# Number.of.network.ROI")
_ROI_STATS = re.compile(rb"\W*(File\s+Sub-brick|name\s+(NZ)?Mean_)")


def _numbers(lines: Sequence[tuple[int, str]], width: int, *, margin: bool = False) -> Array:
    """The last ``width`` cells of each numbered line. Only a ``margin`` may come before them."""
    values = np.empty((len(lines), width))
    for row, (number, line) in zip(values, lines, strict=True):
        cells = line.split()
        if len(cells) < width or (len(cells) > width and not margin):
            cause = f"Line {number} has {len(cells):,} values, not {width:,}."
            raise InputError(Problem(cause, "Check that the file is complete."))
        row[:], failed = NumberFormat().numbers(cells[-width:])
        if failed:
            raise InputError(not_a_number(cells[failed[0] - width], number, str(failed[0] + 1)))
    return values


def _matrix(file: File) -> Frame:
    """Two counts; the regions' names, if any; their numbers; then each matrix under its title."""
    blocks: dict[str, list[tuple[int, str]]] = {}
    for number, line in enumerate(file.text.splitlines(), 1):
        if line.startswith("#"):
            block = blocks.setdefault(line.lstrip("# ").strip(), [])
        elif line.strip():
            block.append((number, line))
    titles = list(blocks)
    size, labelled = int(titles[0].split()[0]), "WITH_ROI_LABELS" in blocks
    regions = blocks[titles[1 + labelled]][0][1].split()
    title = file.choose(titles[2 + labelled :], default="CC")
    if len(blocks[title]) != size or len(regions) != size:
        cause = f"Its {title} matrix and its list of regions do not both have {size:,} entries."
        raise InputError(Problem(cause, "Check that the file is complete."))
    values = _numbers(blocks[title], size)
    return Frame(file.source.name, values, regions, regions, fisher_z=title == "FZ")


def _roi_stats(file: File) -> Frame:
    """-1Dformat puts what is no number into comments; -nzmean and others add columns."""
    lines = list(enumerate(file.text.splitlines(), 1))
    top = next(number for number, line in lines if "Mean_" in line or "Med_" in line)
    header = [cell for cell in lines[top - 1][1].replace("#", " ").split() if "_" in cell]
    columns = defaultdict(list)
    for place, name in enumerate(header):
        columns[name.partition("_")[0]].append(place)
    places = columns[file.choose(list(columns), default="Mean" if "Mean" in columns else "NZMean")]
    rows = [(n, line) for n, line in lines[top:] if line.strip() and line.lstrip()[0] != "#"]
    values = _numbers(rows, len(header), margin=True)[:, places]
    return Frame(file.source.name, values, [header[place] for place in places], time_axis="rows")


def _net_series(file: File) -> Frame:
    """A row for each region, after its number if -ts_label was given."""
    lines = [(n, line) for n, line in enumerate(file.text.splitlines(), 1) if line.strip()]
    values = _numbers(lines, len(lines[0][1].split()))
    frame = Frame(file.source.name, values, time_axis="columns")
    codes = [line.split(maxsplit=1)[0] for _, line in lines]
    return replace(frame, values=values[:, 1:], rows=codes) if "".join(codes).isdigit() else frame


class Afni(Format):
    junk_names = (r".*\.(niml\.(dset|tract)|roidat|HEAD|BRIK(\.gz)?|niml\.opts)",)
    junk_folders = (r"[^/]*_\d{3}_INDIV",)

    def outputs(self, sources: Sequence[Source]) -> dict[Source, Output]:
        names = {
            source: name
            for source in sources
            if source.suffix in _SUFFIXES and (name := _NETWORK.fullmatch(source.stem))
        }
        # Each network of a call gets a number, from 000.
        prefixes = {name[1] for name in names.values() if name[2] == "_000"}
        return {
            source: Output(
                ((name[2] or "") if name[1] in prefixes else "") + source.suffix,
                name[1] if name[1] in prefixes else source.stem,
                time_series=source.suffix == ".netts",
            )
            for source, name in names.items()
        }

    def parse(self, file: File) -> list[Frame] | None:
        if _MATRICES.match(file.data):
            return [_matrix(file)]
        if _ROI_STATS.match(file.data):
            return [_roi_stats(file)]
        return [_net_series(file)] if file.source.suffix == ".netts" else None


FORMAT = Afni()
