"""What the checker knows of memory: which values each byte range holds."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from snugfit.ir.buffer import Buffer


@dataclass(frozen=True, eq=False)
class Value:
    """A buffer from one execution of its declaration, and where its first byte lies."""

    buffer: Buffer
    region: Hashable  # a pool's name, a caller's buffer, or a private run-time allocation
    address: int


class Content(NamedTuple):
    """The byte at address a is byte a - origin of the value. Each lap of a ring moves `origin`."""

    value: Value
    origin: int


class Bytes(NamedTuple):
    region: Hashable
    start: int
    end: int

    def meets(self, other: "Bytes") -> bool:
        return self.region == other.region and self.start < other.end and other.start < self.end


# Views make the same bytes part of several values. Each is mapped to when it came to be there.
Contents = Mapping[Content, int]


class Memory:
    """Each region is cut into pieces; piece i starts at cuts[i] and ends at the next cut."""

    def __init__(self) -> None:
        self._regions: dict[Hashable, tuple[list[int], list[Contents]]] = {}

    def pieces(self, where: Bytes) -> Iterator[tuple[Bytes, Contents]]:
        cuts, contents = self._region(where.region)
        first, last = bisect_right(cuts, where.start) - 1, bisect_left(cuts, where.end)
        bounds = [where.start, *cuts[first + 1 : last], where.end]
        for start, end, held in zip(bounds, bounds[1:], contents[first:last], strict=False):
            yield Bytes(where.region, start, end), held

    def store(self, where: Bytes, held: Contents) -> None:
        cuts, contents = self._region(where.region)
        first, last = bisect_left(cuts, where.start), bisect_right(cuts, where.end)
        contents[first:last] = held, contents[last - 1]
        cuts[first:last] = where.start, where.end

    def copy(self) -> "Memory":
        twin = Memory()
        twin._regions = {key: (list(a), list(b)) for key, (a, b) in self._regions.items()}
        return twin

    def keep_common(self, other: "Memory") -> None:
        """Where two paths meet, only what holds on both is known."""
        for region, (cuts, contents) in self.copy()._regions.items():
            for start, end, mine in zip(cuts, cuts[1:], contents, strict=False):
                for piece, theirs in other.pieces(Bytes(region, start, end)):
                    if theirs is not mine:
                        common = mine.keys() & theirs.keys()
                        self.store(piece, {key: min(mine[key], theirs[key]) for key in common})

    def _region(self, region: Hashable) -> tuple[list[int], list[Contents]]:
        return self._regions.setdefault(region, ([0], [{}]))
