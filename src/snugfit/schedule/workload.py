"""A graph as the scheduler sees it: jobs that read and write buffers."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from snugfit.backends import Backend
from snugfit.devices.stores import io_tensors
from snugfit.ir.buffer import Access, Buffer, BufferKind
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.launch import Launch, Task, Transfer
from snugfit.ir.program import Part
from snugfit.ir.tensor import GLOBAL_SCOPE, Tensor
from snugfit.schedule.control import Nested
from snugfit.schedule.techniques import Technique
from snugfit.schedule.views import view_parts
from snugfit.sizes import align_up

WORD = 4  # word loads from an address so aligned take one bus cycle


@dataclass(frozen=True)
class Boundary:
    """What the firmware asks of the model's memory."""

    borrowed: Set[Tensor]  # inputs and outputs in the caller's own memory
    preserved: Set[Tensor]  # pooled inputs that must survive the run
    pins: Mapping[Tensor, str]  # tensors that stay whole, in the given pool
    alignment: int  # the strictest among the pools that tensors may go to
    host: str | None = None  # the device that calls the model and tests its conditions
    apart: Set[Tensor] = frozenset()  # results that share no bytes with their operator's inputs
    nested: bool = False  # the caller is another graph, and promises no more alignment than usual
    zeroed_pool: str | None = None  # one that start-up code zeroes, unless it does all of them
    io_pools: tuple[str, ...] = ()  # for the inputs and outputs that are not pinned; empty is any


@dataclass(frozen=True, eq=False)
class Job:
    task: Task
    inputs: tuple[Buffer, ...]  # distinct, and without constants and state
    outputs: tuple[Buffer, ...]
    parts: tuple[Part, ...]  # if it may be a view
    overwritable: tuple[Buffer, ...]  # inputs whose bytes the output may take, if they die here
    scratch: int
    nested: Nested | None  # which then runs in place of the task

    @cached_property
    def instructions(self) -> float:
        if self.nested:
            return self.nested.instructions
        return sum(launch.kernel.cost(launch.height) for launch in self.task.all_launches)


class Kernels(dict[Tensor, Buffer]):
    """Each tensor's buffer and each operator's task, made once for all variants of a graph."""

    def __init__(self, backends: Mapping[str, Backend], host: str) -> None:
        """Backends go by device name. Operators without a device run on the host."""
        super().__init__()
        self._backends = backends
        self._host = host
        self._tasks: dict[Operator, Task] = {}

    def __missing__(self, tensor: Tensor) -> Buffer:
        data = None if tensor.data is None else tensor.data.tobytes()
        kind = (
            BufferKind.STATE
            if tensor.variable
            else BufferKind.TENSOR
            if data is None
            else BufferKind.CONSTANT
        )
        alignment = max(WORD, tensor.dtype.size)
        initial = _initial_pattern(tensor) if tensor.variable else None
        self[tensor] = Buffer(
            tensor.name, tensor.size, alignment, kind, data, initial, (), tensor.scope, tensor
        )
        return self[tensor]

    def task(self, operator: Operator) -> Task:
        if operator not in self._tasks:
            backend = self._backends[operator.device or self._host]
            for tensor in operator.inputs + operator.outputs:
                if tensor.scope != GLOBAL_SCOPE and tensor not in self:
                    self[tensor] = replace(self[tensor], size=backend.stored_size(tensor))
            self._tasks[operator] = backend.lower(operator, self)
        return self._tasks[operator]


class Workload:
    def __init__(
        self,
        graph: Graph,
        kernels: Kernels,
        boundary: Boundary,
        techniques: Set[Technique],
        nested: Mapping[Operator, Nested],
    ) -> None:
        for operator in graph.operators:  # first, as only its backend knows a scoped tensor's size
            kernels.task(operator)
        self.techniques = techniques
        self.alignment = boundary.alignment
        self.host = boundary.host
        self.zeroed_pool = boundary.zeroed_pool
        self._unshared = boundary.apart
        self.inputs = tuple(kernels[tensor] for tensor in graph.inputs)
        self.outputs = tuple(kernels[tensor] for tensor in graph.outputs)
        self.borrowed = {kernels[tensor] for tensor in boundary.borrowed}
        self.preserved = tuple(kernels[t] for t in graph.inputs if t in boundary.preserved)
        self.lasting = {*self.outputs, *self.preserved}
        self.feedback = {kernels[tensor] for tensor in _feedback(graph, boundary.borrowed)}
        self._inputs, self._outputs = set(self.inputs), set(self.outputs)
        self.pins = _pinned_buffers(graph, kernels, boundary.pins)
        # The pools that a buffer is held to. Whatever shares its bytes follows it there.
        io = () if boundary.nested else io_tensors(graph)
        self.pools = {kernels[tensor]: boundary.io_pools for tensor in io}
        self.pools |= {buffer: (pool,) for buffer, pool in self.pins.items()}
        self._graph, self._nested = graph, boundary.nested

        # For estimates, a view keeps all of its source alive and takes no room of its own.
        self._sources: dict[Buffer, Buffer] = {}
        self.jobs = tuple(self._job(op, kernels, nested.get(op)) for op in graph.operators)

    def storage(self, buffer: Buffer) -> Buffer:
        return self._sources.get(buffer, buffer)

    def may_overlap(self, result: Buffer, source: Buffer) -> bool:
        """Not an output and an input, if the firmware might feed either back."""
        source = self.storage(source)
        ports = result in self._outputs and source in self._inputs
        return not ports or self.feedback.isdisjoint((result, source))

    def room(self, buffer: Buffer) -> int:
        """The bytes of workspace that a buffer takes."""
        return 0 if buffer in self.borrowed else self.padded(buffer.size or 0)

    def padded(self, size: int) -> int:
        return align_up(size, max(WORD, self.alignment))

    def scratch(self, launches: Iterable[Launch]) -> int:
        """The most working memory that one of the launches takes."""
        used = ({operand.buffer for operand in launch.operands} for launch in launches)
        return max(sum(self.room(b) for b in each if b.kind is BufferKind.SCRATCH) for each in used)

    def may_share(self, transfer: Transfer) -> bool:
        """Whether the tensor is free to live in the area, as far as that is known in any order."""
        tensor = transfer.tensor
        return (
            Technique.VIEWS in self.techniques
            and not self._nested
            and tensor.kind is BufferKind.TENSOR
            and tensor not in self.pins
            and (self.storage(tensor) not in self.borrowed or tensor.size == transfer.area.size)
        )

    def _working_memory(self, task: Task) -> int:
        """Its scratch, less the tensors that are likely to live in it, which may leave under 0."""

        def dies(buffer: Buffer) -> bool:
            readers = self._graph.consumers[buffer.tensor] if buffer.tensor else ()
            kept = any(
                b in self.lasting or b in self.borrowed for b in (buffer, self.storage(buffer))
            )
            return len(readers) == 1 and not kept

        loads = (load for load in task.loads if dies(load.tensor) or not task.changes(load.area))
        shared = (each.tensor for each in (*loads, *task.stores) if self.may_share(each))
        return self.scratch(task.all_launches) - sum(b.size or 0 for b in shared)

    def _job(self, operator: Operator, kernels: Kernels, nested: Nested | None) -> Job:
        first = kernels.task(operator)
        task = min((first, *first.alternatives), key=self._working_memory)
        read = [kernels[t] for t in operator.inputs if t.data is None and not t.variable]
        inputs, outputs = tuple(dict.fromkeys(read)), tuple(kernels[t] for t in operator.outputs)
        shareable = {b for b in inputs if not any(x in self.pins for x in (b, *outputs))}
        if not self._unshared.isdisjoint(operator.outputs):
            shareable = set()
        shareable = {b for b in shareable if all(self.may_overlap(x, b) for x in outputs)}
        parts = view_parts(operator, kernels) if Technique.VIEWS in self.techniques else ()
        if not all(part.source in shareable for part in parts):
            parts = ()
        in_place = _overwritable(task) if Technique.IN_PLACE in self.techniques else ()
        overwritable = tuple(buffer for buffer in in_place if buffer in shareable)
        scratch = nested.peak if nested else self._working_memory(task)
        if len(parts) == 1:
            self._sources[outputs[0]] = self.storage(parts[0].source)
        return Job(task, inputs, outputs, parts, overwritable, scratch, nested)


def _initial_pattern(variable: Tensor) -> bytes:
    """Bytes to repeat. A file needs none to declare a huge variable, so that must cost none."""
    values = variable.zero if variable.initial is None else variable.initial
    data = np.asarray(values).astype(variable.dtype.numpy, copy=False).tobytes()
    for unit in (data[:1], data[: variable.dtype.size]):
        if data.count(unit) * len(unit) == len(data):
            return unit
    return data


def _feedback(graph: Graph, borrowed: Set[Tensor]) -> list[Tensor]:
    """The pooled outputs and inputs that have a partner with as many elements.

    With one input and one output, a copy between them has nothing else to overwrite.
    """
    if len(graph.inputs) + len(graph.outputs) <= 2:
        return []
    inputs, outputs = ([t for t in ts if t not in borrowed] for ts in (graph.inputs, graph.outputs))
    counts = {tensor.count for tensor in inputs} & {tensor.count for tensor in outputs}
    return [tensor for tensor in (*inputs, *outputs) if tensor.count in counts]


def _overwritable(task: Task) -> tuple[Buffer, ...]:
    if len(task.launches) > 1 or task.setup or task.finish:
        return ()
    (launch,) = task.launches
    reads = [operand for operand in launch.operands if operand.access is Access.READ]
    needed = {operand.buffer for operand in reads if operand.name not in launch.kernel.in_place}
    return tuple(dict.fromkeys(o.buffer for o in reads if o.buffer not in needed))


def _pinned_buffers(
    graph: Graph, kernels: Kernels, pins: Mapping[Tensor, str]
) -> dict[Buffer, str]:
    """Kernels lay weights out anew, so pinning weights pins all of their operator's constants."""
    pinned = {kernels[tensor]: pool for tensor, pool in pins.items()}
    for operator in graph.operators:
        for tensor in operator.inputs:
            if tensor in pins and tensor.data is not None:
                for launch in kernels.task(operator).launches:
                    constants = (o.buffer for o in launch.operands if o.buffer.data is not None)
                    pinned |= dict.fromkeys(constants, pins[tensor])
    return pinned
