"""Writes a schedule out as a function."""

from dataclasses import replace

from snugfit.ir.buffer import Buffer, BufferKind, Operand
from snugfit.ir.launch import Candidate, Demand, Launch, Stage, Stream, Transfer
from snugfit.ir.program import Allocate, Entry, Function, Part, Statement, View
from snugfit.schedule.groups import Group, Schedule
from snugfit.schedule.lowered import LoweredOperator
from snugfit.schedule.pipeline import Clock, Ring
from snugfit.schedule.sharing import Sharing
from snugfit.schedule.tiles.slices import SlicedCandidate
from snugfit.schedule.tiles.strips import StripedGroup


def assemble(name: str, schedule: Schedule) -> Entry:
    entry = _Assembler(schedule).entry(name)
    body = entry.function.body
    state = [s.buffer for s in body if isinstance(s, Allocate) and s.buffer.initial]
    zeroed = schedule.order.graph.zeroed_pool
    if not state or not (zeroed or any(any(buffer.initial or b"") for buffer in state)):
        return entry
    # Start-up code does not give this state its first values, so the first run has to.
    pools = (zeroed,) if zeroed else state[0].pools
    started = Buffer(f"{name}:started", 1, kind=BufferKind.STATE, initial=b"\1", pools=pools)
    function = replace(entry.function, body=(Allocate(started), *body))
    return replace(entry, function=function, started=started)


class _Assembler:
    """First settles how each buffer is stored, and then restates the operators in those terms."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._graph = schedule.order.graph
        self._sharing = sharing = Sharing(self._graph, schedule.order.last_use)
        self._rings: dict[Buffer, Ring] = {}
        self._views: set[LoweredOperator] = set()
        self._overwritten: dict[LoweredOperator, Buffer] = {}
        self._shared: set[Transfer] = set()
        self._stored: dict[Buffer, Buffer] = {}
        for group in schedule.groups:
            operator, candidate = schedule.order.operators[group.start], group.chosen[0].candidate
            if group.band:
                continue
            if candidate.loads or candidate.stores:
                self._shared.update(
                    x for x in candidate.loads if sharing.try_load(candidate, x, group.start)
                )
                self._shared.update(filter(sharing.try_store, candidate.stores))
            elif operator.parts and sharing.try_view(operator):
                self._views.add(operator)
            elif overwritten := sharing.try_in_place(operator, group.chosen[0], group.start):
                self._overwritten[operator] = overwritten

    def entry(self, name: str) -> Entry:
        graph = self._graph
        inputs = tuple(map(self._buffer, graph.inputs))
        body: list[Statement] = []
        for group in self._schedule.groups:
            if isinstance(group, StripedGroup):
                body += (statement for each in group.groups() for statement in self._strip(each))
            else:
                body += self._streamed(group) if group.pipeline else self._whole(group)
        outputs = tuple(map(self._buffer, graph.outputs))
        boundary = graph.inputs + graph.outputs
        parameters = tuple(self._buffer(b) for b in boundary if b in graph.borrowed)
        declarations = (
            Allocate(new) for old, new in self._stored.items() if old not in graph.borrowed
        )
        function = Function(name, parameters, (*declarations, *body))
        preserved = tuple(map(self._buffer, graph.preserved))
        feedback = frozenset(map(self._buffer, graph.feedback))
        return Entry(function, inputs, outputs, preserved, feedback, host=graph.host)

    def _whole(self, group: Group) -> list[Statement]:
        operator, candidate = self._schedule.order.operators[group.start], group.chosen[0].candidate
        first, count = candidate.launches[0], len(operator.operator.inputs)
        if operator.control:
            # Its candidate is a stand-in, with an operand for each of the operator's tensors.
            buffers = [self._buffer(operand.buffer) for operand in first.operands]
            inputs, outputs = buffers[:count], buffers[count:]
            return list(
                operator.control.statements(inputs, outputs, self._graph.host or first.device)
            )
        if operator in self._views:
            parts = tuple(
                replace(part, source=self._buffer(part.source)) for part in operator.parts
            )
            return [View(self._buffer(operator.outputs[0]), parts, first.device, first.source)]
        if operator in self._overwritten:
            return [
                replace(self._launch(first), overwrites=self._buffer(self._overwritten[operator]))
            ]
        return [
            *(self._transfer(load, first, inward=True) for load in candidate.loads),
            *map(self._launch, candidate.all_launches),
            *(self._transfer(store, first, inward=False) for store in candidate.stores),
        ]

    def _transfer(self, transfer: Transfer, launch: Launch, inward: bool) -> Launch | View:
        if transfer not in self._shared:
            return self._launch(transfer.copy)
        tensor, area = self._buffer(transfer.tensor), self._buffer(transfer.area)
        if inward:
            view, part = area, Part(tensor, tensor.size or 0, view_offset=transfer.offset)
        else:
            view, part = tensor, Part(area, tensor.size or 0, source_offset=transfer.offset)
        return View(view, (part,), launch.device, transfer.copy.source)

    def _strip(self, group: Group) -> list[Statement]:
        """Within a strip, nothing shares bytes."""
        if group.pipeline:
            return self._streamed(group)
        return list(map(self._launch, group.chosen[0].candidate.all_launches))

    def _streamed(self, group: Group) -> list[Statement]:
        pipeline = group.pipeline
        assert pipeline
        rings = dict(pipeline.rings)
        members: list[tuple[Candidate, Clock, Demand | None]] = []
        for option, footprint in zip(group.chosen, pipeline.footprints, strict=True):
            clock = pipeline.clocks[footprint.output]
            if isinstance(option, SlicedCandidate):
                slices = option.realize()
                members += ((candidate, clock, demand) for candidate, demand in slices.stages)
                rings |= slices.rings
            else:
                members.append((option.candidate, clock, None))
        self._rings |= rings

        candidates = [candidate for candidate, _, _ in members]
        first_tick = min(clock.start for _, clock, _ in members)
        setup = [self._launch(launch) for candidate in candidates for launch in candidate.setup]
        stages = tuple(
            Stage(self._launch(launch), clock.start - first_tick, clock.period, demand)
            for candidate, clock, demand in members
            for launch in candidate.launches
        )
        transient = {self._buffer(buffer) for buffer, ring in rings.items() if ring.transient}
        transient |= {self._buffer(b) for candidate in candidates for b in candidate.transient}
        stream = Stream(stages, pipeline.band, group.upward, frozenset(transient))
        return [
            *setup,
            stream,
            *(self._launch(launch) for candidate in candidates for launch in candidate.finish),
        ]

    def _launch(self, launch: Launch) -> Launch:
        return replace(launch, operands=tuple(map(self._operand, launch.operands)))

    def _operand(self, operand: Operand) -> Operand:
        ring, rows = self._rings.get(operand.buffer), operand.rows
        if ring and rows and ring.slots < rows.height:
            rows = replace(rows, ring=ring.slots)
        return replace(operand, buffer=self._buffer(operand.buffer), rows=rows)

    def _buffer(self, buffer: Buffer) -> Buffer:
        if buffer not in self._stored:
            stored = replace(buffer)
            if buffer in self._rings:
                stored = replace(stored, size=self._rings[buffer].size)
            if buffer in self._graph.pools:
                stored = replace(stored, pools=self._graph.pools[buffer])
            if buffer.tensor and not self._sharing.is_word_aligned(buffer):
                stored = replace(stored, alignment=buffer.tensor.dtype.size)
            if (owed := self._sharing.owed_alignment(buffer)) > stored.alignment:
                stored = replace(stored, alignment=owed)
            self._stored[buffer] = stored
        return self._stored[buffer]
