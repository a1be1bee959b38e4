"""Runs of a model: the script that makes them, and what its answers mean."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from snugfit.ir.buffer import Buffer, BufferKind
from snugfit.ir.program import Allocate
from snugfit.ir.tensor import Array, Tensor
from snugfit.planned import PlannedModel
from snugfit.verification.areas import Areas, tensor_of
from snugfit.verification.inputs import Inputs
from snugfit.verification.layers import is_stateful, key_of, layers_of, runs_per_result
from snugfit.verification.ports import Outputs, library_inputs
from snugfit.verification.script import NOT_FOUND, Answer, Area, Extent, Opcode, Script

MOST_DECISIONS = 50_000

_Pieces = dict[Answer, int]  # the parts of a tensor, each with its position in bytes


@dataclass(frozen=True)
class Fault:
    """A byte that changed when it should not have."""

    complaint: str
    byte: Extent

    def __str__(self) -> str:
        return f"{self.complaint}: byte {self.byte.offset} of {self.byte.area.description}"


class Trial(ABC):
    """Consecutive runs of one model. Subclasses say what happens around and inside a run."""

    def __init__(self, areas: Areas, model: PlannedModel, inputs: Inputs) -> None:
        self.model = model
        self.script = Script()
        self._areas = areas
        self._entry = model.entry
        body = self._entry.function.body
        self._buffers = [each.buffer for each in body if isinstance(each, Allocate)]
        self._state = [
            areas.locate(each) for each in self._buffers if each.kind is BufferKind.STATE
        ]
        layers = layers_of(model.graph)
        self._outputs = Outputs(model)
        # A subgraph's own buffers are not among them.
        self._recorded = {
            buffer
            for buffer in (*self._buffers, *self._entry.outputs)
            if buffer.tensor and (key_of(buffer.tensor) in layers or buffer.tensor in self._outputs)
        }
        self._searches: dict[Answer, Fault] = {}  # a search answers how far on the fault lies
        self._pieces: list[defaultdict[Tensor, _Pieces]] = []  # for each run
        self._measurements: list[Answer] = []
        self._statuses: list[Answer] = []
        self._period = min(runs_per_result(model), len(inputs))
        self._start(inputs)

    @property
    def runs(self) -> int:
        return len(self._measurements)

    @property
    def warm_up(self) -> int:
        """The runs before the one whose cycles count. With histories, the first does more,
        and one that halts does less."""
        return max(int(self.model.histories is not None), self._period - 1)

    def fault(self, answers: bytes) -> Fault | None:
        for answer, suspected in self._searches.items():
            found = answer.number(answers)
            if found is not None and found != NOT_FOUND:
                return Fault(suspected.complaint, suspected.byte.part(found, 1))
        return None

    def values(self, answers: bytes) -> list[dict[Tensor, Array]]:
        """What each run gave. Elements that were not seen, or were pruned, are masked."""
        return [
            self._outputs.restated(
                {t: _assemble(t, pieces, answers, self._areas) for t, pieces in run.items()}
            )
            for run in self._pieces
        ]

    @abstractmethod
    def _start(self, inputs: Inputs) -> None:
        """Writes the script."""

    def _write(self, inputs: Inputs, *, twice: bool, reset: bool = True) -> None:
        """`twice` repeats the runs after a reset. Without `reset` the first follows start-up."""
        script, areas = self.script, self._areas
        ports = [areas.ports[port] for port in (*self._entry.inputs, *self._entry.outputs)]
        script.apply(Opcode.SHADOW, *(area.whole for area in (*areas.workspace, *ports)))
        for area in areas.workspace:
            if area.allocated:
                script.allocate(area)
        script.apply(Opcode.ANNOUNCE, *(area.whole for area in areas.pools.values()))
        for number, arrays in enumerate([*inputs] * (1 + twice)):
            self._pieces.append(defaultdict(dict))
            for area in self._callers_ports:
                script.allocate(area)
            script.command(Opcode.BIND, areas.models.index(self.model))
            if number == 0 and not reset:
                # Start-up code zeroes `.bss`, and leaves junk in every other section.
                for extent in self._state:
                    if extent.area.in_bss:
                        script.load(extent, bytes(extent.size))
            elif number % len(inputs) == 0:
                self._poison()
                script.command(Opcode.RESET)
                script.apply(Opcode.SAVE, *self._state)
            self._poison()
            self._run(number, self._contents(arrays))
        script.command(Opcode.YIELD)

    def _contents(self, inputs: Sequence[Array]) -> dict[Buffer, bytes]:
        arrays = library_inputs(self.model, inputs)
        return {port: a.tobytes() for port, a in zip(self._entry.inputs, arrays, strict=True)}

    @abstractmethod
    def _run(self, number: int, inputs: dict[Buffer, bytes]) -> None:
        """Starts with all memory poisoned and the state in the shadow. Leaves the state there."""

    @property
    def _callers_ports(self) -> list[Area]:
        ports = dict.fromkeys((*self._entry.inputs, *self._entry.outputs))
        return [area for port in ports if (area := self._areas.ports[port]).allocated]

    @property
    def _writable(self) -> list[Area]:
        return [*self._areas.guards, *self._areas.workspace, *self._callers_ports]

    def _poison(self) -> None:
        self.script.apply(Opcode.POISON, *(area.with_margins for area in self._writable))

    def _search(self, opcode: Opcode, complaint: str, *extents: Extent) -> None:
        for extent in extents:
            self.script.apply(opcode, extent)
            self._searches[self.script.answer()] = Fault(complaint, extent.part(0, 1))

    def _record(self, buffer: Buffer, extent: Extent, position: int = 0) -> None:
        """Fetch part of a buffer's value from the shadow, if it is one of the model's layers."""
        if buffer in self._recorded:
            self._pieces[-1][tensor_of(buffer)][self.script.dump(extent)] = position

    def _returned(self) -> None:
        self.script.command(Opcode.RETURNED)
        self._measurements.append(self.script.answer())


class PlainTrial(Trial):
    """Uses the library as firmware does. The first runs measure the stack, the others count.

    No timer interrupts those, so the last of them is also the one to trace.
    """

    may_fail = False  # a run that returns an error does not end the program

    def _start(self, inputs: Inputs) -> None:
        # It takes two runs to measure both the stack and the instructions.
        self._write(inputs, twice=is_stateful(self.model) or len(inputs) == 1, reset=False)

    def statuses(self, answers: bytes) -> list[int | None]:
        return [status.number(answers) for status in self._statuses]

    def stack(self, answers: bytes) -> int | None:
        depths = [each.number(answers) for each in self._measurements[: self.warm_up + 1]]
        return max(filter(None, depths), default=None)

    def instructions(self, answers: bytes) -> int | None:
        counted = self._measurements[self.warm_up + self._period :]
        return counted[0].number(answers) if counted else None

    def _run(self, number: int, inputs: dict[Buffer, bytes]) -> None:
        script, areas = self.script, self._areas
        script.apply(Opcode.RESTORE, *self._state)
        for port, content in inputs.items():
            script.load(areas.ports[port].whole, content)
            script.apply(Opcode.RESTORE, areas.ports[port].whole)
        script.command(
            Opcode.RUN_COUNTING if number > self.warm_up else Opcode.RUN_ON_PAINTED_STACK,
            self.may_fail,
        )
        self._returned()
        script.command(Opcode.STATUS)
        self._statuses.append(script.answer())
        script.apply(Opcode.SAVE, *self._state)

        for port in inputs:
            if areas.ports[port].allocated or port in self._entry.preserved:
                complaint = "the run changed an input that it must keep"
                self._search(Opcode.FIND_CHANGED, complaint, areas.ports[port].whole)
        for area in self._writable:
            owned = [] if area in areas.guards else [area.whole]
            complaint = "the run wrote outside its memory"
            self._search(Opcode.FIND_UNPOISONED, complaint, *area.with_margins.without(owned))

        for buffer, extent in self._results().items():
            if extent.area.writable and extent.size == tensor_of(buffer).size:
                script.apply(Opcode.SAVE, extent)
                self._record(buffer, extent)

    def _results(self) -> dict[Buffer, Extent]:
        return {port: self._areas.ports[port].whole for port in self._entry.outputs}


class FallibleTrial(PlainTrial):
    """Makes each run once, and goes on whatever it returns."""

    may_fail = True

    def _start(self, inputs: Inputs) -> None:
        self._write(inputs, twice=False)


class BaselineTrial(FallibleTrial):
    """For a plan that reuses no memory, where every layer is still there when a run ends."""

    def _start(self, inputs: Inputs) -> None:
        self._recorded |= {b for b in self._buffers if b.tensor and b.kind is BufferKind.STATE}
        super()._start(inputs)

    def _results(self) -> dict[Buffer, Extent]:
        inner = (buffer for buffer in self._buffers if buffer in self._recorded)
        return {buffer: self._areas.locate(buffer) for buffer in inner} | super()._results()


class FreeRunningTrial(PlainTrial):
    """Lets the probed build run freely, to learn which way each of its conditions goes."""

    def _start(self, inputs: Inputs) -> None:
        self.script.command(Opcode.RUN_FREELY, size=MOST_DECISIONS)
        self._write(inputs, twice=is_stateful(self.model))


def _assemble(tensor: Tensor, pieces: _Pieces, answers: bytes, areas: Areas) -> Array:
    content, unseen = np.zeros(tensor.size, np.uint8), np.ones(tensor.size, bool)
    for answer, position in pieces.items():
        if (part := answer.content(answers)) is not None:
            part = areas.dense(tensor, part)
            place = slice(position, position + len(part))
            content[place], unseen[place] = np.frombuffer(part, np.uint8), False
    mask = unseen.reshape(-1, tensor.dtype.size).any(axis=1)
    values = np.ma.masked_array(content.view(tensor.dtype.numpy), mask)
    if tensor.excerpt is None:
        return values
    whole = np.ma.masked_array(np.zeros(math.prod(tensor.excerpt.whole), values.dtype), True)
    whole[tensor.excerpt.positions] = values
    return whole
