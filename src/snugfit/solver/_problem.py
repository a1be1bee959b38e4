"""Problems and solutions, as plain data. Sizes, offsets and alignments are bytes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

_PLAIN_TYPES = frozenset((int, float, bool, str, type(None)))


class Plain:
    """A frozen dataclass whose fields become Python's own numbers and tuples.

    NumPy's integers wrap, and an iterator is empty when read again. Either would hide a clash from
    the check as well as from the search.
    """

    __slots__ = ()
    __match_args__: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        for name in self.__match_args__:
            value = getattr(self, name)
            if type(value) not in _PLAIN_TYPES:
                object.__setattr__(self, name, _plain(value))


def _plain(value: object) -> object:
    if type(value) in _PLAIN_TYPES or isinstance(value, Plain):
        return value
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(map(_plain, value))
    return value


@dataclass(frozen=True, slots=True)
class Interval(Plain):
    """The times from `start` up to but not including `end`."""

    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Slot(Plain):
    """Where a buffer starts."""

    pool: str
    offset: int


@dataclass(frozen=True, slots=True)
class Pool(Plain):
    """A memory. Every buffer in it is aligned to `alignment`.

    `capacity` is a hard limit, or None for no limit. `cost` is the time per byte accessed, in
    any unit; 0 means unknown.
    """

    name: str
    capacity: int | None = None
    alignment: int = 1
    cost: float = 0.0


@dataclass(frozen=True, slots=True)
class Buffer(Plain):
    """Bytes to place. Two buffers conflict if their lifetimes intersect or either lists the other.

    `pools` lists the candidates in order of preference; empty means all, in the problem's order.
    `traffic` is the number of bytes accessed. A buffer with a `fixed_offset` stays there, and must
    have one candidate pool.
    """

    id: str
    size: int
    alignment: int = 1
    lifetime: tuple[Interval, ...] = ()
    conflicts: tuple[str, ...] = ()
    pools: tuple[str, ...] = ()
    traffic: int = 0
    fixed_offset: int | None = None


@dataclass(frozen=True, slots=True)
class Tie(Plain):
    """`buffer` starts `offset` bytes after the start of `base`, in the same pool.

    Buffers joined by ties, directly or not, move as one rigid group and never conflict with each
    other. Each keeps its own lifetime and alignment.
    """

    buffer: str
    base: str
    offset: int


@dataclass(frozen=True, slots=True)
class Overlap(Plain):
    """Although the two conflict, `upper` may start `distance` or more bytes after `lower` starts.

    The opposite order keeps the ordinary rule unless it has an overlap of its own.
    """

    lower: str
    upper: str
    distance: int


@dataclass(frozen=True, slots=True)
class Problem(Plain):
    """Pools in order of preference, the buffers to place in them, and how buffers may share."""

    pools: tuple[Pool, ...]
    buffers: tuple[Buffer, ...]
    ties: tuple[Tie, ...] = ()
    overlaps: tuple[Overlap, ...] = ()


@dataclass(frozen=True, slots=True)
class Solution:
    """A checked placement.

    `sizes` holds each pool's highest offset plus size, and `lower_bounds` a size below which the
    buffers that landed in that pool cannot be packed. No placement at all has a sum of sizes
    below `lower_bound`.
    """

    slots: Mapping[str, Slot]
    sizes: Mapping[str, int]
    lower_bounds: Mapping[str, int]
    lower_bound: int
