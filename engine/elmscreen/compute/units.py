"""Units of work, the stages that they form, and how they tell of their progress."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from elmscreen.arrays import Arrays

UNIT_SECONDS = 5

type Results = Mapping[str, Arrays]
"""Finished units' results, by key."""
type OnProgress = Callable[[float], None]
"""Called often with the share of a unit that is done. It raises `Stopped` to end the unit."""


def part_of(on_progress: OnProgress, index: int, n_parts: int) -> OnProgress:
    """The callback for one of several equal parts of the work."""
    return lambda share: on_progress((index + share) / n_parts)


class Stopped(Exception):
    """The unit's result is no longer wanted."""


@dataclass(frozen=True)
class Unit:
    key: str
    cost: float
    """Roughly, seconds on one core. Only progress depends on it."""
    device: str = "cpu"


@dataclass(frozen=True)
class Stage:
    units: list[Unit]
    """Empty when only the reduction is left."""
    later_cost: float = 0.0
    """The expected cost of the stages after this one."""
    title: str = ""
    preview: bool = False
    """Whether the units before this stage already reduce to a result worth showing."""
    answer: Sequence[str] = ()
    """What they tell already, in sentences."""


def batches(numbers: Sequence[int], cost: float, most: int = 1000) -> Iterator[tuple[int, int]]:
    """The starts and ends of runs of consecutive ``numbers``, each about one unit's work."""
    size = max(1, min(round(UNIT_SECONDS / cost), most))
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        for first in run[::size]:
            yield first, min(first + size, run[-1] + 1)
