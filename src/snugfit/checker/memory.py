"""What the checker knows of memory: which values each byte range holds."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Mapping, Sequence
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
Piece = tuple[Bytes, Contents]


class SymbolicMemory:
    """Each region is cut into pieces; piece i starts at cuts[i] and ends at the next cut."""

    def __init__(self) -> None:
        self._regions: dict[Hashable, tuple[list[int], list[Contents]]] = {}
        self._forks: list[list[Piece]] = []  # what has been overwritten since each, oldest first

    def pieces(self, where: Bytes) -> Iterator[Piece]:
        cuts, contents = self._region(where.region)
        first, last = bisect_right(cuts, where.start) - 1, bisect_left(cuts, where.end)
        bounds = [where.start, *cuts[first + 1 : last], where.end]
        for start, end, held in zip(bounds, bounds[1:], contents[first:last], strict=False):
            yield Bytes(where.region, start, end), held

    def store(self, where: Bytes, held: Contents) -> None:
        if self._forks:
            self._forks[-1] += self.pieces(where)
        self._set(where, held)

    def fork(self) -> None:
        """Starts a path that may not be taken. Forks nest, and each ends with a `join`."""
        self._forks.append([])

    def take_back(self) -> list[Piece]:
        """Returns to the fork for the other path, and gives what this one would have left."""
        overwritten, self._forks[-1] = self._forks[-1], []
        changed = dict.fromkeys(where for where, _ in overwritten)
        left = [piece for where in changed for piece in self.pieces(where)]
        for where, held in reversed(overwritten):
            self._set(where, held)
        return left

    def join(self, others: Sequence[Piece] = ()) -> None:
        """Only what holds on both paths is known. The other one changed nothing but `others`."""
        overwritten = self._forks.pop()
        if self._forks:
            self._forks[-1] += overwritten
        other, changes = SymbolicMemory(), [*reversed(overwritten), *others]
        for where, held in changes:
            other._set(where, held)
        for where in dict.fromkeys(where for where, _ in changes):
            for part, theirs in other.pieces(where):
                for piece, mine in list(self.pieces(part)):
                    common = {key: min(mine[key], theirs[key]) for key in mine if key in theirs}
                    if common != mine:
                        self.store(piece, common)

    def _set(self, where: Bytes, held: Contents) -> None:
        cuts, contents = self._region(where.region)
        first, last = bisect_left(cuts, where.start), bisect_right(cuts, where.end)
        contents[first:last] = held, contents[last - 1]
        cuts[first:last] = where.start, where.end

    def _region(self, region: Hashable) -> tuple[list[int], list[Contents]]:
        return self._regions.setdefault(region, ([0], [{}]))
