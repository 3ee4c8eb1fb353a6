"""Places for the tensors that live only within a segment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

CACHE_LINE = 64
ARENA = -1


@dataclass(eq=False)
class Buffer:
    number: int = ARENA
    """Among the addresses that the segment gets in each call, unless it is in the arena."""
    nbytes: int = 0
    first_use: int = 0
    last_use: int = 0
    start: int = 0


def place_in_arena(buffers: Sequence[Buffer]) -> int:
    """Gives each, in the order of first uses, the lowest start that is free while it lives. Returns all their bytes."""
    living: list[Buffer] = []
    for buffer in buffers:
        living = sorted((each for each in living if each.last_use >= buffer.first_use), key=lambda each: each.start)
        for other in living:
            if buffer.start + buffer.nbytes > other.start:
                buffer.start = -(-(other.start + other.nbytes) // CACHE_LINE) * CACHE_LINE
        living.append(buffer)
    return max((buffer.start + buffer.nbytes for buffer in buffers), default=0)
