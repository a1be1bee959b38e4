"""A computation as buffers, functions, kernel launches, loops and branches."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from snugfit.ir.buffer import Buffer
from snugfit.ir.graph import Source
from snugfit.ir.launch import Launch, Stream


@dataclass(frozen=True)
class Address:
    """An offset into a pool, given by name, or into a buffer that the program's caller owns."""

    base: str | Buffer
    offset: int


@dataclass(frozen=True, eq=False)
class Allocate:
    """Declares a buffer for the rest of the block. Planning fills in its address."""

    buffer: Buffer
    address: Address | None = None  # None after planning: allocated at run time


@dataclass(frozen=True)
class Part:
    """`size` bytes of `source` that are also bytes of a view, at the two offsets."""

    source: Buffer
    size: int
    source_offset: int = 0
    view_offset: int = 0


@dataclass(frozen=True, eq=False)
class View:
    """Gives `buffer` its value from bytes that are already in place. Runs no code."""

    buffer: Buffer
    parts: tuple[Part, ...]
    device: str
    source: Source | None = None


@dataclass(frozen=True, eq=False)
class Call:
    function: "Function"
    arguments: tuple[Buffer, ...]


@dataclass(frozen=True, eq=False)
class Condition:
    """Holds if the buffer's first byte is not zero."""

    buffer: Buffer
    device: str  # that reads it


@dataclass(frozen=True, eq=False)
class Loop:
    body: "Block"
    count: int | None = None  # None: any number of times, or never; with a condition, an estimate
    parallel: bool = False
    condition: Condition | None = None  # tested before each iteration


@dataclass(frozen=True, eq=False)
class Branch:
    condition: Condition
    then: "Block"
    otherwise: "Block" = ()
    once: bool = False  # the condition holds only on the first run after a reset


Statement = Allocate | Launch | Stream | View | Call | Loop | Branch
Block = tuple[Statement, ...]


@dataclass(frozen=True, eq=False)
class Function:
    """Parameters stand for the caller's buffers. Locals have one address for all calls."""

    name: str
    parameters: tuple[Buffer, ...]
    body: Block
    pools: tuple[str, ...] = ()  # whose base addresses it takes; planning fills them in


@dataclass(frozen=True, eq=False)
class Entry:
    """A function that is called from outside.

    Each input and output is either a parameter, and then the caller's memory, or allocated at
    the top of the function's body, and then in a pool.
    """

    function: Function
    inputs: tuple[Buffer, ...]
    outputs: tuple[Buffer, ...]
    preserved: tuple[Buffer, ...] = ()  # pooled inputs that no run of any entry may change
    # The pooled outputs and inputs that the caller may copy from one to the other between runs.
    # An output and an input share no byte if either is among them.
    feedback: frozenset[Buffer] = frozenset()
    started: Buffer | None = None  # a byte of state that start-up code zeroes, and a reset sets
    host: str | None = None  # the device that calls it, and so touches inputs, outputs and state


@dataclass(frozen=True, eq=False)
class Program:
    """Entries run one at a time, in any order, so only what outlives a run is kept apart."""

    entries: tuple[Entry, ...]

    @cached_property
    def functions(self) -> tuple[Function, ...]:
        """Every function once, callees before their callers."""
        found: dict[Function, None] = {}

        def visit(function: Function) -> None:
            if function not in found:
                for statement in statements(function.body):
                    if isinstance(statement, Call):
                        visit(statement.function)
                found[function] = None

        for entry in self.entries:
            visit(entry.function)
        return tuple(found)

    @cached_property
    def addresses(self) -> dict[Buffer, Address | None]:
        """Every allocated buffer, in order of declaration."""
        return {
            statement.buffer: statement.address
            for function in self.functions
            for statement in statements(function.body)
            if isinstance(statement, Allocate)
        }

    @cached_property
    def ids(self) -> dict[Buffer, str]:
        """Each allocated buffer's name, numbered where that is needed to tell them apart."""
        names = {buffer.name for buffer in self.addresses}
        repeats: Counter[str] = Counter()
        ids = {}
        for buffer in self.addresses:
            name = buffer.name
            repeats[name] += 1
            if repeats[name] > 1:
                while (numbered := f"{name}#{repeats[name]}") in names:
                    repeats[name] += 1
                name = numbered
            ids[buffer] = name
        return ids


def statements(block: Block) -> Iterator[Statement]:
    """A block's statements at every depth, a stream's launches too. Does not enter callees."""
    for statement in block:
        yield statement
        match statement:
            case Stream():
                yield from (stage.launch for stage in statement.stages)
            case Loop():
                yield from statements(statement.body)
            case Branch():
                yield from statements(statement.then + statement.otherwise)


def inlined_launches(
    block: Block, arguments: Mapping[Buffer, Buffer]
) -> Iterator[tuple[Launch, tuple[Buffer, ...]]]:
    """Each launch, once for each call that reaches it, with the buffers that its operands name."""
    for statement in statements(block):
        match statement:
            case Launch(_, operands):
                yield statement, tuple(arguments.get(o.buffer, o.buffer) for o in operands)
            case Call(callee, passed):
                actual = (arguments.get(buffer, buffer) for buffer in passed)
                inner = dict(zip(callee.parameters, actual, strict=True))
                yield from inlined_launches(callee.body, inner)


def describe(statement: Launch | View | Condition) -> str:
    """How messages name a step: by the model's operator where there is one."""
    match statement:
        case Condition(buffer):
            return f"the test of {buffer.name!r}"
        case View(buffer):
            return str(statement.source or f"the view {buffer.name!r}")
        case Launch(kernel):
            return str(statement.source or f"kernel {kernel.name!r}")
