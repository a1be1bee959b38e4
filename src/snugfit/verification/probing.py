"""Runs that stop after every kernel call, to see each layer and hold each call to its footprint.

Between calls all writable memory is poison and the true contents are in the shadow. A call finds
only its declared reads in place, and only its declared writes are taken back. So an undeclared
read spoils the result, and an undeclared write is left standing in the poison, to be found by
the next call that uses that byte or at the end of the run. Under AddressSanitizer both trap at
once, except in the up to seven bytes before a span that does not start on a multiple of eight.

The script is written beforehand. Where there are branches and loops, it follows the decisions
that an earlier, free run made on the same inputs, and each must come out the same again.
"""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from snugfit.backends.cpu.firmware.calls import HALT
from snugfit.ir.buffer import Access, Buffer, Operand
from snugfit.ir.graph import Source
from snugfit.ir.launch import Launch, Stream
from snugfit.ir.program import Block, Branch, Call, Condition, Loop, View
from snugfit.planned import PlannedModel
from snugfit.verification.areas import Areas, tensor_of
from snugfit.verification.inputs import Inputs
from snugfit.verification.layers import is_stateful
from snugfit.verification.script import Answer, Extent, Opcode
from snugfit.verification.trial import Trial

UNATTRIBUTED = "a kernel wrote outside its footprint"

_Arguments = Mapping[Buffer, Buffer]  # what a function's parameters stand for during one call


class _HaltedError(Exception):
    """The run returns here, before the next probe."""


@dataclass(frozen=True)
class KernelCall:
    launch: Launch
    rows: range

    def __str__(self) -> str:
        call = f"kernel {self.launch.kernel.name}, rows {self.rows[0]} to {self.rows[-1]}"
        return f"{self.launch.source}, {call}" if self.launch.source else call


class ProbedTrial(Trial):
    def __init__(
        self,
        areas: Areas,
        model: PlannedModel,
        inputs: Inputs,
        decisions: bytes,
        watched: Extent | None = None,
    ) -> None:
        """The runs' conditions are `decisions` in turn, and false once those run out.

        The `watched` byte is looked at after every call, to learn which one strays there.
        """
        self._decisions = iter(decisions)
        self._watched, self._series = watched, len(inputs)
        self._turns: Counter[Buffer | None] = Counter()  # of each buffer of heads, since a reset
        self._counts: list[list[tuple[KernelCall, Answer]]] = []
        super().__init__(areas, model, inputs)

    @property
    def _typical(self) -> list[tuple[KernelCall, Answer]]:
        return self._counts[self.warm_up]

    @property
    def launches(self) -> list[Launch]:
        """One for each kernel call of the run that is measured."""
        return [call.launch for call, _ in self._typical]

    @property
    def turns(self) -> dict[Source, int]:
        """How often that run computes each layer that it reaches."""
        starts = Counter(call.launch for call, _ in self._typical if 0 in call.rows)
        # A slice may compute a row twice, but is never in a loop.
        return {x.source: 1 if x.tile else count for x, count in starts.items() if x.source}

    def unfinished_call(self, answers: bytes) -> KernelCall | None:
        for run, measurement in zip(self._counts, self._measurements, strict=True):
            if measurement.number(answers) is None:
                return next((call for call, count in run if count.number(answers) is None), None)
        return None

    def instructions(self, answers: bytes) -> dict[Source, int]:
        totals: Counter[Source] = Counter()
        for call, count in self._typical:
            if call.launch.source is not None:
                totals[call.launch.source] += count.number(answers) or 0
        return dict(totals)

    def _start(self, inputs: Inputs) -> None:
        self._write(inputs, twice=is_stateful(self.model))

    def _run(self, number: int, inputs: dict[Buffer, bytes]) -> None:
        script, areas = self.script, self._areas
        self._counts.append([])
        if number % self._series == 0:
            self._turns.clear()
        for port, content in inputs.items():
            script.load(areas.locate(port), content)
        # A streamed input's frame is for the callback to read, and so stays in place.
        frames = [areas.ports[port] for port in inputs if port in areas.readers]
        script.apply(Opcode.RESTORE, *(frame.whole for frame in frames))
        guarded = [area.with_margins for area in self._writable if area not in frames]
        constants = [area.whole for area in areas.pools.values() if not area.writable]
        script.apply(Opcode.FORBID, *guarded, *constants)

        self._onward = Opcode.RUN_COUNTING
        with suppress(_HaltedError):
            self._walk(self._entry.function.body, {})
        self._proceed()
        self._returned()

        script.apply(Opcode.ALLOW, *guarded, *constants)
        self._search(Opcode.FIND_UNPOISONED, UNATTRIBUTED, *guarded)

    def _proceed(self) -> None:
        """Lets the library go as far as its next probe. The first time, that starts the run."""
        self.script.command(self._onward)
        self._onward = Opcode.YIELD

    def _walk(self, block: Block, arguments: _Arguments) -> None:
        for statement in block:
            match statement:
                case Launch(kernel) if kernel.name == HALT.name:
                    raise _HaltedError
                case Launch():
                    self._call(KernelCall(statement, range(statement.height)), arguments)
                case Stream():
                    for launch, rows in statement.calls():
                        self._call(KernelCall(launch, rows), arguments)
                case View(buffer):
                    self._view(arguments.get(buffer, buffer))
                case Call(function, passed):
                    actual = (arguments.get(buffer, buffer) for buffer in passed)
                    self._walk(function.body, dict(zip(function.parameters, actual, strict=True)))
                case Branch(condition, then, otherwise):
                    self._walk(then if self._test(condition, arguments) else otherwise, arguments)
                case Loop(body, condition=Condition() as condition):
                    while self._test(condition, arguments):
                        self._walk(body, arguments)

    def _view(self, buffer: Buffer) -> None:
        if buffer in self._recorded:
            extent = self._areas.locate(buffer)
            if extent.area.writable and extent.size == tensor_of(buffer).size:
                self._record(buffer, extent)

    def _test(self, condition: Condition, arguments: _Arguments) -> bool:
        """The run function itself reads a condition."""
        script, holds = self.script, bool(next(self._decisions, 0))
        byte = self._areas.locate(arguments.get(condition.buffer, condition.buffer)).part(0, 1)
        in_ram = [byte] if byte.area.writable else []
        script.apply(Opcode.ALLOW, byte)
        self._search(Opcode.FIND_UNPOISONED, UNATTRIBUTED, *in_ram)
        script.apply(Opcode.RESTORE, *in_ram)
        self._proceed()
        script.command(Opcode.TESTED, holds)
        script.apply(Opcode.POISON, *in_ram)
        script.apply(Opcode.FORBID, byte)
        return holds

    def _call(self, call: KernelCall, arguments: _Arguments) -> None:
        script, areas = self.script, self._areas
        actual = {o.buffer: arguments.get(o.buffer, o.buffer) for o in call.launch.operands}
        heads = next((o for o in call.launch.operands if o.heads), None)
        turned = actual[heads.buffer] if heads else None
        if heads and heads.access is Access.UPDATE:
            self._turns[turned] += 1
        spans = [
            (operand, span, areas.locate(actual[operand.buffer]).part(span.offset, span.size))
            for operand in call.launch.operands
            if operand.buffer not in areas.readers
            for span in operand.spans_after(self._turns[turned], call.rows)
        ]
        footprint = [extent for _, _, extent in spans]
        in_ram = [extent for extent in footprint if extent.area.writable]

        def accessed(*accesses: Access) -> list[Extent]:
            chosen = (extent for operand, _, extent in spans if _on_rows(operand) in accesses)
            return [extent for extent in chosen if extent.area.writable]

        script.apply(Opcode.ALLOW, *footprint)
        self._search(Opcode.FIND_UNPOISONED, UNATTRIBUTED, *in_ram)
        script.apply(Opcode.RESTORE, *accessed(Access.READ, Access.UPDATE))
        self._proceed()

        script.command(Opcode.PROBED)
        self._counts[-1].append((call, script.answer()))
        written = accessed(Access.WRITE, Access.UPDATE, Access.SCRATCH)
        only_read = [part for extent in accessed(Access.READ) for part in extent.without(written)]
        self._search(Opcode.FIND_CHANGED, f"{call}, wrote where it may only read", *only_read)
        script.apply(Opcode.SAVE, *written)
        for operand, span, extent in spans:
            if operand.access in (Access.WRITE, Access.UPDATE):
                self._written(call, operand, actual[operand.buffer], extent, span.position)
        script.apply(Opcode.POISON, *in_ram)
        if self._watched is not None:
            complaint = f"{call}, wrote outside its footprint"
            self._search(Opcode.FIND_UNPOISONED, complaint, self._watched)
        script.apply(Opcode.FORBID, *footprint)

    def _written(
        self, call: KernelCall, operand: Operand, buffer: Buffer, extent: Extent, position: int
    ) -> None:
        """The call has left the buffer's bytes from `position` in the shadow of `extent`."""
        self._record(buffer, extent, position)


def _on_rows(operand: Operand) -> Access:
    """What a call does to the whole rows of its footprint. To write part of one keeps the rest."""
    partly = operand.access is Access.WRITE and operand.rows and operand.rows.runs
    return Access.UPDATE if partly else operand.access
