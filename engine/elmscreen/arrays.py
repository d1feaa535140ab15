"""Names for array types, and the pickle-free form in which arrays are stored."""

import io
import json
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Arrays: TypeAlias = Mapping[str, Array]


def pack(arrays: Arrays, *, compress: bool = True) -> bytes:
    """Named arrays as the bytes of an ``.npz`` file."""
    buffer = io.BytesIO()
    save = np.savez_compressed if compress else np.savez
    save(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(data: bytes) -> dict[str, Array]:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        return dict(archive)


def json_array(value: object) -> Array:
    """JSON as bytes: compact where an array of strings pads each to the longest."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def json_value(array: Array) -> Any:
    return json.loads(array.tobytes())
