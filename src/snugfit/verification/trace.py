"""What happens in a run, in order, through calls, branches and loops."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from snugfit.ir.buffer import Buffer
from snugfit.ir.launch import Launch, Stream
from snugfit.ir.program import Block, Branch, Call, Condition, Function, Loop, View, statements
from snugfit.verification.areas import Areas
from snugfit.verification.script import Extent


@dataclass(frozen=True)
class CallFrame:
    """What a function's parameters stand for during one call."""

    areas: Areas
    buffers: Mapping[Buffer, Buffer]
    extents: Mapping[Buffer, Extent]

    def actual(self, buffer: Buffer) -> Buffer:
        return self.buffers.get(buffer, buffer)

    def locate(self, buffer: Buffer) -> Extent:
        return self.areas.locate(buffer, self.extents)

    def enter(self, call: Call) -> "CallFrame":
        bound = dict(zip(call.function.parameters, call.arguments, strict=True))
        return CallFrame(
            self.areas,
            {parameter: self.actual(argument) for parameter, argument in bound.items()},
            {parameter: self.locate(argument) for parameter, argument in bound.items()},
        )


@dataclass(frozen=True)
class KernelCall:
    launch: Launch
    rows: range
    frame: CallFrame

    def __str__(self) -> str:
        call = f"kernel {self.launch.kernel.name}, rows {self.rows[0]} to {self.rows[-1]}"
        return f"{self.launch.source}, {call}" if self.launch.source else call


@dataclass(frozen=True)
class ViewMade:
    buffer: Buffer
    extent: Extent


@dataclass(frozen=True)
class Decision:
    """The run function itself reads a condition."""

    byte: Extent
    holds: bool


Event = KernelCall | ViewMade | Decision


def has_decisions(function: Function) -> bool:
    return any(
        isinstance(each, Branch | Loop) or (isinstance(each, Call) and has_decisions(each.function))
        for each in statements(function.body)
    )


class Trace:
    """Consecutive runs whose conditions are `decisions` in turn, and false once those run out."""

    def __init__(self, areas: Areas, decisions: bytes) -> None:
        self._areas = areas
        self._decisions = iter(decisions)

    def run(self, function: Function) -> Iterator[Event]:
        return self._events(function.body, CallFrame(self._areas, {}, {}))

    def _events(self, block: Block, frame: CallFrame) -> Iterator[Event]:
        for statement in block:
            match statement:
                case Launch():
                    yield KernelCall(statement, range(statement.height), frame)
                case Stream():
                    yield from (KernelCall(each, rows, frame) for each, rows in statement.calls())
                case View(buffer):
                    yield ViewMade(frame.actual(buffer), frame.locate(buffer))
                case Call(function):
                    yield from self._events(function.body, frame.enter(statement))
                case Branch(condition, then, otherwise):
                    yield (decision := self._decide(condition, frame))
                    yield from self._events(then if decision.holds else otherwise, frame)
                case Loop(body, condition=Condition() as condition):
                    while (decision := self._decide(condition, frame)).holds:
                        yield decision
                        yield from self._events(body, frame)
                    yield decision

    def _decide(self, condition: Condition, frame: CallFrame) -> Decision:
        return Decision(frame.locate(condition.buffer).part(0, 1), bool(next(self._decisions, 0)))
