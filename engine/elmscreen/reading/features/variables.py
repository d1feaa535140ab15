"""The named arrays in .npy, .npz and .mat files. Nothing pickled is ever loaded."""

import io
import math
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from elmscreen.arrays import Array
from elmscreen.problems import InputError, Problem
from elmscreen.reading import limits
from elmscreen.reading.sources import refuse_pointer

SUFFIXES = (".npy", ".npz", ".mat")
type Value = Array | list[str] | list[Array]
"""Numbers, texts, or a MATLAB cell of two-dimensional arrays."""
_MOST_NESTING = 3


def read_variables(name: str, data: bytes) -> dict[str, Value]:
    """A struct's fields are named ``struct.field``. Variables of other types are left out."""
    refuse_pointer(data)
    file = io.BytesIO(data)
    if name.lower().endswith(".npy"):
        return dict(_values("", _npy(file, name)))
    if name.lower().endswith(".npz"):
        with zipfile.ZipFile(file) as archive:
            size = sum(info.file_size for info in archive.infolist())
            limits.check(size, limits.MOST_FILE_BYTES, "the unpacked size of one file", name)
            items = {key[:-4]: _npy(archive.open(key), name) for key in archive.namelist()}
    elif data.startswith(b"MATLAB 7.3") or b"\x89HDF" in (data[:4], data[512:516]):
        return _mat_73(file, name)
    else:
        items = _mat(file, name)
    return {key: value for top, item in items.items() for key, value in _values(top, item)}


def _check_size(n_values: int, name: str) -> None:
    limits.check(n_values, limits.MOST_VALUES, f"the number of values ({n_values:,})", name)


def _npy(file: IO[bytes], name: str) -> Array:
    npy = np.lib.format
    read = (
        npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    )
    shape, _, dtype = read(file)
    if dtype.hasobject:
        cause = "It holds pickled Python objects, which are never loaded because they can run code."
        raise InputError(Problem(cause, "Save plain arrays of numbers or text."))
    _check_size(math.prod(shape) * max(1, dtype.itemsize // 8), name)
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _mat(file: IO[bytes], name: str) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    _check_size(sum(math.prod(shape) for _, shape, _ in whosmat(file)), name)
    file.seek(0)
    items = loadmat(file, spmatrix=False)
    return {key: value for key, value in items.items() if not key.startswith("__")}


def _values(key: str, item: Any, depth: int = 0) -> Iterator[tuple[str, Value]]:
    if hasattr(item, "toarray"):
        _check_size(math.prod(item.shape), key)
        item = item.toarray()
    if not isinstance(item, np.ndarray) or depth > _MOST_NESTING:
        return
    if item.dtype.kind in "biuf":
        yield key, item
    elif item.dtype.kind in "US":
        yield key, [text.strip() for text in item.astype(str).ravel().tolist()]
    elif item.dtype.names and item.size == 1:
        for field in item.dtype.names:
            yield from _values(f"{key}.{field}", item[field].item(), depth + 1)
    elif item.dtype.kind == "O":
        cells = [value for cell in item.ravel() for _, value in _values(key, cell, depth + 1)]
        if len(cells) == item.size:
            yield from _cell(key, cells)


def _cell(key: str, cells: list[Any]) -> Iterator[tuple[str, Value]]:
    if all(isinstance(cell, list) and all(isinstance(t, str) for t in cell) for cell in cells):
        yield key, ["".join(cell) for cell in cells]
    elif all(isinstance(cell, np.ndarray) and cell.ndim == 2 for cell in cells):
        yield key, cells


def _mat_73(file: IO[bytes], name: str) -> dict[str, Value]:
    """MATLAB 7.3 is HDF5 with reversed axes, in which cells are references.

    HDF5 can link to other files of the machine that reads it; such data are not followed.
    """
    import h5py

    n_values = 0

    def values(key: str, node: Any, depth: int) -> Iterator[tuple[str, Value]]:
        nonlocal n_values
        if depth > _MOST_NESTING:
            return
        if isinstance(node, h5py.Group):
            for field in node:
                if field[0] != "#" and isinstance(node.get(field, getlink=True), h5py.HardLink):
                    yield from values(f"{key}.{field}".lstrip("."), node[field], depth + 1)
            return
        if node.external or node.is_virtual or node.attrs.get("MATLAB_empty"):
            return
        _check_size(n_values := n_values + node.size, name)
        item = np.asarray(node[()]).T
        if node.attrs.get("MATLAB_class") == b"char":
            yield key, ["".join(map(chr, row)).strip() for row in np.atleast_2d(item)]
        elif h5py.check_ref_dtype(node.dtype):
            cells = [v for ref in item.ravel() for _, v in values(key, node.file[ref], depth + 1)]
            if len(cells) == item.size:
                yield from _cell(key, cells)
        else:
            yield from _values(key, item)

    with h5py.File(file, "r") as root:
        return dict(values("", root, 0))


def texts_of(value: Value) -> list[str]:
    if isinstance(value, list):
        return [text for text in value if isinstance(text, str)]
    flat = value.squeeze()
    return [f"{n:.0f}" for n in flat] if flat.ndim == 1 and (flat % 1 == 0).all() else []
