"""One scan: its file, and its matrix or time series."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from elmscreen.arrays import Array
from elmscreen.problems import InputError, Problem, listing
from elmscreen.reading import limits
from elmscreen.reading.features.frames import Frame
from elmscreen.reading.features.ids import (
    distinct,
)
from elmscreen.reading.features.matrices import edges_of
from elmscreen.reading.features.regions import Layout
from elmscreen.reading.features.scales import seems_fisher_z
from elmscreen.reading.options import CohortOptions
from elmscreen.reading.sources import Source


@dataclass(frozen=True)
class Scan:
    source: Source
    frame: Frame
    edges: Array | None = None
    """Set for a matrix, whose frame then keeps only its shape, to halve the memory."""

    @classmethod
    def of(cls, source: Source, frame: Frame, options: CohortOptions) -> Scan:
        rows, columns = (names and distinct(names) for names in (frame.rows, frame.columns))
        for names in (rows or [], columns or []):
            if twice := [name for name, n in Counter(map(str.casefold, names)).items() if n > 1]:
                cause = f"It has region names that differ only in case: {listing(twice)}."
                raise InputError(Problem(cause, "Give each region a name of its own."))
        frame = replace(frame, rows=rows, columns=columns)
        if rows and columns and rows != columns and set(rows) <= set(columns):
            place = {name: index for index, name in enumerate(columns)}
            values = frame.values[:, [place[name] for name in rows]]
            frame = replace(frame, values=values, columns=rows)
        size, width = frame.values.shape
        if min(size, width) < 2:
            cause = "It holds a single row or column, not a matrix or a time series."
            raise InputError(Problem(cause, "Save the whole array, or go on without the file."))
        if size != width or frame.time_axis or options.kind == "timeseries":
            return cls(source, frame)
        limits.check_regions(size, frame.file)
        if (edges := edges_of(frame.values, options.triangle)) is None:
            return cls(source, frame)
        if not np.any(np.isfinite(edges) & (edges != 0)):
            which = frame.subject or ("" if frame.position is None else frame.position + 1)
            cause = f"The matrix {f'of subject {which} ' if which else ''}is empty: all NaN or 0."
            raise InputError(Problem(cause, "Process the subject again, or go on without."))
        shape_only = np.broadcast_to(np.nan, (size, size))
        fisher_z = frame.fisher_z or seems_fisher_z(source.name, frame.values)
        return cls(source, replace(frame, values=shape_only, fisher_z=fisher_z), edges)

    @property
    def square(self) -> bool:
        return bool(self.frame.values.shape[0] == self.frame.values.shape[1])

    def layout(self, axis: str | None) -> Layout:
        frame = self.frame
        if axis is None:
            names = frame.rows or frame.columns
        else:
            names = frame.columns if axis == "rows" else frame.rows
        return tuple(names) if names else frame.values.shape[axis == "rows"]
