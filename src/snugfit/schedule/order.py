"""Finds the order of jobs with the fewest bytes live at its peak.

What is live depends only on the set of jobs done, so the search goes through those sets by size,
keeping the best way to reach each. That is exact until a level has more sets than the budget
allows; from there on it keeps the most promising, as a beam.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from snugfit.ir.buffer import Buffer
from snugfit.schedule.workload import Job, Workload

_BUDGET = 20_000  # states expanded, beyond a couple for each job
_WIDEST = 2_000  # states kept on a level
_CHOICES = 6  # ready jobs tried from each end of the file: the oldest, and their latest readers


class _State(NamedTuple):
    peak: int
    live: int
    done: int  # sets of jobs are bit masks
    ready: int
    job: int = -1  # the last one done
    before: "_State | None" = None


def lowest_peak_order(workload: Workload) -> tuple[Job, ...]:
    """The file's own order wins ties."""
    search = _OrderSearch(workload)
    as_filed = search.start
    for job in range(len(workload.jobs)):
        as_filed = search.after(as_filed, job)

    level, budget = [search.start], _BUDGET
    for remaining in range(len(workload.jobs), 0, -1):
        reached: dict[int, _State] = {}
        for state in level:
            for job in _choices(state.ready):
                budget -= 1
                new = search.after(state, job)
                if new.peak < reached.get(new.done, as_filed).peak:
                    reached[new.done] = new
        if not reached:
            return workload.jobs
        width = min(max(budget // min(remaining * 4, 256), 2), _WIDEST)
        level = sorted(reached.values(), key=search.promise)[:width]

    order, last = [], level[0]
    while last.before is not None:
        order.append(workload.jobs[last.job])
        last = last.before
    return tuple(reversed(order))


def delay_views(order: Sequence[Job]) -> tuple[Job, ...]:
    """A view costs nothing, so it can wait for its first reader instead of splitting a stream."""
    waiting: dict[Buffer, Job] = {}
    result = []
    for job in order:
        if job.parts:
            waiting[job.outputs[0]] = job
            continue
        path = [job]
        while path:
            needed = next((buffer for buffer in path[-1].inputs if buffer in waiting), None)
            if needed:
                path.append(waiting.pop(needed))
            else:
                result.append(path.pop())
    return (*result, *waiting.values())


class _OrderSearch:
    def __init__(self, workload: Workload) -> None:
        self._workload = workload
        jobs, storage = workload.jobs, workload.storage
        producers = {buffer: n for n, job in enumerate(jobs) for buffer in job.outputs}
        needs = [{producers[b] for b in job.inputs if b in producers} for job in jobs]
        effects = [n for n, job in enumerate(jobs) if job.task.operator.has_effects]
        for earlier, later in pairwise(effects):
            needs[later].add(earlier)
        self._enables = defaultdict(list)
        self._users: defaultdict[Buffer, int] = defaultdict(int)
        for number, job in enumerate(jobs):
            for earlier in needs[number]:
                self._enables[earlier].append(number)
            for buffer in job.inputs + job.outputs:
                self._users[storage(buffer)] |= 1 << number
        self._needs = [sum(1 << earlier for earlier in own) for own in needs]
        self._lasting = set(map(storage, workload.lasting))

        inputs = sum(map(workload.room, workload.inputs))
        live = sum(workload.room(b) for b in workload.inputs if not self._dead(b, 0))
        ready = sum(1 << number for number, own in enumerate(needs) if not own)
        self.start = _State(inputs, live, 0, ready)
        # No order goes below this, so lower peaks on the way are no reason to prefer a state.
        self._floor = max(
            (sum(map(workload.room, job.inputs)) for job in jobs if not job.parts), default=0
        )

    def promise(self, state: _State) -> tuple[int, int]:
        return max(state.peak, self._floor), state.live

    def after(self, state: _State, number: int) -> _State:
        workload, done = self._workload, state.done | 1 << number
        job = workload.jobs[number]
        used = set(map(workload.storage, job.inputs + job.outputs))
        dying = {buffer for buffer in used if self._dead(buffer, done)}
        born = sum(workload.room(b) for b in job.outputs if workload.storage(b) is b)
        in_place = job.parts or any(workload.storage(b) in dying for b in job.overwritable)
        peak = state.live + (0 if in_place else born + job.scratch)
        ready = state.ready ^ 1 << number
        for later in self._enables[number]:
            if done & self._needs[later] == self._needs[later]:
                ready |= 1 << later
        live = state.live + born - sum(map(workload.room, dying))
        return _State(max(state.peak, peak), live, done, ready, number, state)

    def _dead(self, buffer: Buffer, done: int) -> bool:
        users = self._users[buffer]
        return buffer not in self._lasting and users & done == users


def _choices(ready: int) -> Iterator[int]:
    for turn in range(min(ready.bit_count(), 2 * _CHOICES)):
        job = (ready & -ready if turn < _CHOICES else ready).bit_length() - 1
        yield job
        ready ^= 1 << job
