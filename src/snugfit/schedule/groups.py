"""What it costs, in bytes and instructions, to run consecutive jobs as one group."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from snugfit.ir.buffer import Access, Buffer, BufferKind
from snugfit.schedule.pipeline import Pipeline, periods_of
from snugfit.schedule.sweep import Sweep, sweeps_of
from snugfit.schedule.techniques import Technique
from snugfit.schedule.workload import Job, Workload

_MAX_JOBS = 40  # in a group; longer ones hold more in rings than they save
_BANDS = (1, 2, 4)  # narrow images need several rows to fill a kernel's block of pixels
_MAX_BANDS = 1024  # in a sweep; taller images get taller bands
# Stages that the search may cost. Past that, it considers only short new groups.
_BUDGET, _BUDGET_PER_JOB, _SHORT = 15_000, 5, 2
_TICK_COST = 5  # instructions to see whether a stage is due


@dataclass(frozen=True)
class Group:
    """Jobs [start, stop): one alone on whole tensors, or with a `band`, together by rows."""

    start: int
    stop: int
    peak: int
    instructions: float
    overhead: float = 0  # the part of them that comes from running by rows
    band: int | None = None
    upward: bool = False
    overlaps: bool = False  # counts on an output taking over an input's rows


class Bound(NamedTuple):
    """Costs that the stream ending at `stop` cannot beat. Longer streams cannot either."""

    stop: int
    peak: int
    left: int  # bytes live after it, which binds only this stream's peak
    overhead: float


class Groups:
    """The groups that one order of jobs allows."""

    def __init__(self, workload: Workload, jobs: Sequence[Job]) -> None:
        self.workload = workload
        self.jobs = jobs
        self.last_use = dict.fromkeys(workload.inputs, 0)
        for position, job in enumerate(jobs):
            self.last_use |= dict.fromkeys(job.inputs + job.outputs, position)
        self.last_use |= dict.fromkeys(workload.lasting, len(jobs))
        self._released: dict[Buffer, int] = {}  # a storage's last use, through any view
        for buffer, position in self.last_use.items():
            storage = workload.storage(buffer)
            self._released[storage] = max(self._released.get(storage, 0), position)

        self._producer = {b: position for position, job in enumerate(jobs) for b in job.outputs}
        change = [0] * (len(jobs) + 2)
        for storage, released in self._released.items():
            change[self._producer.get(storage, -1) + 1] += workload.room(storage)
            change[released + 1] -= workload.room(storage)
        self._live = list(accumulate(change))  # just before each job
        self._wholes = [self._whole(position) for position in range(len(jobs))]

        by_rows = not workload.techniques.isdisjoint({Technique.STREAMING, Technique.OVERLAP})
        self._sweeps = sweeps_of(jobs) if by_rows else [None] * len(jobs)
        self._least_ring: dict[Buffer, int] = {}
        for sweep in filter(None, self._sweeps):
            for buffer, rows in sweep.reads:
                if rows.reach.extent > 1:
                    self._least_ring[buffer] = min(rows.reach.extent, rows.height) * rows.size
        self._earliest = list(accumulate(map(self._barrier, range(len(jobs))), max))
        self._streams: dict[tuple[int, int, int], Group | None] = {}
        self._held: dict[int, dict[int, int]] = defaultdict(dict)  # in rings, by start and stop
        self._budget = _BUDGET + _BUDGET_PER_JOB * len(jobs)
        self._overheads = [_least_overhead(sweep) if sweep else 0 for sweep in self._sweeps]

    def whole(self, position: int) -> Group:
        return self._wholes[position]

    def bounds(self, start: int) -> Iterator[Bound]:
        """One for each stream that could begin at `start`, shortest first."""
        longest = _MAX_JOBS if Technique.STREAMING in self.workload.techniques else 1
        rings, overhead = 0, 0.0
        for stop in range(start + 1, min(start + longest, len(self.jobs)) + 1):
            if self._sweeps[stop - 1] is None or self._earliest[stop - 1] > start:
                return
            for buffer in self.jobs[stop - 1].inputs:
                if self._producer.get(buffer, -1) >= start and self._is_inner(buffer, stop):
                    rings += self._least_ring.get(buffer, 0)
            rings = max(rings, self._held[start].get(stop - 1, 0))
            overhead += self._overheads[stop - 1]
            yield Bound(stop, self._live[start] + rings, self._live[stop], overhead)

    def streams(self, start: int, stop: int) -> Iterator[Group]:
        """The ways to run the jobs by rows, in ever larger bands, each costed when asked for."""
        for band in _BANDS:
            key = start, stop, band
            if key not in self._streams:
                if self._budget < 0 and stop - start > _SHORT:
                    return
                self._budget -= stop - start
                self._streams[key] = self._stream(start, stop, band)
            if (group := self._streams[key]) is None:
                return
            yield group

    def first_cut_without(self, buffer: Buffer) -> int:
        """Where the shortest opening group that keeps `buffer` in a ring ends; 1 if none does."""
        stops = (bound.stop for bound in self.bounds(0) if self._is_inner(buffer, bound.stop))
        return next((stop for stop in stops if any(self.streams(0, stop))), 1)

    def turned(self, group: Group) -> Group | None:
        """The same group swept from the bottom up, if its kernels allow that."""
        launches = (
            launch
            for s in self._sweeps_between(group.start, group.stop)
            for launch in s.task.launches
        )
        if any(launch.kernel.ascending for launch in launches):
            return None
        return self._cost(group.start, self.pipeline(group, upward=True), upward=True)

    def pipeline(self, group: Group, upward: bool) -> Pipeline:
        pipeline = self._pipeline(group.start, group.stop, group.band or 1, upward)
        assert pipeline is not None, "the group was costed from this very pipeline"
        return pipeline

    def dying(self, start: int, stop: int) -> list[Buffer]:
        """The group's inputs whose memory is free after it, largest first."""
        workload = self.workload
        read = dict.fromkeys(buffer for job in self.jobs[start:stop] for buffer in job.inputs)
        freed = (
            buffer
            for buffer in read
            if self._producer.get(buffer, -1) < start
            and self._released[workload.storage(buffer)] < stop
            and workload.room(workload.storage(buffer))
        )
        return sorted(freed, key=workload.room, reverse=True)

    def _is_inner(self, buffer: Buffer, stop: int) -> bool:
        read_within = self._producer.get(buffer, -1) < self.last_use[buffer] < stop
        return read_within and buffer not in self.workload.pins

    def _sweeps_between(self, start: int, stop: int) -> list[Sweep]:
        return list(filter(None, self._sweeps[start:stop]))

    def _barrier(self, position: int) -> int:
        """No stream that includes this job starts before the result."""
        sweep = self._sweeps[position]
        if sweep is None:
            return position + 1
        made = (self._producer[b] for b in self.jobs[position].inputs if b in self._producer)
        blocked = (n for n in made if not ((by := self._sweeps[n]) and sweep.follows(by)))
        return max(blocked, default=-1) + 1

    def _whole(self, position: int) -> Group:
        job, workload, live = self.jobs[position], self.workload, self._live[position]
        if job.parts:
            return Group(position, position + 1, live, 0)
        in_place = not set(job.overwritable).isdisjoint(self.dying(position, position + 1))
        born = 0 if in_place else sum(map(workload.room, job.outputs))
        peak = live + born + job.scratch
        return Group(position, position + 1, peak, job.instructions)

    def _stream(self, start: int, stop: int, band: int) -> Group | None:
        scale = -(-max(sweep.height for sweep in self._sweeps_between(start, stop)) // _MAX_BANDS)
        pipeline = self._pipeline(start, stop, band * scale, upward=False)
        if pipeline is None:
            return None
        carried = (ring.size for ring in pipeline.rings.values() if not ring.transient)
        self._held[start].setdefault(stop, sum(carried))
        return self._cost(start, pipeline, upward=False)

    def _pipeline(self, start: int, stop: int, band: int, upward: bool) -> Pipeline | None:
        sweeps = self._sweeps_between(start, stop)
        periods = periods_of(sweeps)
        if periods is None:
            return None
        inner = {sweep.output for sweep in sweeps if self._is_inner(sweep.output, stop)}
        return Pipeline([s.mirrored() if upward else s for s in sweeps], periods, inner, band)

    def _cost(self, start: int, pipeline: Pipeline, upward: bool) -> Group:
        stop = start + len(pipeline.sweeps)
        born = [sweep for sweep in pipeline.sweeps if sweep.output not in pipeline.rings]
        saved = self._overlap(pipeline, self.dying(start, stop), born)
        peak = self._live[start] + sum(self.workload.room(sweep.output) for sweep in born) - saved
        peak += self._working_set(pipeline)
        work = sum(group.instructions for group in self._wholes[start:stop])
        overhead = max(_instructions(pipeline) - work, sum(self._overheads[start:stop]))
        return Group(start, stop, peak, work + overhead, overhead, pipeline.band, upward, saved > 0)

    def _overlap(self, pipeline: Pipeline, dying: list[Buffer], born: list[Sweep]) -> int:
        """The bytes that the largest output can share with the largest dying input."""
        room = self.workload.room
        producer = max(born, key=lambda sweep: room(sweep.output))
        if not dying or Technique.OVERLAP not in self.workload.techniques:
            return 0
        if not self.workload.may_overlap(producer.output, dying[0]):
            return 0
        lead = pipeline.lead(dying[0], producer)
        return 0 if lead is None else max(min(room(producer.output) - lead, room(dying[0])), 0)

    def _working_set(self, pipeline: Pipeline) -> int:
        """Rings and accumulators, and the most that one stage needs of what stages can share."""
        workload = self.workload
        held = most = 0
        passing: dict[Buffer, int] = {}
        for sweep in pipeline.sweeps:
            ring = pipeline.rings.get(sweep.output)
            if ring and ring.transient:
                passing[sweep.output] = workload.padded(ring.size)
            elif ring:
                held += workload.padded(ring.size)
            accumulators = sum(
                workload.room(operand.buffer)
                for launch in sweep.task.setup
                for operand in launch.operands
                if operand.buffer.kind is BufferKind.SCRATCH and operand.access is Access.WRITE
            )
            held += accumulators
            scratch = workload.scratch(sweep.task.launches) - accumulators
            most = max(most, sum(passing.values()) + scratch)
            passing = {b: n for b, n in passing.items() if pipeline.last_reader(b) is not sweep}
        return held + most


def _instructions(pipeline: Pipeline) -> float:
    total, starts, ends = 0.0, [], []
    for sweep in pipeline.sweeps:
        task, clock = sweep.task, pipeline.clocks[sweep.output]
        bands, rest = divmod(sweep.height, pipeline.band)
        for launch in task.launches:
            total += bands * launch.kernel.cost(pipeline.band)
            total += launch.kernel.cost(rest) if rest else 0
        total += sum(launch.kernel.cost(launch.height) for launch in task.setup + task.finish)
        starts.append(clock.start)
        ends.append(clock.start + bands * clock.period + 1)
    return total + _TICK_COST * len(pipeline.sweeps) * (max(ends) - min(starts))


def _least_overhead(sweep: Sweep) -> float:
    """Even in the largest bands, a stage is asked on each tick whether it is due."""
    return _TICK_COST * min(sweep.height, _MAX_BANDS // 2) / _BANDS[-1]
