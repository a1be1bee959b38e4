"""Writes a partition out as a function."""

from dataclasses import replace

from snugfit.ir.buffer import Access, Buffer, BufferKind, Operand
from snugfit.ir.launch import Launch, Stage, Stream, Transfer
from snugfit.ir.program import Allocate, Entry, Function, Part, Statement, View
from snugfit.schedule.groups import Group
from snugfit.schedule.partition import Partition
from snugfit.schedule.pipeline import Pipeline, Ring
from snugfit.schedule.sharing import Sharing
from snugfit.schedule.workload import Job


def assemble(name: str, partition: Partition) -> Entry:
    entry = _Assembler(partition).entry(name)
    body = entry.function.body
    state = [s.buffer for s in body if isinstance(s, Allocate) and s.buffer.initial]
    zeroed = partition.costs.workload.zeroed_pool
    if not state or not (zeroed or any(any(buffer.initial or b"") for buffer in state)):
        return entry
    # Start-up code does not give this state its first values, so the first run has to.
    pools = (zeroed,) if zeroed else state[0].pools
    started = Buffer(f"{name}:started", 1, kind=BufferKind.STATE, initial=b"\1", pools=pools)
    function = replace(entry.function, body=(Allocate(started), *body))
    return replace(entry, function=function, started=started)


def assemble_function(name: str, partition: Partition) -> Function:
    return _Assembler(partition).entry(name).function


class _Assembler:
    """First settles how each buffer is stored, and then restates the jobs in those terms."""

    def __init__(self, partition: Partition) -> None:
        self._partition = partition
        self._workload = partition.costs.workload
        self._sharing = Sharing(self._workload, partition.costs.last_use)
        self._pipelines: dict[Group, Pipeline] = {}
        self._rings: dict[Buffer, Ring] = {}
        self._views: set[Job] = set()
        self._overwritten: dict[Job, Buffer] = {}
        self._shared: set[Transfer] = set()
        self._stored: dict[Buffer, Buffer] = {}
        for group in partition.groups:
            job = partition.costs.jobs[group.start]
            if group.band:
                self._pipelines[group] = partition.costs.pipeline(group, group.upward)
                self._rings |= self._pipelines[group].rings
            elif job.task.loads or job.task.stores:
                task, sharing = job.task, self._sharing
                self._shared.update(x for x in task.loads if sharing.try_load(task, x, group.start))
                self._shared.update(filter(sharing.try_store, task.stores))
            elif job.parts and self._sharing.try_view(job):
                self._views.add(job)
            elif overwritten := self._sharing.try_in_place(job, group.start):
                self._overwritten[job] = overwritten

    def entry(self, name: str) -> Entry:
        workload = self._workload
        inputs = tuple(map(self._buffer, workload.inputs))
        body: list[Statement] = []
        for group in self._partition.groups:
            job = self._partition.costs.jobs[group.start]
            body += self._streamed(group) if group.band else self._whole(job)
        outputs = tuple(map(self._buffer, workload.outputs))
        boundary = workload.inputs + workload.outputs
        parameters = tuple(self._buffer(b) for b in boundary if b in workload.borrowed)
        declarations = (
            Allocate(new) for old, new in self._stored.items() if old not in workload.borrowed
        )
        function = Function(name, parameters, (*declarations, *body))
        preserved = tuple(map(self._buffer, workload.preserved))
        feedback = frozenset(map(self._buffer, workload.feedback))
        return Entry(function, inputs, outputs, preserved, feedback, host=workload.host)

    def _whole(self, job: Job) -> list[Statement]:
        first, operator = job.task.launches[0], job.task.operator
        if job.nested:
            # Its task is a stand-in, with an operand for each of the operator's tensors.
            buffers = [self._buffer(operand.buffer) for operand in first.operands]
            inputs, outputs = buffers[: len(operator.inputs)], buffers[len(operator.inputs) :]
            return list(job.nested.statements(inputs, outputs, self._workload.host or first.device))
        if job in self._views:
            parts = tuple(replace(part, source=self._buffer(part.source)) for part in job.parts)
            return [View(self._buffer(job.outputs[0]), parts, first.device, first.source)]
        if job in self._overwritten:
            return [replace(self._launch(first), overwrites=self._buffer(self._overwritten[job]))]
        return [
            *(self._transfer(load, first, inward=True) for load in job.task.loads),
            *map(self._launch, job.task.all_launches),
            *(self._transfer(store, first, inward=False) for store in job.task.stores),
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

    def _streamed(self, group: Group) -> list[Statement]:
        pipeline = self._pipelines[group]
        tasks = [sweep.task for sweep in pipeline.sweeps]
        clocks = [pipeline.clocks[sweep.output] for sweep in pipeline.sweeps]
        first_tick = min(clock.start for clock in clocks)
        setup = [self._launch(launch) for task in tasks for launch in task.setup]
        stages = tuple(
            Stage(self._launch(launch), clock.start - first_tick, clock.period)
            for task, clock in zip(tasks, clocks, strict=True)
            for launch in task.launches
        )
        transient = {
            self._buffer(buffer) for buffer, ring in pipeline.rings.items() if ring.transient
        }
        transient |= {
            operand.buffer
            for stage in stages
            for operand in stage.launch.operands
            if operand.access is Access.SCRATCH
        }
        stream = Stream(stages, pipeline.band, group.upward, frozenset(transient))
        return [*setup, stream, *(self._launch(launch) for task in tasks for launch in task.finish)]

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
            if buffer in self._workload.pools:
                stored = replace(stored, pools=self._workload.pools[buffer])
            if buffer.tensor and not self._sharing.is_word_aligned(buffer):
                stored = replace(stored, alignment=buffer.tensor.dtype.size)
            if (owed := self._sharing.owed_alignment(buffer)) > stored.alignment:
                stored = replace(stored, alignment=owed)
            self._stored[buffer] = stored
        return self._stored[buffer]
