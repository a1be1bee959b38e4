"""Buffers for one pool, as columns of NumPy arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snugfit.errors import InputError
from snugfit.solver._problem import Buffer, Interval, Plain, Pool, Problem, Slot, Tie
from snugfit.solver._validate import MOST_BYTES, MOST_TIME, refuse_overflow, require_range

Integers = NDArray[np.int64]

POOL = "arena"
NO_OFFSET = -1


@dataclass(frozen=True, slots=True)
class Gap(Plain):
    """From `lower` up to `upper`, the buffer in `row` holds only its bytes `keeps`, if any."""

    row: int
    lower: int
    upper: int
    keeps: Interval | None = None

    def text(self) -> str:
        """As a CSV cell has it."""
        keeps = f"@{self.keeps.start}:{self.keeps.end}" if self.keeps else ""
        return f"{self.lower}-{self.upper}{keeps}"


class Table:
    """Buffer `i` has `size[i]` bytes and is live from `lower[i]` until just before `upper[i]`.

    A single number stands for a whole column. `offset` fixes a buffer, unless it is -1. `conflicts`
    holds pairs of rows that conflict whatever their lifetimes. `ids` name the rows in messages.
    """

    def __init__(
        self,
        lower: ArrayLike,
        upper: ArrayLike,
        size: ArrayLike,
        *,
        alignment: ArrayLike = 1,
        offset: ArrayLike = NO_OFFSET,
        gaps: Iterable[Gap] = (),
        conflicts: ArrayLike = (),
        ids: Sequence[str] | None = None,
    ) -> None:
        self.size = _integers("size", size)
        if self.size.ndim != 1:
            raise InputError(f"size has the shape {self.size.shape}. Give one number a buffer.")
        if ids is not None and len(ids) != len(self):
            raise InputError(f"There are {len(ids)} ids for {len(self)} sizes. Give one of each.")
        self.ids = ids
        self.size = self.column("size", self.size, 0)
        self.lower = self.column("lower", lower, -MOST_TIME, MOST_TIME)
        self.upper = self.column("upper", upper, self.lower, MOST_TIME)
        self.alignment = self.column("alignment", alignment, 1)
        self.offset = self.column("offset", offset, NO_OFFSET)
        self.gaps = tuple(dict.fromkeys(gaps))
        for gap in self.gaps:
            self._validate_gap(gap)
        self.conflicts = self._pairs(conflicts)
        refuse_overflow(_exact_sum(self.size) + _exact_sum(self.alignment))

    def __len__(self) -> int:
        return len(self.size)

    def id(self, row: int) -> str:
        """The row's id; without `ids`, its number."""
        return str(row if self.ids is None else self.ids[row])

    def problem(self, capacity: int | None = None, rows: Iterable[int] | None = None) -> Problem:
        """The same buffers, or some of them, in one pool named `arena`.

        The bytes that a buffer keeps through a gap become a buffer of their own, tied to it.
        """
        chosen = range(len(self)) if rows is None else list(rows)
        gaps: dict[int, list[Gap]] = {row: [] for row in chosen}
        for gap in sorted(self.gaps, key=lambda gap: gap.lower):
            gaps.get(gap.row, []).append(gap)
        conflicts: dict[int, list[str]] = {row: [] for row in chosen}
        for one, other in self.conflicts.tolist():
            if one in conflicts and other in conflicts:
                conflicts[one].append(self.id(other))
        buffers = [self._buffer(row, gaps[row], conflicts[row]) for row in chosen]
        ties = []
        for gap in (gap for row in chosen for gap in gaps[row]):
            if gap.keeps:
                name = f"{self.id(gap.row)} in its gap {gap.text()}"
                size = gap.keeps.end - gap.keeps.start
                buffers.append(Buffer(name, size, lifetime=(Interval(gap.lower, gap.upper),)))
                ties.append(Tie(name, self.id(gap.row), gap.keeps.start))
        return Problem((Pool(POOL, capacity),), tuple(buffers), tuple(ties))

    def column(
        self, name: str, values: ArrayLike, least: int | Integers, most: int = MOST_BYTES
    ) -> Integers:
        """`values` as one number for each row, or InputError if any is out of range."""
        column = _integers(name, values)
        if column.shape not in ((), (len(self),)):
            raise InputError(
                f"{name} has the shape {column.shape}, but there are {len(self)} sizes. "
                "Give one number, or one for each buffer."
            )
        column = np.broadcast_to(column, len(self))
        for row in np.flatnonzero((column < least) | (column > most))[:1]:
            lowest = int(np.broadcast_to(least, len(self))[row])
            require_range(f"Buffer {self.id(row)!r}", name, int(column[row]), lowest, most)
        return column

    def _buffer(self, row: int, gaps: Sequence[Gap], conflicts: Sequence[str]) -> Buffer:
        lifetime, start = [], int(self.lower[row])
        for gap in gaps:
            if start < gap.lower:
                lifetime.append(Interval(start, gap.lower))
            start = max(start, gap.upper)
        lifetime.append(Interval(start, int(self.upper[row])))
        return Buffer(
            self.id(row),
            int(self.size[row]),
            int(self.alignment[row]),
            tuple(lifetime),
            tuple(conflicts),
            fixed_offset=None if self.offset[row] == NO_OFFSET else int(self.offset[row]),
        )

    def _validate_gap(self, gap: Gap) -> None:
        require_range("A gap", "row", gap.row, 0, len(self) - 1)
        owner = f"A gap of buffer {self.id(gap.row)!r}"
        lower, upper, size = (int(each[gap.row]) for each in (self.lower, self.upper, self.size))
        require_range(owner, "lower", gap.lower, lower, upper)
        require_range(owner, "upper", gap.upper, gap.lower, upper)
        if gap.keeps:
            require_range(owner, "first kept byte", gap.keeps.start, 0, size)
            require_range(owner, "end of kept bytes", gap.keeps.end, gap.keeps.start, size)

    def _pairs(self, conflicts: ArrayLike) -> Integers:
        pairs = _integers("conflicts", conflicts)
        if pairs.size and pairs.shape[1:] != (2,):
            raise InputError(f"conflicts has the shape {pairs.shape}. Give pairs of rows.")
        for row in pairs[(pairs < 0) | (pairs >= len(self))][:1]:
            require_range("A conflict", "row", int(row), 0, len(self) - 1)
        return pairs.reshape(-1, 2)


def slots_of(problem: Problem, offsets: dict[str, int]) -> dict[str, Slot]:
    """The slots of a table's problem, given the offsets of its rows by id."""
    kept = {tie.buffer: offsets[tie.base] + tie.offset for tie in problem.ties}
    return {name: Slot(POOL, offset) for name, offset in (offsets | kept).items()}


def _integers(name: str, values: ArrayLike) -> Integers:
    """A copy that cannot change, since the core trusts what was checked."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} is not an array: {error}") from None
    if array.size and (array.dtype.kind not in "iu" or array.max() > MOST_TIME):
        raise InputError(
            f"{name} holds values of type {array.dtype}. Give whole numbers that fit in an int64."
        )
    copy = array.astype(np.int64)
    copy.flags.writeable = False
    return copy


def _exact_sum(column: Integers) -> int:
    return (int((column >> 32).sum()) << 32) + int((column & 0xFFFFFFFF).sum())
