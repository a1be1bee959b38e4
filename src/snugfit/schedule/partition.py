"""Splits an order of operators into groups, by shortest paths over the places to cut."""

import heapq
import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

from snugfit.ir.operations import ReadRows
from snugfit.schedule.groups import Group, Schedule
from snugfit.schedule.search_space import Bound, SearchSpace


def smallest_partition(space: SearchSpace) -> Schedule:
    found = _ShortestPath(space, lambda score, peak, _: max(score, peak), all_bands=False).run()
    assert found is not None, "without a limit, operators can always run one by one"
    return found


def fastest_partition(space: SearchSpace, limit: float) -> Schedule | None:
    """The fewest instructions with no group above `limit`."""

    def extend(score: float, peak: int, overhead: float) -> float:
        return score + overhead if peak <= limit else math.inf

    return _ShortestPath(space, extend, all_bands=True).run()


class _ShortestPath:
    """Dijkstra's algorithm. Costing a stream is dear, so it waits until its bound comes up.

    Among equal scores the furthest cut goes first. So where whole tensors are good enough, the
    search runs straight through without costing any stream.
    """

    def __init__(
        self, space: SearchSpace, extend: Callable[[float, int, float], float], all_bands: bool
    ) -> None:
        """`extend` gives a path's score after a group with that peak and overhead."""
        self._space = space
        self._end = len(space.order.operators)
        self._extend = extend
        self._all_bands = all_bands
        self._reached: dict[int, Group | None] = {0: None}
        self._queue: list[tuple[float, int, int, Callable[[], None]]] = []
        self._ticket = count()
        # The first operator reads any streamed input, which is stored whole only if it must be.
        first = space.order.operators[0]
        streamed = isinstance(first.operator.operation, ReadRows)
        self._first_cut = space.first_cut_without(first.outputs[0]) if streamed else 1

    def run(self) -> Schedule | None:
        self._leave(0, 0)
        while self._end not in self._reached:
            if not self._queue:
                return None
            heapq.heappop(self._queue)[-1]()
        groups, cut = [], self._end
        while group := self._reached[cut]:
            groups.append(group)
            cut = group.start
        return Schedule(self._space.order, tuple(reversed(groups)))

    def _defer(self, score: float, cut: int, action: Callable[[], None]) -> None:
        if score < math.inf:
            heapq.heappush(self._queue, (score, -cut, next(self._ticket), action))

    def _leave(self, start: int, score: float) -> None:
        if start < self._end:
            for group in self._space.wholes[start]:
                self._offer(group, score)
            self._lengthen(start, score, self._space.bounds(start))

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
            for group in self._space.streams(start, stop):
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
