"""How many workers a machine gets by default."""

from joblib import cpu_count


def worker_count(wanted: int | None) -> int:
    """joblib also heeds a container's CPU quota."""
    return int(cpu_count()) if wanted is None else wanted
