"""Runs that stop after every kernel call, to see each layer and hold each call to its footprint.

Between calls all writable memory is poison and the true contents are in the shadow. A call finds
only its declared reads in place, and only its declared writes are taken back. So an undeclared
read spoils the result, and an undeclared write is left standing in the poison, to be found by
the next call that uses that byte or at the end of the run. Under AddressSanitizer both trap at
once, except in the up to seven bytes before a span that does not start on a multiple of eight.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from snugfit.errors import InputError
from snugfit.ir.buffer import Access, Buffer
from snugfit.ir.graph import Source
from snugfit.ir.launch import Launch, Stream
from snugfit.ir.plan import Model
from snugfit.ir.program import Allocate, Block, View
from snugfit.ir.tensor import Array
from snugfit.verification.areas import Areas
from snugfit.verification.script import Answer, Extent, Opcode
from snugfit.verification.trial import Trial

UNATTRIBUTED = "a kernel wrote outside its footprint"


@dataclass(frozen=True)
class KernelCall:
    launch: Launch
    rows: range

    def __str__(self) -> str:
        call = f"kernel {self.launch.kernel.name}, rows {self.rows[0]} to {self.rows[-1]}"
        return f"{self.launch.source}, {call}" if self.launch.source else call


def events(body: Block) -> Iterator[KernelCall | View]:
    """What happens in one run, in order."""
    for statement in body:
        match statement:
            case Launch():
                yield KernelCall(statement, range(statement.height))
            case Stream():
                yield from (KernelCall(launch, rows) for launch, rows in statement.calls())
            case View():
                yield statement
            case Allocate():
                pass
            case _:
                raise InputError("only programs without calls, loops and branches can be verified")


class ProbedTrial(Trial):
    def __init__(
        self,
        areas: Areas,
        model: Model,
        model_number: int,
        inputs: Sequence[Sequence[Array]],
        watched: Extent | None = None,
    ) -> None:
        """The `watched` byte is looked at after every call, to learn which one strays there."""
        super().__init__(areas, model, model_number)
        self._watched = watched
        self._counts: list[list[tuple[KernelCall, Answer]]] = []
        self._write(inputs)

    def unfinished_call(self, answers: bytes) -> KernelCall | None:
        for run, status in zip(self._counts, self.statuses(answers), strict=True):
            if status is None:
                return next((call for call, count in run if count.number(answers) is None), None)
        return None

    def instructions(self, answers: bytes) -> dict[Source, int]:
        totals: Counter[Source] = Counter()
        for call, count in self._counts[0]:
            if call.launch.source is not None:
                totals[call.launch.source] += count.number(answers) or 0
        return dict(totals)

    def _run(self, number: int, inputs: dict[Buffer, bytes]) -> None:
        script, areas = self.script, self._areas
        self._counts.append([])
        for port, content in inputs.items():
            script.load(areas.locate(port), content)
        # A streamed input's frame is for the callback to read, and so stays in place.
        frames = [areas.ports[port] for port in inputs if port in areas.readers]
        script.apply(Opcode.RESTORE, *(frame.whole for frame in frames))
        guarded = [area.with_margins for area in self._writable if area not in frames]
        constants = [area.whole for area in areas.pools.values() if not area.writable]
        script.apply(Opcode.FORBID, *guarded, *constants)

        started = False
        for event in events(self._entry.function.body):
            if isinstance(event, View):
                self._record_view(event.buffer)
            else:
                self._call(event, Opcode.YIELD if started else Opcode.RUN_COUNTING)
                started = True
        script.command(Opcode.YIELD if started else Opcode.RUN_COUNTING)
        self._returned()

        script.apply(Opcode.ALLOW, *guarded, *constants)
        self._search(Opcode.FIND_UNPOISONED, UNATTRIBUTED, *guarded)

    def _record_view(self, buffer: Buffer) -> None:
        extent = self._areas.locate(buffer)
        if extent.area.writable and buffer.tensor is not None and buffer.tensor.size == extent.size:
            self._record(buffer, extent)

    def _call(self, call: KernelCall, go: Opcode) -> None:
        script = self.script
        spans = [
            (operand, span, self._areas.locate(operand.buffer).part(span.offset, span.size))
            for operand in call.launch.operands
            if operand.buffer not in self._areas.readers
            for span in operand.spans(call.rows)
        ]
        footprint = [extent for _, _, extent in spans]
        in_ram = [extent for extent in footprint if extent.area.writable]

        def accessed(*accesses: Access) -> list[Extent]:
            chosen = (extent for operand, _, extent in spans if operand.access in accesses)
            return [extent for extent in chosen if extent.area.writable]

        script.apply(Opcode.ALLOW, *footprint)
        self._search(Opcode.FIND_UNPOISONED, UNATTRIBUTED, *in_ram)
        script.apply(Opcode.RESTORE, *accessed(Access.READ, Access.UPDATE))
        script.command(go)

        script.command(Opcode.PROBED)
        self._counts[-1].append((call, script.answer()))
        written = accessed(Access.WRITE, Access.UPDATE, Access.SCRATCH)
        only_read = [part for extent in accessed(Access.READ) for part in extent.without(written)]
        self._search(Opcode.FIND_CHANGED, f"{call}, wrote where it may only read", *only_read)
        script.apply(Opcode.SAVE, *written)
        for operand, span, extent in spans:
            if operand.access in (Access.WRITE, Access.UPDATE):
                self._record(operand.buffer, extent, span.position)
        script.apply(Opcode.POISON, *in_ram)
        if self._watched is not None:
            complaint = f"{call}, wrote outside its footprint"
            self._search(Opcode.FIND_UNPOISONED, complaint, self._watched)
        script.apply(Opcode.FORBID, *footprint)
