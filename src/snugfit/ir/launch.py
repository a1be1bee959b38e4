"""Kernel calls, and the row loop that interleaves them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from snugfit.cores.counts import NOTHING, Counts
from snugfit.ir.buffer import Access, Buffer, BufferKind, Operand, Reach
from snugfit.ir.graph import Source

Parameter = int | float | Sequence["Parameter"] | Mapping[str, "Parameter"]


@dataclass(frozen=True)
class Work:
    """The operations that the host's CPU does in a call of a kernel."""

    call: Counts = NOTHING  # once
    row: Counts = NOTHING  # for each row
    # Of a kernel that takes so many rows together: for each row beyond a multiple of that.
    leftover: Mapping[int, Counts] = field(default_factory=dict, hash=False)

    def __add__(self, other: "Work") -> "Work":
        both = {n: each + other.leftover.get(n, NOTHING) for n, each in self.leftover.items()}
        return Work(self.call + other.call, self.row + other.row, {**other.leftover, **both})

    def __rmul__(self, factor: float) -> "Work":
        leftover = {together: factor * each for together, each in self.leftover.items()}
        return Work(factor * self.call, factor * self.row, leftover)

    def for_rows(self, rows: int) -> Counts:
        """In one call."""
        extra = (rows % together * each for together, each in self.leftover.items())
        return sum(extra, self.call + rows * self.row)


@dataclass(frozen=True)
class Slicing:
    """How a kernel can compute some of its output's channels from a part of one constant.

    That operand is `blocks` records of equal size, each for the next few channels.
    """

    operand: str
    blocks: int
    kernel: Callable[[range], "Kernel"]  # for those blocks, given their records alone


@dataclass(frozen=True, eq=False)
class Kernel:
    """What planning must know of a function. A backend's subclass adds how to write it in C."""

    name: str
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    work: Work = Work()
    code_size: int = 0  # estimated bytes, which all launches of the function share
    # Operands, by name, that may be the very same bytes as the operand it writes.
    in_place: tuple[str, ...] = ()
    # Its results depend on rows coming in ascending order, as a floating-point sum does.
    ascending: bool = False
    # It returns a status, and any but zero ends the run.
    fallible: bool = False
    slicing: Slicing | None = None


@dataclass(frozen=True)
class Tile:
    """Part of a result that is computed by itself: a strip of columns or a slice of channels."""

    axis: Literal["columns", "channels"]
    indices: range
    length: int  # of the whole result, along that axis


@dataclass(frozen=True, eq=False)
class Launch:
    """A kernel run for `height` rows: in one call, or inside a `Stream` in bands of them."""

    kernel: Kernel
    operands: tuple[Operand, ...]
    device: str
    height: int = 1
    source: Source | None = None
    overwrites: Buffer | None = None  # the dying input whose bytes the output takes over
    # Of a general kernel, what keeps the layer from a tuned one. Users read it after "because".
    why_general: str = ""
    tile: Tile | None = None  # that it helps to compute


@dataclass(frozen=True, eq=False)
class Transfer:
    """A tensor that a kernel takes or leaves at a fixed place in an `area` of its working memory.

    Where it is safe, the tensor lives in that very place. Elsewhere `copy` runs.
    """

    tensor: Buffer
    area: Buffer
    offset: int  # a multiple of the area's alignment
    copy: Launch


@dataclass(frozen=True, eq=False)
class Candidate:
    """One way in which a backend can run an operator.

    Its operands state what it needs: scratch, constants in its own layout, and how often it moves
    each byte. The `launches` share one height, and run in order on each band of rows.
    """

    launches: tuple[Launch, ...]
    setup: tuple[Launch, ...] = ()  # before the first band
    finish: tuple[Launch, ...] = ()  # after the last
    loads: tuple[Transfer, ...] = ()  # before all launches
    stores: tuple[Transfer, ...] = ()  # after them
    spends_ram: bool = False  # on scratch that another candidate does without, only for speed
    spares_ram: bool = False  # does without the others' scratch, but is too slow unless it must

    @property
    def height(self) -> int:
        return self.launches[0].height

    @property
    def all_launches(self) -> tuple[Launch, ...]:
        return self.setup + self.launches + self.finish

    @property
    def operands(self) -> Iterator[Operand]:
        return (operand for launch in self.all_launches for operand in launch.operands)

    @property
    def code_size(self) -> int:
        return sum({x.kernel.name: x.kernel.code_size for x in self.all_launches}.values())

    @property
    def transient(self) -> set[Buffer]:
        """The scratch that each band starts afresh, and that nothing reads after the last."""
        first: dict[Buffer, Operand] = {}
        for operand in self.operands:
            first.setdefault(operand.buffer, operand)
        kept = {o.buffer for launch in self.setup + self.finish for o in launch.operands}
        return {
            buffer
            for buffer, operand in first.items()
            if operand.access is Access.SCRATCH
            or (
                operand.access is Access.WRITE
                and buffer.kind is BufferKind.SCRATCH
                and buffer not in kept
            )
        }

    def changes(self, buffer: Buffer) -> bool:
        return any(o.buffer is buffer and o.access is not Access.READ for o in self.operands)


@dataclass(frozen=True)
class Demand:
    """A stage's bands are those of a result `height` rows high, and it computes the rows that each
    reaches. So it computes again those that two bands share, and need keep none."""

    height: int
    reach: Reach


@dataclass(frozen=True)
class Stage:
    """A launch that computes its k-th band of rows on tick start + k * period."""

    launch: Launch
    start: int = 0
    period: int = 1
    demand: Demand | None = None

    @property
    def height(self) -> int:
        """Of what is split into bands."""
        return (self.demand or self.launch).height

    def rows(self, band: int, *, upward: bool = False) -> Iterator[range]:
        """Those of each of its calls, in turn."""
        height, demand = self.height, self.demand
        for first in range(0, height, band):
            end = min(first + band, height)
            rows = range(height - end, height - first) if upward else range(first, end)
            yield demand.reach.touched(rows, self.launch.height) if demand else rows


@dataclass(frozen=True, eq=False)
class Stream:
    """A loop over ticks. On each, the stages that are due run in order, on `band` rows each."""

    stages: tuple[Stage, ...]
    band: int = 1
    upward: bool = False  # from the last row to the first
    transient: frozenset[Buffer] = frozenset()  # hold nothing from one tick to the next

    def ticks_of(self, stage: Stage) -> range:
        bands = -(-stage.height // self.band)
        return range(stage.start, stage.start + bands * stage.period, stage.period)

    @property
    def ticks(self) -> int:
        return max(self.ticks_of(stage)[-1] for stage in self.stages) + 1

    @property
    def due_together(self) -> list[list[Stage]]:
        """The stages by the tests of whether they are due: one for an operator, or for slices."""

        def test(stage: Stage) -> object:
            operator = None if stage.demand else stage.launch.source
            return stage.start, stage.period, stage.height, operator

        return [list(stages) for _, stages in groupby(self.stages, test)]

    def calls(self) -> Iterator[tuple[Launch, range]]:
        """Every kernel call with its rows, in the order in which they happen."""
        due = sorted(
            (tick, index, rows)
            for index, stage in enumerate(self.stages)
            for tick, rows in zip(
                self.ticks_of(stage), stage.rows(self.band, upward=self.upward), strict=True
            )
        )
        return ((self.stages[index].launch, rows) for _, index, rows in due)
