"""Headers of more than one row: a row of units, or levels such as network, node and hemisphere."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from elmscreen.reading.text.grid import Grid
from elmscreen.reading.vocabulary import plays

_MOST_ROWS = 5
_SAMPLE = 200


def _kinds(grid: Grid, row: int) -> tuple[set[int], set[int]]:
    """The places of a row's numbers, and of its words."""
    values, words = grid.format.numbers(grid.texts(row)[:_SAMPLE])
    return set(np.flatnonzero(~np.isnan(values)).tolist()), set(words)


def last_header_row(grid: Grid, top: int) -> int:
    """A header goes on as far as a row that is no subject's has words over the numbers below."""
    below = range(top + 1, min(top + _MOST_ROWS, len(grid.rows) - 1))
    sample = range(below.stop, min(below.stop + _MOST_ROWS, len(grid.rows)))
    kinds = [_kinds(grid, row) for row in sample]
    numeric = set().union(*(n for n, _ in kinds)) - set().union(*(words for _, words in kinds))
    numbered_ids = any(char.isdigit() for row in sample for char in grid.first(row))
    last = top
    for row in below:
        first = grid.first(row)
        like_an_id = first[-1:].isdigit() or (first and not numbered_ids)
        if like_an_id and not plays(first, "id", "level"):
            break
        numbers, words = _kinds(grid, row)
        titles_ids = last > top and len(grid.texts(row)) == 1 and plays(first, "id")
        if titles_ids or (numeric & words and not numeric & numbers):
            last = row
    return last


def _spread(cells: Sequence[str]) -> list[str]:
    """A merged cell holds its text only in its first column."""
    spread = list(cells[:2])
    for cell in cells[2:]:
        spread.append(cell or spread[-1])
    return spread


def header_of(grid: Grid, top: int, last: int) -> list[str]:
    """The names in row ``top`` if they tell the columns apart, else those of all levels joined."""
    names = grid.texts(top)
    titled = list(filter(None, names))
    complete = last == top or len(titled) >= len(grid.texts(last)) - 1
    above = top > 0 and sum(map(bool, grid.texts(top - 1))) > 1
    if (complete and len(set(titled)) == len(titled)) or not (last > top or above):
        return names
    while top > 0 and last - top < _MOST_ROWS and sum(map(bool, grid.texts(top - 1))) > 1:
        top -= 1
    columns = list(zip_longest(*map(grid.texts, range(top, last + 1)), fillvalue=""))
    levels = list(zip(*columns, strict=True))
    spread = zip(*map(_spread, levels[:-1]), levels[-1], strict=True)
    header = []
    for place, (cells, parts) in enumerate(zip(columns, spread, strict=True)):
        words = list(filter(None, cells))
        role = next((w for w in words if plays(w, "id", "label", "site", "age", "sex")), None)
        plain = role and (place == 0 or len(words) == 1 or role == words[-1])
        header.append(role if role and plain else "_".join(filter(None, parts)) if words else "")
    return header
