"""Offers a workload's schedules: the fastest, the smallest, and those between."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property

from snugfit.schedule import partition
from snugfit.schedule.groups import Groups
from snugfit.schedule.order import delay_views, lowest_peak_order
from snugfit.schedule.partition import Partition
from snugfit.schedule.techniques import Technique
from snugfit.schedule.workload import Job, Workload

# Saving RAM may add 15% to the instructions; the rest of that is left for the estimate's error.
_MAX_SLOWDOWN = 1.12
_FRONTIER_STEP = 0.98  # each point of the trade-off has at most this share of the last one's RAM


class Scheduler:
    def __init__(self, forms: Iterable[Workload]) -> None:
        """`forms` are ways to compute the same thing. Each schedule is of one of them."""
        self._orders = [Groups(form, order) for form in forms for order in _orders(form)]

    @cached_property
    def least_peak(self) -> int:
        return min(smallest.peak for smallest in self._smallest)

    @cached_property
    def fastest(self) -> Partition:
        found = (partition.fastest(order, math.inf) for order in self._orders)
        return min(filter(None, found), key=_speed_then_size)

    def frugal(self) -> Partition:
        """The least RAM that costs few more instructions than the fastest schedule."""
        allowance = _MAX_SLOWDOWN * self.fastest.instructions

        def affordable(limit: int) -> bool:
            return self.within(limit).instructions <= allowance

        limits = range(self.least_peak, self.fastest.peak + 1)
        if affordable(self.least_peak):
            return self.within(self.least_peak)
        return self.within(limits[bisect_left(limits, True, key=affordable)])

    def within(self, limit: int) -> Partition:
        """The fastest schedule whose estimated peak is at most `limit`, or else the smallest."""
        limit = max(limit, self.least_peak)
        # Bounds tighten as groups are costed, and may come to hide the smallest schedule.
        found = (partition.fastest(s.costs, limit) or s for s in self._smallest if s.peak <= limit)
        return min(found, key=_speed_then_size)

    def frontier(self, limit: int) -> Iterator[Partition]:
        """Ever smaller and slower schedules, from the fastest within `limit` to the smallest."""
        yield (found := self.within(limit))
        while found.peak > self.least_peak:
            yield (found := self.within(int(found.peak * _FRONTIER_STEP)))

    @cached_property
    def _smallest(self) -> list[Partition]:
        return list(map(partition.smallest, self._orders))


def _orders(workload: Workload) -> Iterable[tuple[Job, ...]]:
    if Technique.ORDER not in workload.techniques:
        return [workload.jobs]
    # The file's order stays in the running: it may be worse whole, but better streamed.
    return dict.fromkeys(map(delay_views, (lowest_peak_order(workload), workload.jobs)))


def _speed_then_size(schedule: Partition) -> tuple[int, int]:
    return round(schedule.instructions), schedule.peak
