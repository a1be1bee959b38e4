"""A program with every buffer placed: what the checker judges and the outputs are made from."""

from collections.abc import Mapping
from dataclasses import dataclass

from snugfit.board import Board, Pool, PoolKind
from snugfit.ir.buffer import Buffer, BufferKind
from snugfit.ir.launch import Launch, Stream
from snugfit.ir.program import Condition, Entry, Program, View, describe
from snugfit.ir.stamps import stamped

# What any allocator that firmware uses for a pool is likely to give, and TVM's default.
MIN_POOL_ALIGNMENT = 16


@dataclass(frozen=True)
class PoolUse:
    pool: Pool
    size: int  # the highest offset in use
    alignment: int  # that the base address needs
    lower_bound: int  # for the buffers that landed here
    traffic: int  # bytes read and written in one run
    stamped: bool = False  # at both ends, which its size includes


@dataclass(frozen=True)
class Step:
    """A point on the plan's timeline. A stream's stages appear once, not once a row."""

    statement: Launch | View | Condition
    entry: Entry
    buffers: tuple[Buffer, ...]  # that it uses, with arguments in place of a callee's parameters
    stream: Stream | None = None
    repeats: int = 1  # as far as the loops around it are counted

    def __str__(self) -> str:
        return describe(self.statement)


@dataclass(frozen=True, eq=False)
class Layout:
    program: Program  # with addresses
    board: Board
    pools: tuple[PoolUse, ...]  # all of the board's, in its order
    # The planner's view of time, kept for reports. The checker never reads it.
    steps: tuple[Step, ...]
    lifetimes: Mapping[Buffer, tuple[range, ...]]
    lower_bound: int  # for `ram`

    def image(self, pool: str) -> bytes:
        """A constant pool's contents."""
        use = next(use for use in self.pools if use.pool.name == pool)
        image = bytearray(use.size)
        for buffer, address in self.program.addresses.items():
            if buffer.data and address and address.base == pool:
                image[address.offset : address.offset + len(buffer.data)] = buffer.data
        return stamped(bytes(image)) if use.stamped else bytes(image)

    @property
    def state(self) -> int:
        return sum(b.size or 0 for b in self.program.addresses if b.kind is BufferKind.STATE)

    @property
    def overflow(self) -> int:
        """The part of its RAM that is in overflow pools."""
        return sum(use.size for use in self.pools if use.pool.overflow)

    @property
    def ram(self) -> int:
        return self.workspace - self.device_memory

    @property
    def workspace(self) -> int:
        return sum(use.size for use in self.pools if use.pool.kind is PoolKind.WORKSPACE)

    @property
    def device_memory(self) -> int:
        """The workspace that drivers allocate, which is no part of `ram`."""
        workspaces = (use for use in self.pools if use.pool.kind is PoolKind.WORKSPACE)
        return sum(use.size for use in workspaces if use.pool.device_memory)

    @property
    def launches(self) -> list[Launch]:
        return [step.statement for step in self.steps if isinstance(step.statement, Launch)]

    def launches_in(self, entry: str) -> list[Launch]:
        """Those of the entry that has this name, and of its callees."""
        own = (step.statement for step in self.steps if step.entry.function.name == entry)
        return [statement for statement in own if isinstance(statement, Launch)]

    @property
    def constants(self) -> int:
        return sum(use.size for use in self.pools if use.pool.kind is PoolKind.CONSTANT)
