"""Edge lists: node, node, weight. A pair that is not listed has no connection."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
from natsort import natsorted

from elmscreen.arrays import Array
from elmscreen.problems import InputError, Problem
from elmscreen.reading import limits
from elmscreen.reading.features.frames import Frame
from elmscreen.reading.formats.interface import File, Format, Order
from elmscreen.reading.text.grid import Grid
from elmscreen.reading.text.sheet import not_a_number
from elmscreen.reading.vocabulary import folded, plays

_END = re.compile(
    r"(source|target|from|to|src|dst|seed|row|col(umn)?|[ijuv])(node|roi|region|id|name)?"
    r"|(node|roi|region|vertex|parcel|var|v)([12abij]|from|to|source|target)"
)
_NETWORKX = re.compile(
    r"^(\S+) (\S+) \{(?:.*'weight': (?:np\.\w+\()?([^,)}]+))?.*\}\r?$", re.MULTILINE
)
_PAJEK = re.compile(r"^\*(?:edges|arcs).*\n", re.IGNORECASE | re.MULTILINE)
_MOST_COLUMNS = 12


def _frame(file: str, first: Sequence[str], second: Sequence[str], weights: Array) -> Frame:
    nodes = list(dict.fromkeys([*first, *second]))
    if len(list(groupby(first))) > len(set(first)):  # Not row by row, so its order means nothing.
        nodes = natsorted(nodes)
    limits.check_regions(len(nodes), file)
    place = {node: index for index, node in enumerate(nodes)}
    rows, columns = (np.array([place[node] for node in end]) for end in (first, second))
    if np.unique(rows * len(nodes) + columns).size < rows.size:
        cause = "It lists the same pair of nodes twice."
        raise InputError(Problem(cause, "Give each pair one weight, or go on without the file."))
    matrix = np.zeros((len(nodes), len(nodes)))
    matrix[columns, rows] = weights
    matrix[rows, columns] = weights  # A pair that is listed both ways keeps both weights.
    return Frame(file, matrix, nodes, nodes, sparse=True)


def _is_node(cell: str) -> bool:
    """A name or a whole number, not a measurement."""
    return cell.isdecimal() or not re.fullmatch(r"[-+.,\de]*\d|nan|", cell, re.IGNORECASE)


def _are_pairs(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether two columns without titles name the same nodes, in pairs that do not repeat."""
    ends = set(first), set(second)
    if not all(map(_is_node, ends[0] | ends[1])):
        return False
    pairs = set(zip(first, second, strict=True))
    if len(first) <= 3 and any(a == b for a, b in pairs):  # One triangle of a tiny matrix.
        return False
    return len(pairs) == len(first) > len(ends[0]) and bool(ends[0] & ends[1])


def _from_numbers(file: str, values: Array) -> list[Frame] | None:
    ends = values[:, :2]
    if values.shape[1] not in (2, 3) or not np.isfinite(ends).all() or (ends % 1).any():
        return None
    if np.array_equal(values, values.T):
        return None
    first, second = ends.astype(np.int64).astype(str).T.tolist()
    weights = values[:, 2] if values.shape[1] == 3 else np.ones(len(values))
    return [_frame(file, first, second, weights)] if _are_pairs(first, second) else None


def _weights(grid: Grid, rows: Sequence[int], cells: Sequence[str]) -> Array:
    weights, failed = grid.format.numbers(cells)
    if failed:
        raise InputError(not_a_number(cells[failed[0]], grid.lines[rows[failed[0]]], "weight"))
    return weights


def _from_table(file: File) -> list[Frame] | None:
    grid = file.grid
    if len(grid.cells(-1)) > _MOST_COLUMNS:
        return None
    rows = [row for row in range(len(grid.rows)) if not grid.is_comment(row)]
    table = [grid.texts(row) for row in rows]
    if len(table) < 3 or len(set(map(len, table))) > 1:
        return None
    ends = [place for place, title in enumerate(table[0]) if _END.fullmatch(folded(title))]
    nodes = [{cells[end] for cells in table[1:]} for end in ends]
    if len(ends) == 2 and nodes[0] & nodes[1] and all(map(_is_node, nodes[0] | nodes[1])):
        return _titled(file, rows, table, ends)
    if any(plays(title, "id", "label") for title in table[0]):
        return None
    width = len(table[0])
    if width == 3 and grid.format.number(table[0][2]) is None:  # Titles of some other kind.
        rows, table = rows[1:], table[1:]
    columns = list(zip(*table, strict=True))
    if width not in (2, 3) or len(rows) <= 2 or not _are_pairs(columns[0], columns[1]):
        return None
    weights = _weights(grid, rows, columns[2]) if width == 3 else np.ones(len(rows))
    return [_frame(grid.name, columns[0], columns[1], weights)]


def _titled(file: File, rows: list[int], table: list[list[str]], ends: list[int]) -> list[Frame]:
    """Further columns may hold other weights, or the subject's id in a list for a whole cohort."""
    grid, header = file.grid, table[0]
    columns = list(zip(*table[1:], strict=True))
    others = {title: place for place, title in enumerate(header) if title and place not in ends}
    subject = next((others.pop(title) for title in list(others) if plays(title, "id")), None)
    others = {title: place for title, place in others.items() if folded(title) != "type"}
    weights = np.ones(len(table) - 1)
    if others:
        weights = _weights(grid, rows[1:], columns[others[file.choose(list(others), "weight")]])
    ids = columns[subject] if subject is not None else ()
    by_subject: dict[str | None, list[int]] = defaultdict(list)
    repeated = len(set(ids)) < len(ids)  # Gephi's id column numbers the edges.
    for row in range(len(weights)):
        by_subject[ids[row] if repeated else None].append(row)
    frames = []
    for name, listed in by_subject.items():
        first, second = ([columns[end][row] for row in listed] for end in ends)
        frames.append(replace(_frame(grid.name, first, second, weights[listed]), subject=name))
    return frames


class EdgeLists(Format):
    order = Order.TEXT

    def parse(self, file: File) -> list[Frame] | None:
        name = file.source.name
        if file.log.options.kind in ("timeseries", "table") or file.log.options.time_axis:
            return None
        if file.plain is not None:
            return _from_numbers(name, file.plain)
        if file.data[:9].lower() == b"*vertices":  # Pajek, as xcpEngine writes it.
            lines = _PAJEK.split(file.text)[-1].splitlines()
            triples = [line.split()[:3] for line in lines if line.strip()]
        elif b" {" in file.data[:200]:
            triples = _NETWORKX.findall(file.text)
        else:
            return _from_table(file)
        if not triples:
            return None
        first, second = ([triple[end] for triple in triples] for end in (0, 1))
        weights = np.array([float("".join(triple[2:]) or 1) for triple in triples])
        return [_frame(name, first, second, weights)]


FORMAT = EdgeLists()
