"""The best schedules that go by whole rows, over all the forms and orders of a graph."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property

from snugfit.schedule.groups import Schedule, speed_then_size
from snugfit.schedule.partition import fastest_partition, smallest_partition
from snugfit.schedule.search_space import SearchSpace


class RowSearch:
    def __init__(self, spaces: Sequence[SearchSpace]) -> None:
        self.spaces = spaces
        operators = (each for space in spaces for each in space.order.operators)
        self.can_spend = any(each.most_saved for each in operators)
        self._found: dict[tuple[float, bool], Schedule] = {}

    @cached_property
    def fastest(self) -> Schedule:
        """Of those that spend no RAM on speed."""
        found = (fastest_partition(space, math.inf) for space in self.spaces)
        return min(filter(None, found), key=speed_then_size)

    @cached_property
    def smallest_of_each(self) -> list[Schedule]:
        """For each form and order, whatever the cycles."""
        return list(map(smallest_partition, self.spaces))

    @cached_property
    def least_peak(self) -> int:
        return min(smallest.peak for smallest in self.smallest_of_each)

    def within(self, limit: float, *, spend: bool = False) -> Schedule:
        """The fastest whose estimated peak is at most `limit`, or else the smallest."""
        limit, spend = key = max(limit, self.least_peak), spend and self.can_spend
        if key not in self._found:
            # Bounds tighten as groups are costed, and may come to hide the smallest schedule.
            found = (
                fastest_partition(space, limit, spend=spend) or smallest
                for space, smallest in zip(self.spaces, self.smallest_of_each, strict=True)
                if smallest.peak <= limit
            )
            self._found[key] = min(found, key=speed_then_size)
        return self._found[key]

    def smallest(self, most_cycles: float) -> Schedule:
        """Of those that take no more cycles, of which the fastest must be one."""

        def will_do(limit: int) -> bool:
            return self.within(limit).cycles <= most_cycles

        # The answer is mostly near the least peak, and loose limits are the dearest to search.
        limits = range(self.least_peak, self.least_peak + 1)
        while not will_do(limits[-1]):
            limits = range(limits.stop, limits.stop + max(2 * len(limits), limits.stop // 64))
        return self.within(limits[bisect_left(limits, True, key=will_do)])
