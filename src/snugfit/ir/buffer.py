"""Buffers, and the bytes of them that a kernel touches."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

from snugfit.ir.tensor import GLOBAL_SCOPE as GLOBAL_SCOPE
from snugfit.ir.tensor import Array, Tensor

HEAD_SIZE = 4  # of a history's head, an int32


class BufferKind(Enum):
    TENSOR = "tensor"
    SCRATCH = "scratch"
    STATE = "state"  # keeps its contents from one run to the next
    CONSTANT = "constant"


@dataclass(frozen=True, eq=False)
class Buffer:
    """Storage for one value. Compares by identity; its name need not be unique."""

    name: str
    size: int | None  # None: known only at run time
    alignment: int = 1
    kind: BufferKind = BufferKind.TENSOR
    data: bytes | None = field(default=None, repr=False)  # of a constant
    initial: bytes | None = field(default=None, repr=False)  # of state: repeated to fill it
    pools: tuple[str, ...] = ()  # narrows the candidate pools, in order of preference
    scope: str = GLOBAL_SCOPE
    tensor: Tensor | None = field(default=None, repr=False)  # the model's tensor that it holds
    layout: Array | None = field(default=None, repr=False)  # a table's data, with axes and fields


@dataclass(frozen=True)
class Allotment:
    """`size` bytes set aside for good, at whose start some buffers take turns."""

    buffers: tuple[Buffer, ...]
    size: int


class Access(Enum):
    READ = "read"
    WRITE = "write"  # defines every byte of the footprint
    UPDATE = "update"  # keeps or depends on what was there
    SCRATCH = "scratch"  # means nothing before or after the call


@dataclass(frozen=True)
class Reach:
    """Which rows of an operand a kernel touches for its row y.

    They are `extent` rows from (y * stride + offset) // divisor, less those outside the operand.
    """

    stride: int = 1
    offset: int = 0
    extent: int = 1
    divisor: int = 1

    def first(self, row: int) -> int:
        return (row * self.stride + self.offset) // self.divisor

    def touched(self, rows: range, height: int) -> range:
        """Those of an operand so high, for all of the kernel's `rows`."""
        end = self.first(rows[-1]) + self.extent
        return range(max(self.first(rows[0]), 0), min(end, height))

    def rows_for(self, count: int) -> int:
        """How many it touches for so many rows in turn. With a divisor, at most."""
        return (count - 1) * self.stride + self.extent

    def through(self, inner: "Reach") -> "Reach":
        """The rows that `inner` touches for those that this one does. Neither has a divisor."""
        assert self.divisor == inner.divisor == 1
        extent = inner.rows_for(self.extent)
        return Reach(self.stride * inner.stride, inner.first(self.offset), extent)


@dataclass(frozen=True)
class Runs:
    """`size` bytes from each of the `starts`: what a box of columns or channels has of a row."""

    starts: range
    size: int


@dataclass(frozen=True)
class Rows:
    """An operand seen as `height` consecutive rows of `size` bytes.

    In a ring only `slots` rows are stored, and row y lives in slot y % slots.
    """

    height: int
    size: int
    reach: Reach = Reach()
    ring: int | None = None
    runs: Runs | None = None  # the bytes of each row that are touched, if not all

    @property
    def slots(self) -> int:
        return self.ring or self.height

    def touched(self, rows: range) -> range:
        """The operand's rows that a call for the kernel's `rows` touches."""
        return self.reach.touched(rows, self.height)


@dataclass(frozen=True)
class Taps:
    """Which of an operand's columns go into a column of the result."""

    stride: int = 1
    offsets: range = range(1)

    def at(self, column: int) -> list[int]:
        return [column * self.stride + offset for offset in self.offsets]


@dataclass(frozen=True)
class Columns:
    """Of an operand in a strip: it has only the `held` ones of its tensor's `width` columns."""

    width: int
    held: range
    # Of one that is read: the columns of the uncut result that it goes into, and what each
    # `needs` of the uncut tensor. The kernel `takes` those by their places in the strip.
    results: range = range(0)
    needs: Taps = Taps()
    takes: Taps = Taps()


@dataclass(frozen=True)
class Revolution:
    """A ring of `slots` that outlives the run. Each run first moves its head on by `turn` slots."""

    slots: int
    turn: int


@dataclass(frozen=True)
class Turning:
    """Of an operand that is a history, with steps of `size` bytes: the launch touches only the
    slots that lie so many `places` past the head."""

    ring: Revolution
    size: int
    places: tuple[range, ...]  # each of neighbours


class Span(NamedTuple):
    """`size` bytes at `offset` in a buffer, holding its value's bytes from `position` on.

    Offset and position differ only in a ring.
    """

    offset: int
    size: int
    position: int


@dataclass(frozen=True)
class Operand:
    """A pointer that a kernel takes, to `offset` in `buffer`, and its footprint.

    Without `rows`, every call touches `size` bytes, or all up to the buffer's end.
    """

    name: str
    buffer: Buffer
    access: Access
    rows: Rows | None = None
    offset: int = 0
    size: int | None = None
    alignment: int = 1  # what the kernel needs of the pointer
    # How often the launch accesses each byte: for all of its rows together, however they are split
    # into calls, and on top of that in each call.
    passes: float = 1
    passes_per_call: float = 0
    device: str | None = None  # that touches it, if not the launch's own: one side of a copy
    columns: Columns | None = None
    turning: Turning | None = None  # narrows the footprint, where it is known which run it is
    # The rings whose heads it holds. To read one is to follow it, and an update moves each on.
    heads: tuple[Revolution, ...] = ()

    @property
    def extent(self) -> int:
        """Bytes of the value that the operand covers. A buffer of unknown size counts as one."""
        if self.rows is not None:
            return self.rows.height * self.rows.size
        if self.size is not None:
            return self.size
        return 1 if self.buffer.size is None else self.buffer.size - self.offset

    def spans(self, rows: range) -> Iterator[Span]:
        """The whole rows that hold the footprint of one call for the kernel's `rows`."""
        if self.rows is None:
            if self.extent:
                yield Span(self.offset, self.extent, self.offset)
            return
        size, slots = self.rows.size, self.rows.slots
        touched = self.rows.touched(rows)
        row = touched.start
        while row < touched.stop:
            count = min(touched.stop - row, slots - row % slots)
            yield Span(self.offset + row % slots * size, count * size, self.offset + row * size)
            row += count

    def spans_after(self, turns: int, rows: range) -> Iterator[Span]:
        """As `spans`, once the heads of histories have moved on so often."""
        if self.turning is None:
            yield from self.spans(rows)
            return
        ring = self.turning.ring
        for places in self.turning.places:
            reach = Reach(offset=(places.start + turns * ring.turn) % ring.slots)
            laps = Rows(2 * ring.slots, self.turning.size, reach, ring.slots)
            yield from replace(self, rows=laps).spans(range(len(places)))

    def footprint(self, rows: range) -> Iterator[Span]:
        """Just the bytes of those spans that the call touches."""
        for span in self.spans(rows):
            if self.rows is None or (runs := self.rows.runs) is None:
                yield span
                continue
            for row in range(0, span.size, self.rows.size):
                for start in runs.starts:
                    yield Span(span.offset + row + start, runs.size, span.position + row + start)
