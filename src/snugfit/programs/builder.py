"""Builds a program statement by statement, refusing what could not be planned."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from snugfit.errors import InputError
from snugfit.ir.buffer import GLOBAL_SCOPE, Access, Buffer, BufferKind, Operand
from snugfit.ir.launch import Kernel, Launch
from snugfit.ir.program import (
    Allocate,
    Branch,
    Call,
    Condition,
    Entry,
    Function,
    Loop,
    Statement,
)

MAX_NESTING = 100  # of loops, branches and calls together
MAX_STATEMENTS = 1_000_000  # with every call written out
_ALIGNMENT = 16  # TVM's default


class Region(NamedTuple):
    """Part of a buffer, for a kernel that touches no more of it."""

    buffer: Buffer
    offset: int
    size: int


@dataclass
class _OpenBlock:
    statements: list[Statement] = field(default_factory=list)
    declared: list[Buffer] = field(default_factory=list)


class FunctionBuilder:
    """A buffer can be used from its declaration to the end of the block that declares it.

    Once a function has been called or built into a program, it can no longer be changed.
    """

    def __init__(self, name: str, *, device: str = "cpu") -> None:
        self._name = name
        self._device = device
        self._parameters: list[Buffer] = []
        self._inputs: list[Buffer] = []
        self._outputs: list[Buffer] = []
        self._preserved: list[Buffer] = []
        self._visible: set[Buffer] = set()
        self._blocks = [_OpenBlock()]
        self._length = 0
        self._depth = 0
        self._function: Function | None = None

    def parameter(self, name: str, size: int | None) -> Buffer:
        """Stands for a buffer that a calling function passes."""
        return self._port(self._parameters, name, size, 1)

    def input(
        self, name: str, size: int, *, alignment: int = _ALIGNMENT, keep: bool = False
    ) -> Buffer:
        """What the firmware gives an entry function. With `keep`, it survives the run."""
        buffer = self._port(self._inputs, name, size, alignment)
        self._preserved += [buffer] if keep else []
        return buffer

    def output(self, name: str, size: int, *, alignment: int = _ALIGNMENT) -> Buffer:
        return self._port(self._outputs, name, size, alignment)

    def buffer(
        self,
        name: str,
        size: int | None,
        *,
        alignment: int = _ALIGNMENT,
        pools: Sequence[str] = (),
        scope: str = GLOBAL_SCOPE,
    ) -> Buffer:
        """A local. It stays dynamic without a size, in another scope, or in a parallel loop."""
        return self._declare(replace(_buffer(name, size, alignment, pools), scope=scope))

    def constant(
        self, name: str, data: bytes, *, alignment: int = _ALIGNMENT, pools: Sequence[str] = ()
    ) -> Buffer:
        data = bytes(memoryview(data))
        buffer = _buffer(name, len(data), alignment, pools)
        return self._declare(replace(buffer, kind=BufferKind.CONSTANT, data=data))

    def kernel(
        self,
        name: str,
        *,
        reads: Sequence[Buffer | Region] = (),
        writes: Sequence[Buffer | Region] = (),
        scratch: Sequence[Buffer | Region] = (),
        device: str | None = None,
    ) -> None:
        """Opaque code with this footprint. What it updates is listed as both read and written."""
        accesses = dict.fromkeys(reads, Access.READ)
        accesses |= {used: Access.UPDATE if used in accesses else Access.WRITE for used in writes}
        accesses |= dict.fromkeys(scratch, Access.SCRATCH)
        operands = tuple(self._operand(used, access) for used, access in accesses.items())
        self._add(Launch(Kernel(name), operands, device or self._device))

    def call(self, callee: "FunctionBuilder", *arguments: Buffer) -> None:
        if callee is self or callee._inputs or callee._outputs:
            raise InputError(
                f"{self._name!r} cannot call itself or an entry, as {callee._name!r} is"
            )
        function = callee._finish()
        if len(arguments) != len(function.parameters):
            raise InputError(
                f"{function.name!r} takes {len(function.parameters)} buffers, not {len(arguments)}"
            )
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            self._require_visible(argument)
            if argument.size is not None and parameter.size != argument.size:
                raise InputError(
                    f"{function.name!r} takes {parameter.size or 'an unknown number of'} bytes "
                    f"as {parameter.name!r}, but {argument.name!r} has {argument.size}"
                )
        self._add(Call(function, arguments), callee._length, callee._depth + 1)

    @contextmanager
    def loop(self, count: int | None = None, *, parallel: bool = False) -> Iterator[None]:
        """Without a count, the body may run any number of times, or never."""
        if count is not None and count < 1:
            raise InputError(f"a loop of {self._name!r} has count {count}; use at least 1, or None")
        with self._block() as body:
            yield
        self._add(Loop(tuple(body), count, parallel))

    @contextmanager
    def branch(self, condition: Buffer) -> Iterator[None]:
        self._require_visible(condition)
        with self._block() as body:
            yield
        self._add(Branch(Condition(condition, self._device), tuple(body)))

    @contextmanager
    def otherwise(self) -> Iterator[None]:
        """The other side of the branch just before."""
        statements = self._blocks[-1].statements
        branch = statements[-1] if statements else None
        if not isinstance(branch, Branch) or branch.otherwise:
            raise InputError(f"in {self._name!r}, otherwise() must come right after branch()")
        with self._block() as body:
            yield
        statements[-1] = replace(branch, otherwise=tuple(body))

    def _entry(self, pooled: bool) -> Entry:
        if self._parameters:
            raise InputError(f"entry {self._name!r} has parameters; declare inputs and outputs")
        function, ports = self._finish(), (*self._inputs, *self._outputs)
        if pooled:
            function = replace(function, body=(*map(Allocate, ports), *function.body))
        else:
            function = replace(function, parameters=ports)
        return Entry(function, tuple(self._inputs), tuple(self._outputs), tuple(self._preserved))

    def _finish(self) -> Function:
        if len(self._blocks) > 1:
            raise InputError(f"{self._name!r} is used while one of its blocks is still open")
        if self._function is None:
            body = tuple(self._blocks[0].statements)
            self._function = Function(self._name, tuple(self._parameters), body)
        return self._function

    @contextmanager
    def _block(self) -> Iterator[list[Statement]]:
        self._require_open()
        self._blocks.append(_OpenBlock())
        try:
            yield self._blocks[-1].statements
        finally:
            self._visible.difference_update(self._blocks.pop().declared)

    def _port(self, ports: list[Buffer], name: str, size: int | None, alignment: int) -> Buffer:
        self._require_open()
        ports.append(_buffer(name, size, alignment))
        self._visible.add(ports[-1])
        return ports[-1]

    def _declare(self, buffer: Buffer) -> Buffer:
        self._add(Allocate(buffer))
        self._blocks[-1].declared.append(buffer)
        self._visible.add(buffer)
        return buffer

    def _operand(self, used: Buffer | Region, access: Access) -> Operand:
        if not isinstance(used, Region):
            self._require_visible(used)
            return Operand(used.name, used, access)
        buffer, offset, size = used
        self._require_visible(buffer)
        if buffer.size is None or not 0 <= offset <= offset + size <= buffer.size:
            raise InputError(f"{size} bytes at offset {offset} are not within {buffer.name!r}")
        return Operand(buffer.name, buffer, access, offset=offset, size=size)

    def _add(self, statement: Statement, length: int = 0, depth: int = 0) -> None:
        self._require_open()
        self._length += 1 + length
        self._depth = max(self._depth, len(self._blocks) - 1 + depth)
        if self._length > MAX_STATEMENTS or self._depth > MAX_NESTING:
            raise InputError(
                f"with its calls written out, {self._name!r} passes the limit of "
                f"{MAX_STATEMENTS:,} statements or of {MAX_NESTING} levels"
            )
        self._blocks[-1].statements.append(statement)

    def _require_visible(self, buffer: Buffer) -> None:
        if buffer not in self._visible:
            raise InputError(
                f"{getattr(buffer, 'name', buffer)!r} is not declared at this point of "
                f"{self._name!r}; pass it as a parameter, or declare it in an outer block"
            )

    def _require_open(self) -> None:
        if self._function is not None:
            raise InputError(f"{self._name!r} has been called or built, so it cannot be changed")


def _buffer(name: str, size: int | None, alignment: int, pools: Sequence[str] = ()) -> Buffer:
    if (size is not None and size < 0) or alignment < 1 or alignment & (alignment - 1):
        raise InputError(
            f"{name!r} has size {size} and alignment {alignment}; "
            "sizes cannot be negative, and alignments are powers of two"
        )
    return Buffer(name, size, alignment, pools=(pools,) if isinstance(pools, str) else tuple(pools))
