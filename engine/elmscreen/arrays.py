"""Names for array types, and the pickle-free form in which arrays are stored."""

import io
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Arrays = Mapping[str, Array]


def chunks(n_rows: int, width: int, n_cells: int = 200_000) -> Iterator[slice]:
    """Of rows, each of about ``n_cells``. The default suits a processor's cache."""
    step = max(1, n_cells // max(width, 1))
    return (slice(first, min(first + step, n_rows)) for first in range(0, n_rows, step))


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


@dataclass(frozen=True)
class Payload:
    """What a unit of work gives. A field is an array, a dictionary of arrays, or fit for JSON."""

    def to_arrays(self) -> dict[str, Array]:
        arrays, rest = {}, dict[str, Any]()
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                arrays[name] = value
            elif isinstance(value, dict) and all(isinstance(v, np.ndarray) for v in value.values()):
                arrays |= {f"{name}/{key}": array for key, array in value.items()}
                rest[name] = {}
            else:
                rest[name] = value
        return arrays | {"json": json_array(rest)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        values = json_value(arrays["json"])
        for name, array in arrays.items():
            field, slash, key = name.partition("/")
            if slash:
                values[field][key] = array
            elif name != "json":
                values[name] = array
        return cls(**values)


def prefixed(prefix: str, arrays: Arrays) -> dict[str, Array]:
    return {prefix + name: array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> dict[str, Array]:
    """What `prefixed` made."""
    return {n.removeprefix(prefix): array for n, array in arrays.items() if n.startswith(prefix)}
