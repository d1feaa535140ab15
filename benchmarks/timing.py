"""What the benchmarks share."""

import time
from collections.abc import Callable


def timed[T](work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The shortest of ``repeats`` times in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def cpu_timed[T](work: Callable[..., T], *args: object, **options: object) -> tuple[float, T]:
    """Seconds of this process's CPU time, which other processes disturb less, and the result."""
    start = time.process_time()
    result = work(*args, **options)
    return time.process_time() - start, result


def heading(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells: object) -> None:
    """One row of a Markdown table."""
    texts = (
        format(cell, ",.0f" if cell >= 1000 else ".3g") if isinstance(cell, float) else cell
        for cell in cells
    )
    print("| " + " | ".join(map(str, texts)) + " |", flush=True)
