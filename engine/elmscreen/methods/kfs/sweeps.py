"""What a device supplies to pruning. The order of the sweeps is the same on all."""

from dataclasses import dataclass
from typing import Protocol

from elmscreen.arrays import Array
from elmscreen.learners.elm.network import Network


@dataclass(frozen=True)
class Task:
    X: Array
    y: Array
    sample_weight: Array
    network: Network
    z: Array
    """``X W + b``, on the device of ``X``. It may be overwritten."""
    order: Array
    """In which the inputs are tried."""
    block_size: int
    """The most inputs removed between two verifications. 1 is one-by-one pruning."""


@dataclass(frozen=True)
class Pruned:
    inputs: Array
    nodes: Array
    before: Array
    """Which subjects were correct, as is ``after``."""
    after: Array
    trials: list[tuple[int, int]]
    """For each sweep of the inputs, how many were tried and on how many nodes."""


class Sweeps(Protocol):
    """Several networks being pruned. The output weights are never refitted."""

    def sweep_inputs(self, which: list[int]) -> None: ...

    def sweep_nodes(self, which: list[int]) -> None: ...

    def sizes(self, index: int) -> tuple[int, int]:
        """How many inputs and nodes are left."""

    def survivors(self, index: int) -> tuple[Array, Array]: ...

    def correct(self, index: int) -> Array: ...
