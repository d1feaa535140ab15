"""Whether numba has compiled today's kernels. Loads without numba."""

import os
import zlib
from pathlib import Path

_KERNELS = Path(__file__).with_name("kernels")
DIGEST = f"{zlib.crc32(b''.join(map(Path.read_bytes, sorted(_KERNELS.glob('*.py'))))):08x}"
"""Of the shared kernels' source. It is part of every kernel's name in numba's cache."""


def is_compiled() -> bool:
    """Judged by the last kernel that a round needs, in the place where numba keeps it."""
    from platformdirs import user_cache_path

    own = _KERNELS if os.access(_KERNELS, os.W_OK) else user_cache_path("numba")
    cache = Path(os.environ.get("NUMBA_CACHE_DIR") or own)
    return any(cache.rglob(f"sweeps.sweep_nodes_{DIGEST}*.nbi"))
