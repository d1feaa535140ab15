"""The quick way through files that hold nothing but equally long rows of numbers."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from fastnumbers import try_array

from elmscreen.arrays import Array
from elmscreen.reading.sources import Source

type Content = tuple[bytes, Array | None]
"""A file's bytes, and its numbers if it is plain."""

_THREADS = 4
_FILES_AHEAD = 32
_BYTES_AHEAD = 2**25
_FIRST_LINE = re.compile(rb"\s*([^\n]{0,1000})")


def plain_numbers(data: bytes) -> Array | None:
    """None for any other file. Arrow makes no Python object for a cell, and releases the GIL."""
    first = next(_FIRST_LINE.finditer(data))[1]
    try:
        if not try_array(first.replace(b",", b" ").split()[:-1]).size:
            return None
    except ValueError:
        return None
    import pyarrow as pa
    import pyarrow.compute as pc

    data = data.strip()
    buffers = [None, pa.py_buffer(np.array([0, len(data)], np.int64)), pa.py_buffer(data)]
    text = pa.Array.from_buffers(pa.large_string(), 1, buffers)
    lines = pc.ascii_trim_whitespace(pc.split_pattern(text, "\n").values)
    rows = pc.split_pattern(lines, ",") if b"," in first else pc.ascii_split_whitespace(lines)
    if len(rows) < 2 or np.ptp(np.diff(np.from_dlpack(rows.offsets))):
        return None
    cells = pc.ascii_trim_whitespace(rows.values) if b", " in first else rows.values
    try:
        return np.from_dlpack(cells.cast(pa.float64())).reshape(len(rows), -1).copy()
    except pa.ArrowInvalid:
        return None


def read_ahead(
    sources: Iterable[Source], *, parse: bool
) -> Iterator[tuple[Source, Future[Content]]]:
    """Each source with its content, or the error in reading it. Threads parse those that follow."""
    waiting: deque[tuple[Source, Future[Content]]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for source in sources:
            while len(waiting) >= _FILES_AHEAD or (
                waiting and source.size + sum(s.size for s, _ in waiting) > _BYTES_AHEAD
            ):
                yield waiting.popleft()
            content: Future[Content] = Future()
            try:  # In this thread: the bytes may come through a database connection.
                data = source.read()
            except Exception as error:
                content.set_exception(error)
            else:
                if parse:
                    content = pool.submit(lambda data: (data, plain_numbers(data)), data)
                else:
                    content.set_result((data, None))
            waiting.append((source, content))
        yield from waiting
