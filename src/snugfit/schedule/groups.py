"""What it costs, in bytes and instructions, to run consecutive jobs as one group."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from snugfit.ir.buffer import Access, Buffer, Kind
from snugfit.schedule.pipeline import Pipeline, periods_of
from snugfit.schedule.sweep import Sweep, sweep_of
from snugfit.schedule.techniques import Technique
from snugfit.schedule.workload import Job, Workload

_MAX_JOBS = 40  # in a group; longer ones hold more in rings than they save
_BANDS = (1, 2, 4)  # narrow images need several rows to fill a kernel's block of pixels
_MAX_BANDS = 1024  # in a sweep; taller images get taller bands
_TICK_COST = 5  # instructions to see whether a stage is due


@dataclass(frozen=True)
class Group:
    """Jobs [start, stop): one alone on whole tensors, or with a `band`, together by rows."""

    start: int
    stop: int
    peak: int
    instructions: float
    band: int | None = None
    upward: bool = False
    overlaps: bool = False  # counts on an output taking over an input's rows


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
        self._work = list(
            accumulate((self._whole(n).instructions for n in range(len(jobs))), initial=0.0)
        )

        by_rows = not workload.techniques.isdisjoint({Technique.STREAMING, Technique.OVERLAP})
        self._sweeps = [sweep_of(job) if by_rows else None for job in jobs]
        self._least_ring: dict[Buffer, int] = {}
        for sweep in filter(None, self._sweeps):
            for buffer, rows in sweep.reads:
                if rows.reach.extent > 1:
                    self._least_ring[buffer] = min(rows.reach.extent, rows.height) * rows.size
        self._earliest = list(accumulate(map(self._barrier, range(len(jobs))), max))
        self._options: dict[tuple[int, int], list[Group]] = {}

    def bounds(self, stop: int) -> list[Group]:
        """For each group that could end at `stop`, shortest first, costs that it cannot beat."""
        longest = _MAX_JOBS if Technique.STREAMING in self.workload.techniques else 1
        first = min(max(self._earliest[stop - 1], stop - longest), stop - 1)
        bounds, rings = [], 0
        for start in range(stop - 1, first - 1, -1):
            for buffer in self.jobs[start].outputs:
                rings += self._least_ring.get(buffer, 0) if self._is_inner(buffer, stop) else 0
            work = self._work[stop] - self._work[start]
            bounds.append(Group(start, stop, self._live[start] + rings, work))
        return bounds

    def options(self, start: int, stop: int) -> list[Group]:
        if (start, stop) not in self._options:
            whole = [self._whole(start)] if stop == start + 1 else []
            self._options[start, stop] = whole + self._streamed(start, stop)
        return self._options[start, stop]

    def first_cut_without(self, buffer: Buffer) -> int:
        """Where the shortest opening group that keeps `buffer` in a ring ends; 1 if none does."""
        for stop in range(self.last_use[buffer] + 1, min(len(self.jobs), _MAX_JOBS) + 1):
            if self.bounds(stop)[-1].start == 0 and self.options(0, stop):
                return stop
        return 1

    def turned(self, group: Group) -> Group | None:
        """The same group swept from the bottom up, if its kernels allow that."""
        launches = (
            launch for s in self._sweeps_of(group.start, group.stop) for launch in s.task.launches
        )
        if any(launch.kernel.ascending for launch in launches):
            return None
        return self._cost(group.start, self.pipeline(group, upward=True), upward=True)

    def pipeline(self, group: Group, upward: bool) -> Pipeline:
        sweeps = self._sweeps_of(group.start, group.stop)
        periods = periods_of(sweeps)
        assert periods is not None
        assert group.band is not None
        inner = {sweep.output for sweep in sweeps if self._is_inner(sweep.output, group.stop)}
        return Pipeline([s.mirrored() if upward else s for s in sweeps], periods, inner, group.band)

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
        return self.last_use[buffer] < stop and buffer not in self.workload.pins

    def _sweeps_of(self, start: int, stop: int) -> list[Sweep]:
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

    def _streamed(self, start: int, stop: int) -> list[Group]:
        sweeps = self._sweeps_of(start, stop)
        periods = periods_of(sweeps) if sweeps else None
        if periods is None:
            return []
        inner = {sweep.output for sweep in sweeps if self._is_inner(sweep.output, stop)}
        scale = -(-max(sweep.height for sweep in sweeps) // _MAX_BANDS)
        return [self._cost(start, Pipeline(sweeps, periods, inner, b * scale)) for b in _BANDS]

    def _cost(self, start: int, pipeline: Pipeline, upward: bool = False) -> Group:
        stop = start + len(pipeline.sweeps)
        born = [sweep for sweep in pipeline.sweeps if sweep.output not in pipeline.rings]
        saved = self._overlap(pipeline, self.dying(start, stop), born)
        peak = self._live[start] + sum(self.workload.room(sweep.output) for sweep in born) - saved
        peak += self._working_set(pipeline)
        return Group(start, stop, peak, _instructions(pipeline), pipeline.band, upward, saved > 0)

    def _overlap(self, pipeline: Pipeline, dying: list[Buffer], born: list[Sweep]) -> int:
        """The bytes that the largest output can share with the largest dying input."""
        room = self.workload.room
        producer = max(born, key=lambda sweep: room(sweep.output))
        if not dying or Technique.OVERLAP not in self.workload.techniques:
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
                if operand.buffer.kind is Kind.SCRATCH and operand.access is Access.WRITE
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
