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
from collections.abc import Sequence

from snugfit.ir.buffer import Access, Buffer
from snugfit.ir.graph import Source
from snugfit.ir.tensor import Array
from snugfit.planned import PlannedModel
from snugfit.verification.areas import Areas, tensor_of
from snugfit.verification.layers import is_stateful
from snugfit.verification.script import Answer, Extent, Opcode
from snugfit.verification.trace import Decision, KernelCall, Trace, ViewMade
from snugfit.verification.trial import Trial

UNATTRIBUTED = "a kernel wrote outside its footprint"


class ProbedTrial(Trial):
    def __init__(
        self,
        areas: Areas,
        model: PlannedModel,
        model_number: int,
        inputs: Sequence[Sequence[Array]],
        decisions: bytes,
        watched: Extent | None = None,
    ) -> None:
        """The `watched` byte is looked at after every call, to learn which one strays there."""
        super().__init__(areas, model, model_number)
        self._trace = Trace(areas, decisions)
        self._watched = watched
        self._counts: list[list[tuple[KernelCall, Answer]]] = []
        self._write(inputs, twice=is_stateful(model))

    def unfinished_call(self, answers: bytes) -> KernelCall | None:
        for run, measurement in zip(self._counts, self._measurements, strict=True):
            if measurement.number(answers) is None:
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

        go = Opcode.RUN_COUNTING
        for event in self._trace.run(self._entry.function):
            match event:
                case ViewMade(buffer, extent):
                    if buffer in self._recorded and extent.area.writable:
                        self._record_whole(buffer, extent)
                    continue
                case Decision():
                    self._decide(event, go)
                case KernelCall():
                    self._call(event, go)
            go = Opcode.YIELD
        script.command(go)
        self._returned()

        script.apply(Opcode.ALLOW, *guarded, *constants)
        self._search(Opcode.FIND_UNPOISONED, UNATTRIBUTED, *guarded)

    def _record_whole(self, buffer: Buffer, extent: Extent) -> None:
        if tensor_of(buffer).size == extent.size:
            self._record(buffer, extent)

    def _decide(self, decision: Decision, go: Opcode) -> None:
        script, byte = self.script, decision.byte
        in_ram = [byte] if byte.area.writable else []
        script.apply(Opcode.ALLOW, byte)
        self._search(Opcode.FIND_UNPOISONED, UNATTRIBUTED, *in_ram)
        script.apply(Opcode.RESTORE, *in_ram)
        script.command(go)
        script.command(Opcode.TESTED, decision.holds)
        script.apply(Opcode.POISON, *in_ram)
        script.apply(Opcode.FORBID, byte)

    def _call(self, call: KernelCall, go: Opcode) -> None:
        script, frame = self.script, call.frame
        spans = [
            (operand, span, frame.locate(operand.buffer).part(span.offset, span.size))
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
                self._record(frame.actual(operand.buffer), extent, span.position)
        script.apply(Opcode.POISON, *in_ram)
        if self._watched is not None:
            complaint = f"{call}, wrote outside its footprint"
            self._search(Opcode.FIND_UNPOISONED, complaint, self._watched)
        script.apply(Opcode.FORBID, *footprint)
