"""Liveness: lays a program out on one timeline and finds when each buffer is in use.

Calls are entered, the two sides of a branch follow each other, and a loop's body appears once. A
buffer lives from its first use to its last, and throughout each loop that uses it without
declaring it, since any iteration may leave something for the next.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

from snugfit.ir.buffer import GLOBAL_SCOPE, Access, Buffer, BufferKind
from snugfit.ir.launch import Launch, Stream
from snugfit.ir.layout import Step
from snugfit.ir.program import Allocate, Block, Branch, Call, Condition, Entry, Loop, Program, View


@dataclass
class Usage:
    lifetime: list[range] = field(default_factory=list)  # one range for each time it is declared
    devices: set[str] = field(default_factory=set)
    traffic: float = 0  # bytes accessed
    dynamic: bool = False  # cannot have one fixed address


@dataclass(frozen=True)
class Link:
    """`buffer` starts `offset` bytes past the start of `base`."""

    buffer: Buffer
    base: Buffer
    offset: int


@dataclass(frozen=True)
class Handover:
    """A stream, the buffers that it reads for the last time, and those it first writes."""

    stream: Stream
    dying: tuple[Buffer, ...]
    born: tuple[Buffer, ...]


@dataclass(frozen=True)
class Timeline:
    steps: tuple[Step, ...]
    usage: Mapping[Buffer, Usage]
    links: tuple[Link, ...]
    handovers: tuple[Handover, ...]


def trace(program: Program) -> Timeline:
    tracer = _Tracer()
    for entry in program.entries:
        tracer.enter(entry)
    always = [range(max(len(tracer.steps), 1))]
    preserved = {buffer for entry in program.entries for buffer in entry.preserved}
    for buffer, usage in tracer.usage.items():
        if buffer.kind in (BufferKind.STATE, BufferKind.CONSTANT) or buffer in preserved:
            usage.lifetime = always
    return Timeline(
        tuple(tracer.steps), dict(tracer.usage), tuple(tracer.links), tuple(tracer.handovers)
    )


@dataclass(eq=False)
class _Instance:
    """A buffer, from one execution of its declaration."""

    buffer: Buffer
    depth: int  # loops around the declaration
    span: range | None = None

    def cover(self, steps: range) -> None:
        known = self.span or steps
        self.span = range(min(known.start, steps.start), max(known.stop, steps.stop))


@dataclass
class _OpenLoop:
    repeats: int
    parallel: bool
    carried: set[_Instance] = field(default_factory=set)


_Scope = dict[Buffer, _Instance]


class _Tracer:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.usage: defaultdict[Buffer, Usage] = defaultdict(Usage)
        self.links: list[Link] = []
        self.handovers: list[Handover] = []
        self._loops: list[_OpenLoop] = []

    def enter(self, entry: Entry) -> None:
        self._entry = entry
        self._top_level = set(entry.function.body)
        self._instances: list[_Instance] = []
        self._streams: list[tuple[Stream, range]] = []
        start = len(self.steps)
        scope = {parameter: _Instance(parameter, 0) for parameter in entry.function.parameters}
        self._walk(entry.function.body, scope)

        end = max(len(self.steps), start + 1)
        for buffer in entry.inputs:
            scope[buffer].cover(range(start, start + 1))
        for buffer in entry.outputs + entry.preserved:
            scope[buffer].cover(range(end - 1, end))
        if entry.host:
            state = (
                each.buffer for each in self._instances if each.buffer.kind is BufferKind.STATE
            )
            for buffer in (*entry.inputs, *entry.outputs, *state):
                self.usage[buffer].devices.add(entry.host)
        for instance in self._instances:
            if instance.span:
                self.usage[instance.buffer].lifetime.append(instance.span)
        self.handovers += (self._handover(*stream, scope) for stream in self._streams)

    @property
    def _repeats(self) -> int:
        return self._loops[-1].repeats if self._loops else 1

    def _walk(self, block: Block, scope: _Scope) -> None:
        for statement in block:
            match statement:
                case Allocate(buffer):
                    scope[buffer] = self._declare(buffer)
                case Launch():
                    self._launch(statement, scope)
                case Stream():
                    self._stream(statement, scope)
                case View(buffer, parts, device):
                    viewed = (buffer, *(part.source for part in parts))
                    for used in viewed:
                        self._use(scope[used], device)
                    self.links += (
                        Link(
                            scope[buffer].buffer,
                            scope[part.source].buffer,
                            part.source_offset - part.view_offset,
                        )
                        for part in parts
                    )
                    self.steps.append(Step(statement, self._entry, _resolved(viewed, scope)))
                case Call(function, arguments):
                    passed = (scope[argument] for argument in arguments)
                    self._walk(function.body, dict(zip(function.parameters, passed, strict=True)))
                case Loop(body, count, parallel, condition):
                    with self._loop(count or 1, parallel):
                        if condition:
                            self._test(condition, scope)
                        self._walk(body, scope)
                case Branch(condition, then, otherwise, once):
                    self._test(condition, scope)
                    with self._loop(repeats=0, parallel=False) if once else nullcontext():
                        self._walk(then + otherwise, scope)

    def _test(self, condition: Condition, scope: _Scope) -> None:
        self._use(scope[condition.buffer], condition.device)
        self.steps.append(Step(condition, self._entry, _resolved([condition.buffer], scope)))

    def _declare(self, buffer: Buffer) -> _Instance:
        per_thread = buffer.kind in (BufferKind.TENSOR, BufferKind.SCRATCH) and any(
            loop.parallel for loop in self._loops
        )
        # A model's tensor is in a pool whatever its scope, as its backend knows its size.
        foreign = buffer.scope != GLOBAL_SCOPE and buffer.tensor is None
        self.usage[buffer].dynamic |= per_thread or buffer.size is None or foreign
        self._instances.append(_Instance(buffer, len(self._loops)))
        return self._instances[-1]

    def _launch(self, launch: Launch, scope: _Scope, stream: Stream | None = None) -> None:
        calls = -(-launch.height // stream.band) if stream else 1
        for operand in launch.operands:
            device = operand.device or launch.device
            passes = operand.passes + calls * operand.passes_per_call
            self._use(scope[operand.buffer], device, operand.extent * passes)
            if launch.overwrites and operand.access is Access.WRITE:
                self.links.append(
                    Link(scope[operand.buffer].buffer, scope[launch.overwrites].buffer, 0)
                )
        used = _resolved((operand.buffer for operand in launch.operands), scope)
        self.steps.append(Step(launch, self._entry, used, stream, self._repeats))

    def _stream(self, stream: Stream, scope: _Scope) -> None:
        start = len(self.steps)
        with self._loop(repeats=1, parallel=False):
            for buffer in stream.transient:
                scope[buffer].depth = len(self._loops)
            for stage in stream.stages:
                self._launch(stage.launch, scope, stream)
        if stream in self._top_level:
            self._streams.append((stream, range(start, len(self.steps))))

    @contextmanager
    def _loop(self, repeats: int, parallel: bool) -> Iterator[None]:
        start = len(self.steps)
        self._loops.append(_OpenLoop(min(self._repeats * repeats, 1 << 20), parallel))
        yield
        for instance in self._loops.pop().carried:
            instance.cover(range(start, len(self.steps)))

    def _use(self, instance: _Instance, device: str, traffic: float = 0) -> None:
        """Note a use by the step that is about to be added."""
        usage = self.usage[instance.buffer]
        usage.devices.add(device)
        usage.traffic += traffic * self._repeats
        instance.cover(range(len(self.steps), len(self.steps) + 1))
        if len(self._loops) > instance.depth:
            self._loops[instance.depth].carried.add(instance)

    def _handover(self, stream: Stream, steps: range, scope: _Scope) -> Handover:
        entry = self._entry
        spans = {
            operand.buffer: scope[operand.buffer].span or steps
            for stage in stream.stages
            for operand in stage.launch.operands
            if operand.buffer.kind is BufferKind.TENSOR and not (operand.rows and operand.rows.ring)
        }
        before = {b for b, span in spans.items() if span.start < steps.start or b in entry.inputs}
        lasting = entry.outputs + entry.preserved
        after = {b for b, span in spans.items() if span.stop > steps.stop or b in lasting}
        return Handover(
            stream,
            dying=tuple(buffer for buffer in spans if buffer in before and buffer not in after),
            born=tuple(buffer for buffer in spans if buffer not in before),
        )


def _resolved(buffers: Iterable[Buffer], scope: _Scope) -> tuple[Buffer, ...]:
    return tuple(dict.fromkeys(scope[buffer].buffer for buffer in buffers))
