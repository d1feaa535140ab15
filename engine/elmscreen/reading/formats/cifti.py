"""Parcellated CIFTI files: .pconn.nii and .ptseries.nii."""

from typing import Any

import numpy as np

from elmscreen.reading import limits
from elmscreen.reading.features.frames import Frame
from elmscreen.reading.formats.interface import File, Format, Order


class Cifti(Format):
    order = Order.BINARY

    def parse(self, file: File) -> list[Frame] | None:
        if not file.source.suffix.endswith(".nii"):
            return None
        from nibabel.cifti2.cifti2 import Cifti2Image
        from nibabel.cifti2.cifti2_axes import ParcelsAxis

        name = file.source.name
        image: Any = Cifti2Image.from_bytes(file.data)
        limits.check(int(np.prod(image.shape)), limits.MOST_VALUES, "the number of values", name)
        rows, columns = (
            axis.name.tolist() if isinstance(axis, ParcelsAxis) else None
            for axis in map(image.header.get_axis, (0, 1))
        )
        return [Frame(name, image.get_fdata(), columns, rows, None if rows else "rows")]


FORMAT = Cifti()
