"""Runs an entry on symbolic memory and confirms each read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations, count
from typing import NamedTuple

from snugfit.checker.memory import Bytes, Content, SymbolicMemory, Value
from snugfit.checker.strips import HeldColumns
from snugfit.errors import UnsafePlanError
from snugfit.ir.buffer import Access, Buffer, BufferKind, Operand, Span
from snugfit.ir.launch import Launch, Stream
from snugfit.ir.layout import Layout
from snugfit.ir.program import (
    Address,
    Allocate,
    Block,
    Branch,
    Call,
    Condition,
    Entry,
    Function,
    Loop,
    View,
    describe,
)

_Scope = dict[Buffer, Value]


class _Claim(NamedTuple):
    """That some bytes hold some part of a value."""

    where: Bytes
    content: Content


@dataclass
class _ReplayedLoop:
    started: int
    footprint: SymbolicMemory | None  # of a parallel loop: all that its body has touched
    # What the body counts on finding, and so must leave in place for the next iteration.
    invariants: list[tuple[_Claim, str]] = field(default_factory=list)


class Replay:
    def __init__(self, layout: Layout, entry: Entry) -> None:
        self._entry = entry
        self._pools = {use.pool.name: use for use in layout.pools}
        self._memory = SymbolicMemory()
        self._columns = HeldColumns()
        self._clock = count(1)
        self._loops: list[_ReplayedLoop] = []
        self._state = {
            buffer: _locate(buffer, address)
            for buffer, address in layout.program.addresses.items()
            if buffer.kind is BufferKind.STATE
        }
        others = (other for other in layout.program.entries if other is not entry)
        self._others_inputs = [
            _locate(buffer, layout.program.addresses[buffer])
            for other in others
            for buffer in other.preserved
        ]

    def run(self) -> None:
        """Nothing is known at the start but inputs and state, so runs may come in any order."""
        entry, function = self._entry, self._entry.function
        scope = {parameter: Value(parameter, parameter, 0) for parameter in function.parameters}
        for statement in function.body:
            if isinstance(statement, Allocate) and statement.buffer in entry.inputs:
                scope[statement.buffer] = _locate(statement.buffer, statement.address)
        caller = f"the caller of {function.name!r}"
        lasting = (*self._state.values(), *self._others_inputs)
        given = (*lasting, *(scope[buffer] for buffer in entry.inputs))
        for value in given:
            self._write(_whole(value))
        for value in given:  # they come in any order, so even unread bytes must be their own
            self._read(_whole(value), caller)
        self._block(function.body, scope, function)
        results = (scope[buffer] for buffer in entry.outputs + entry.preserved)
        for value in (*lasting, *results):
            self._read(_whole(value), caller)
        if entry.feedback:
            self._feed_back(scope, f"between runs, {caller}")
        if entry.host:
            ports = (scope[buffer] for buffer in entry.inputs + entry.outputs)
            for value in (*self._state.values(), *ports):
                self._reach(value, entry.host, caller)

    def _feed_back(self, scope: _Scope, who: str) -> None:
        """Copies back must spare every output, and the other inputs those yet to be copied."""
        entry = self._entry
        fed = [buffer for buffer in entry.inputs if buffer in entry.feedback]
        copied = [buffer for buffer in entry.outputs if buffer in entry.feedback]
        for written, needed in ((fed, entry.outputs), (entry.inputs, copied)):
            for buffer in written:
                self._write(_whole(scope[buffer]))
            for buffer in needed:
                self._read(_whole(scope[buffer]), who)

    def _block(self, block: Block, scope: _Scope, function: Function) -> None:
        for statement in block:
            match statement:
                case Allocate(buffer, address):
                    if address and isinstance(address.base, str):
                        _require_pools(function, [address.base])
                    if buffer not in self._entry.inputs:
                        scope[buffer] = self._declare(buffer, address)
                case Launch():
                    self._columns.check(statement)
                    self._call(statement, range(statement.height), scope)
                case Stream():
                    _check_direction(statement)
                    for stage in statement.stages:
                        self._columns.check(stage.launch)
                    for launch, rows in statement.calls():
                        self._call(launch, rows, scope)
                case View():
                    self._view(statement, scope)
                case Call(callee, arguments):
                    _require_pools(function, callee.pools)
                    passed = (_look_up(scope, argument) for argument in arguments)
                    self._block(
                        callee.body, dict(zip(callee.parameters, passed, strict=True)), callee
                    )
                case Loop():
                    self._loop(statement, scope, function)
                case Branch(condition, then, otherwise):
                    self._test(condition, scope)
                    self._memory.fork()
                    self._block(then, scope, function)
                    after_then = self._memory.take_back()
                    self._block(otherwise, scope, function)
                    self._memory.join(after_then)

    def _test(self, condition: Condition, scope: _Scope) -> None:
        value = _look_up(scope, condition.buffer)
        self._reach(value, condition.device, describe(condition))
        self._read(_whole(value), describe(condition))

    def _declare(self, buffer: Buffer, address: Address | None) -> Value:
        if buffer.kind is BufferKind.STATE:
            return self._state[buffer]
        parallel = any(loop.footprint for loop in self._loops)
        if parallel and address and buffer.kind is not BufferKind.CONSTANT:
            raise UnsafePlanError(f"the threads of a parallel loop would share {buffer.name!r}")
        return _locate(buffer, address)

    def _loop(self, loop: Loop, scope: _Scope, function: Function) -> None:
        """One pass proves all iterations, if it ends with all that it counted on still in place."""
        may_be_skipped = not loop.count or loop.condition
        if may_be_skipped:
            self._memory.fork()
        self._loops.append(
            _ReplayedLoop(next(self._clock), SymbolicMemory() if loop.parallel else None)
        )
        if loop.condition:
            self._test(loop.condition, scope)
        self._block(loop.body, scope, function)
        for claim, reader in self._loops.pop().invariants:
            self._read([claim], f"on another iteration, {reader}")
        if may_be_skipped:
            self._memory.join()

    def _call(self, launch: Launch, rows: range, scope: _Scope) -> None:
        who = describe(launch)
        if launch.height > 1:
            who += f", for rows {rows.start} to {rows.stop - 1},"
        footprint = []
        for operand in launch.operands:
            value = _look_up(scope, operand.buffer)
            self._reach(value, operand.device or launch.device, who)
            self._check_pointer(operand, value, who)
            _check_ring(operand, rows, who)
            footprint.append((operand, list(_claims(value, operand.footprint(rows), who))))
        _check_hazards(launch, footprint, who)

        for operand, claims in footprint:
            if operand.access in (Access.READ, Access.UPDATE):
                self._read(claims, who)
        for operand, claims in footprint:
            if operand.access is Access.SCRATCH:
                for claim in claims:
                    self._memory.store(claim.where, {})
            elif operand.access is not Access.READ:
                self._write(claims)
            for loop in self._loops:
                if loop.footprint:
                    _hold_exclusively(loop.footprint, claims)

    def _view(self, view: View, scope: _Scope) -> None:
        who, value = describe(view), _look_up(scope, view.buffer)
        for part in view.parts:
            source = Span(part.source_offset, part.size, part.source_offset)
            (old,) = _claims(_look_up(scope, part.source), [source], who)
            (new,) = _claims(value, [Span(part.view_offset, part.size, part.view_offset)], who)
            if old.where != new.where:
                raise UnsafePlanError(
                    f"{who} copies nothing, but {part.source.name!r} is at {_show(old.where)} "
                    f"and {view.buffer.name!r} expects it at {_show(new.where)}"
                )
            self._read([old], who)
            for piece, held in list(self._memory.pieces(new.where)):
                self._memory.store(piece, {**held, new.content: next(self._clock)})

    def _read(self, claims: Iterable[_Claim], who: str) -> None:
        for claim in claims:
            if claim.content.value.buffer.kind is BufferKind.CONSTANT:
                continue
            for piece, held in self._memory.pieces(claim.where):
                if claim.content not in held:
                    found = _show_content(next(iter(held)), piece) if held else "no value"
                    raise UnsafePlanError(
                        f"{who} reads {_show_content(claim.content, piece)} at {_show(piece)}, "
                        f"but finds {found} there"
                    )
                if self._loops and held[claim.content] < self._loops[-1].started:
                    self._loops[-1].invariants.append((_Claim(piece, claim.content), who))

    def _write(self, claims: Iterable[_Claim]) -> None:
        for claim in claims:
            self._memory.store(claim.where, {claim.content: next(self._clock)})

    def _reach(self, value: Value, device: str, who: str) -> None:
        if isinstance(value.region, str) and not self._pools[value.region].pool.reached_by(device):
            raise UnsafePlanError(
                f"{who} runs on {device!r}, which cannot reach "
                f"{value.buffer.name!r} in pool {value.region!r}"
            )

    def _check_pointer(self, operand: Operand, value: Value, who: str) -> None:
        name = value.buffer.name
        if value.buffer.alignment % operand.alignment or operand.offset % operand.alignment:
            raise UnsafePlanError(f"{who} needs {name!r} aligned to {operand.alignment} bytes")
        read_only = value.buffer.kind is BufferKind.CONSTANT or value.region in self._entry.inputs
        if read_only and operand.access is not Access.READ:
            raise UnsafePlanError(f"{who} writes {name!r} to memory that is read-only")


def _check_hazards(launch: Launch, footprint: list[tuple[Operand, list[_Claim]]], who: str) -> None:
    """A kernel may touch its bytes in any order, so what it writes must be its own."""
    for (one, ones), (other, others) in combinations(footprint, 2):
        if one.access is other.access is Access.READ:
            continue
        # No placement moves the parts of one working memory: the kernel has arranged them itself.
        if one.buffer is other.buffer and one.buffer.kind is BufferKind.SCRATCH:
            continue
        if not any(a.where.meets(b.where) for a in ones for b in others):
            continue
        read, written = (one, other) if one.access is Access.READ else (other, one)
        if (
            read.name not in launch.kernel.in_place
            or written.access is not Access.WRITE
            or [a.where for a in ones] != [b.where for b in others]
        ):
            raise UnsafePlanError(
                f"{who} uses {read.buffer.name!r} and writes {written.buffer.name!r} "
                f"in the same bytes, near {_show(ones[0].where)}"
            )


def _check_direction(stream: Stream) -> None:
    for launch in (stage.launch for stage in stream.stages):
        if stream.upward and launch.kernel.ascending:
            raise UnsafePlanError(f"{describe(launch)} needs its rows from the top, but sweeps up")


def _check_ring(operand: Operand, rows: range, who: str) -> None:
    """Were two rows of one call to share a slot, either might be the one that stays."""
    if operand.rows and len(touched := operand.rows.touched(rows)) > operand.rows.slots:
        raise UnsafePlanError(
            f"{who} uses {len(touched)} rows of {operand.buffer.name!r} at once, "
            f"but its ring has {operand.rows.slots}"
        )


def _hold_exclusively(footprint: SymbolicMemory, claims: list[_Claim]) -> None:
    """Threads are at different points of a parallel loop's body, so it may reuse no byte."""
    for where, content in claims:
        buffer = content.value.buffer
        for _, held in footprint.pieces(where):
            for other in (content.value.buffer for content in held):
                if other is not buffer and buffer.kind is not BufferKind.CONSTANT:
                    raise UnsafePlanError(
                        f"{buffer.name!r} and {other.name!r} share bytes in a parallel loop"
                    )
        footprint.store(where, {content: 0})


def _locate(buffer: Buffer, address: Address | None) -> Value:
    if address is None:
        return Value(buffer, object(), 0)
    return Value(buffer, address.base, address.offset)


def _look_up(scope: _Scope, buffer: Buffer) -> Value:
    if buffer not in scope:
        raise UnsafePlanError(f"{buffer.name!r} is used before it is declared")
    return scope[buffer]


def _require_pools(function: Function, pools: Iterable[str]) -> None:
    for pool in pools:
        if pool not in function.pools:
            raise UnsafePlanError(f"function {function.name!r} is not passed pool {pool!r}")


def _claims(value: Value, spans: Iterable[Span], who: str) -> Iterator[_Claim]:
    size = value.buffer.size
    for span in spans:
        if span.offset < 0 or (size is not None and span.offset + span.size > size):
            raise UnsafePlanError(
                f"{who} touches bytes {span.offset:,} to {span.offset + span.size - 1:,} "
                f"of {value.buffer.name!r}, which has {size:,}"
            )
        start = value.address + span.offset
        yield _Claim(
            Bytes(value.region, start, start + span.size), Content(value, start - span.position)
        )


def _whole(value: Value) -> Iterator[_Claim]:
    return _claims(value, Operand("", value.buffer, Access.READ).spans(range(1)), "")


def _show(where: Bytes) -> str:
    base = where.region.name if isinstance(where.region, Buffer) else where.region
    return f"{base!r}+{where.start}" if isinstance(base, str) else "a run-time address"


def _show_content(content: Content, where: Bytes) -> str:
    return f"byte {where.start - content.origin:,} of {content.value.buffer.name!r}"
