"""Splits an order of jobs into groups, by shortest paths over the places to cut."""

import heapq
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count

from snugfit.ir.buffer import Buffer
from snugfit.ir.operations import ReadRows
from snugfit.schedule.groups import Bound, Group, Groups


@dataclass(frozen=True)
class Partition:
    costs: Groups
    groups: tuple[Group, ...]

    @property
    def peak(self) -> int:
        return max(group.peak for group in self.groups)

    @property
    def instructions(self) -> float:
        return sum(group.instructions for group in self.groups)

    def orientations(self) -> list["Partition"]:
        """The ways to alternate its sweeps' directions, the most promising first."""
        ways = dict.fromkeys(_orient(self, inputs_low) for inputs_low in (False, True))
        return sorted(ways, key=lambda way: way.peak)


def smallest(costs: Groups) -> Partition:
    found = _Search(costs, lambda score, peak, _: max(score, peak), all_bands=False).run()
    assert found is not None, "without a limit, jobs can always run one by one"
    return found


def fastest(costs: Groups, limit: float) -> Partition | None:
    """The fewest instructions with no group above `limit`."""

    def extend(score: float, peak: int, overhead: float) -> float:
        return score + overhead if peak <= limit else math.inf

    return _Search(costs, extend, all_bands=True).run()


def _orient(partition: Partition, inputs_low: bool) -> Partition:
    """Choose directions so that a chain of overlaps stays in place instead of drifting.

    Sweeping down, an output starts below its input; sweeping up, it ends above. So tensors take
    turns at the two ends of the pool, and each group sweeps towards the end that its input is at.
    """
    costs = partition.costs
    low: dict[Buffer, bool] = {}
    groups = []
    for group in partition.groups:
        jobs = costs.jobs[group.start : group.stop]
        main = next(iter(costs.dying(group.start, group.stop) or jobs[0].inputs), None)
        is_low = low.get(main, inputs_low) if main else inputs_low
        stays = group.band is None and (bool(jobs[0].parts) or main in jobs[0].overwritable)
        turned = costs.turned(group) if group.overlaps and is_low else None
        groups.append(turned or group)
        low |= {buffer: is_low if stays else not is_low for job in jobs for buffer in job.outputs}
    return Partition(costs, tuple(groups))


class _Search:
    """Dijkstra's algorithm. Costing a stream is dear, so it waits until its bound comes up.

    Among equal scores the furthest cut goes first. So where whole tensors are good enough, the
    search runs straight through without costing any stream.
    """

    def __init__(
        self, costs: Groups, extend: Callable[[float, int, float], float], all_bands: bool
    ) -> None:
        """`extend` gives a path's score after a group with that peak and overhead."""
        self._costs = costs
        self._extend = extend
        self._all_bands = all_bands
        self._reached: dict[int, Group | None] = {0: None}
        self._queue: list[tuple[float, int, int, Callable[[], None]]] = []
        self._ticket = count()
        # An input that comes by rows is the first job, and is not to be stored if it need not be.
        first = costs.jobs[0]
        streamed = isinstance(first.task.operator.operation, ReadRows)
        self._first_cut = costs.first_cut_without(first.outputs[0]) if streamed else 1

    def run(self) -> Partition | None:
        self._leave(0, 0)
        while len(self._costs.jobs) not in self._reached:
            if not self._queue:
                return None
            heapq.heappop(self._queue)[-1]()
        groups, cut = [], len(self._costs.jobs)
        while group := self._reached[cut]:
            groups.append(group)
            cut = group.start
        return Partition(self._costs, tuple(reversed(groups)))

    def _defer(self, score: float, cut: int, action: Callable[[], None]) -> None:
        if score < math.inf:
            heapq.heappush(self._queue, (score, -cut, next(self._ticket), action))

    def _leave(self, start: int, score: float) -> None:
        if start < len(self._costs.jobs):
            self._offer(self._costs.whole(start), score)
            self._lengthen(start, score, self._costs.bounds(start))

    def _lengthen(self, start: int, score: float, bounds: Iterator[Bound]) -> None:
        bound = next(bounds, None)
        if bound is None:
            return
        if bound.stop not in self._reached:
            own = self._extend(score, max(bound.peak, bound.left), bound.overhead)
            self._defer(own, start, partial(self._cost, start, bound.stop, score))
        longer = self._extend(score, bound.peak, bound.overhead)
        self._defer(longer, start, partial(self._lengthen, start, score, bounds))

    def _cost(self, start: int, stop: int, score: float) -> None:
        if stop not in self._reached:
            for group in self._costs.streams(start, stop):
                if self._offer(group, score) == math.inf or not self._all_bands:
                    break  # larger bands only take more room

    def _offer(self, group: Group, score: float) -> float:
        score = self._extend(score, group.peak, group.overhead)
        if group.stop >= self._first_cut:
            self._defer(score, group.stop, partial(self._reach, group, score))
        return score

    def _reach(self, group: Group, score: float) -> None:
        if group.stop not in self._reached:
            self._reached[group.stop] = group
            self._leave(group.stop, score)
