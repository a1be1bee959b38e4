"""The best schedules with tiles. They always may spend RAM on speed, as narrow tiles are slow."""

from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter

from snugfit.schedule.groups import Schedule, speed_then_size
from snugfit.schedule.partition import smallest_partition
from snugfit.schedule.tiles.search_space import TiledSpace

_WORTHWHILE = 0.97  # of the peak by rows: tiles that leave more are not worth their flash
_PRECISION = 0.99


class TileSearch:
    def __init__(self, spaces: Sequence[TiledSpace]) -> None:
        self._spaces = spaces
        self._found: dict[tuple[float, float], Schedule | None] = {}

    @cached_property
    def least(self) -> Schedule | None:
        """The lowest peak, whatever the cycles."""
        return min(map(smallest_partition, self._spaces), key=attrgetter("peak"), default=None)

    def within(self, limit: float, most_cycles: float) -> Schedule | None:
        """The fastest whose estimated peak is at most `limit`."""
        key = limit, most_cycles
        if key not in self._found:
            found = (space.fastest(limit, most_cycles) for space in self._spaces)
            self._found[key] = min(filter(None, found), key=speed_then_size, default=None)
        return self._found[key]

    def smallest(self, by_rows: Schedule, most_cycles: float) -> Schedule:
        """Of those that take no more cycles, unless the schedule by rows is nearly as small."""
        if not (best := self.within(int(_WORTHWHILE * by_rows.peak), most_cycles)):
            return by_rows
        too_low = 0
        while too_low < _PRECISION * best.peak and too_low + 1 < best.peak:
            limit = (too_low + best.peak) // 2
            found = self.within(limit, most_cycles)
            best, too_low = (found, too_low) if found else (best, limit)
        return best
