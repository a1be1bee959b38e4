"""Offers a graph's schedules: the fastest, the smallest, and those between."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from functools import cached_property
from operator import attrgetter

from snugfit.ir.graph import Graph
from snugfit.ir.program import Function
from snugfit.schedule.assembly import assemble
from snugfit.schedule.boundary import Boundary
from snugfit.schedule.control import Routine, control_flow
from snugfit.schedule.groups import Schedule
from snugfit.schedule.liveness import Order
from snugfit.schedule.lowered import LoweredGraph
from snugfit.schedule.lowerer import Lowerer
from snugfit.schedule.order import delay_views, lowest_peak_order
from snugfit.schedule.partition import fastest_partition, smallest_partition
from snugfit.schedule.search_space import SearchSpace
from snugfit.schedule.techniques import Technique
from snugfit.schedule.tiles.lowering import TileLowerer
from snugfit.schedule.tiles.search_space import TiledSpace

MAX_SLOWDOWN = 1.12  # in estimated cycles, that saving RAM may cost by default
_FRONTIER_STEP = 0.98  # each point of the trade-off has at most this share of the last one's RAM
_TILED_STEP = 0.97  # the same among schedules with tiles, which take longer to find
_WORTH_TILES = 0.97  # by default, tiles must save more than this leaves: they take flash


class Scheduler:
    def __init__(
        self,
        forms: Sequence[Graph],
        lowerer: Lowerer,
        boundary: Boundary,
        techniques: Set[Technique],
        *,
        saves_ram: bool,
    ) -> None:
        """`forms` are graphs with the same inputs, outputs and results. A schedule is of one.

        Each subgraph gets one schedule: the `economical` one if `saves_ram`, and else the fastest.
        """

        def routine(name: str, subgraph: Graph) -> Routine:
            ports = subgraph.inputs + subgraph.outputs
            if not subgraph.operators:
                return Routine(Function(name, tuple(lowerer[port] for port in ports), ()), 0, 0)
            inner = replace(boundary, borrowed=set(ports), preserved=set(), pins={}, nested=True)
            # The planner overlaps only at the top level, where a stream runs exactly once. And
            # only there is it known whether tiles would lower the model's peak.
            allowed = techniques - {Technique.OVERLAP, Technique.TILES}
            scheduler = Scheduler([subgraph], lowerer, inner, allowed, saves_ram=saves_ram)
            chosen = scheduler.economical() if saves_ram else scheduler.fastest
            return Routine(assemble(name, chosen).function, chosen.peak, chosen.cycles)

        self.costs = lowerer.costs
        self._spaces: list[SearchSpace] = []
        for form in forms:
            control = {op: control_flow(op, routine) for op in form.operators if op.subgraphs}
            graph = LoweredGraph(form, lowerer, boundary, techniques, control)
            self._spaces += map(SearchSpace, _orders(graph))
        operators = (each for space in self._spaces for each in space.order.operators)
        self.can_spend = any(each.most_saved for each in operators)
        self._lowerer, self._boundary = lowerer, boundary
        self._may_tile = {Technique.STREAMING, Technique.TILES} <= techniques
        self._by_rows: dict[tuple[float, bool], Schedule] = {}
        self._in_tiles: dict[tuple[float, float], Schedule | None] = {}

    @cached_property
    def least_peak(self) -> int:
        return min([self._least_by_rows, *(each.peak for each in self._smallest_in_tiles)])

    @cached_property
    def fastest(self) -> Schedule:
        """Of those that spend no RAM on speed."""
        found = (fastest_partition(space, math.inf) for space in self._spaces)
        return min(filter(None, found), key=_speed_then_size)

    def economical(self) -> Schedule:
        """The least RAM that costs few more cycles than the fastest schedule."""
        best, most_cycles = self._economical_by_rows, MAX_SLOWDOWN * self.fastest.cycles
        too_low, limit = float(self._ports), _WORTH_TILES * best.peak
        while too_low < limit and too_low < _TILED_STEP * best.peak:
            if found := self._tiled(int(limit), most_cycles):
                best = found
            else:
                too_low = limit
            limit = min((too_low + best.peak) / 2, _TILED_STEP * best.peak)
        return best

    def is_affordable(self, schedule: Schedule) -> bool:
        return schedule.cycles <= MAX_SLOWDOWN * self.fastest.cycles

    def affords(self, limit: float) -> bool:
        """Whether an affordable schedule keeps within the limit."""
        most_cycles = MAX_SLOWDOWN * self.fastest.cycles
        return self._economical_by_rows.peak <= limit or bool(self._tiled(limit, most_cycles))

    def reaches(self, limit: float) -> bool:
        """Whether any schedule does."""
        return self._least_by_rows <= limit or self.least_peak <= limit

    def within(self, limit: float, *, spend: bool = False) -> Schedule:
        """The fastest schedule whose estimated peak is at most `limit`, or else the smallest.

        With `spend`, it may take candidates that spend RAM on speed. One with tiles always may,
        since narrow slices are too slow to be a default.
        """
        found = self._within_by_rows(limit, spend)
        if found.peak <= limit and self.is_affordable(found):
            return found
        tiled = self._tiled(limit, found.cycles if found.peak <= limit else math.inf)
        if tiled or found.peak <= max(limit, self.least_peak):
            return tiled or found
        # Bounds tighten as groups are costed, and may come to hide the smallest schedule.
        smallest = min(self._smallest_in_tiles, key=attrgetter("peak"))
        return self._tiled(smallest.peak, smallest.cycles) or smallest

    def frontier(self, limit: float, *, spend: bool = False) -> Iterator[Schedule]:
        """Ever smaller and slower schedules, from the fastest within `limit` to the smallest."""
        yield (found := self.within(limit, spend=spend))
        while found.peak > self._least_by_rows:
            limit = max(int(found.peak * _FRONTIER_STEP), self._least_by_rows)
            yield (found := self.within(limit, spend=spend))
        while found.peak > self.least_peak:
            yield (found := self.within(int(found.peak * _TILED_STEP), spend=spend))

    @cached_property
    def smallest_of_each(self) -> list[Schedule]:
        """For each form and order, by whole rows and whatever the cycles."""
        return list(map(smallest_partition, self._spaces))

    @cached_property
    def _least_by_rows(self) -> int:
        return min(smallest.peak for smallest in self.smallest_of_each)

    @cached_property
    def _economical_by_rows(self) -> Schedule:
        def affordable(limit: int) -> bool:
            return self.is_affordable(self._within_by_rows(limit))

        # The answer is mostly near the least peak, and loose limits are the dearest to search.
        limits = range(self._least_by_rows, self._least_by_rows + 1)
        while not affordable(limits[-1]):
            limits = range(limits.stop, limits.stop + max(2 * len(limits), limits.stop // 64))
        return self._within_by_rows(limits[bisect_left(limits, True, key=affordable)])

    def _within_by_rows(self, limit: float, spend: bool = False) -> Schedule:
        limit, spend = key = max(limit, self._least_by_rows), spend and self.can_spend
        if key not in self._by_rows:
            # Bounds tighten as groups are costed, and may come to hide the smallest schedule.
            found = (
                fastest_partition(space, limit, spend=spend) or smallest
                for space, smallest in zip(self._spaces, self.smallest_of_each, strict=True)
                if smallest.peak <= limit
            )
            self._by_rows[key] = min(found, key=_speed_then_size)
        return self._by_rows[key]

    @cached_property
    def _ports(self) -> int:
        """The bytes that are live as a run starts or ends, below which no schedule goes."""
        live = self._spaces[0].order.live
        return max(live[0], live[-2])

    @cached_property
    def _tiled_spaces(self) -> list[TiledSpace]:
        """Only of the orders that do best by rows, since this search is dear."""
        if not self._may_tile or self._ports == self._least_by_rows:
            return []
        best = self._economical_by_rows, min(self.smallest_of_each, key=attrgetter("peak"))
        return [
            TiledSpace(space, TileLowerer(space.order.graph, self._lowerer, self._boundary))
            for space in self._spaces
            if any(schedule.order is space.order for schedule in best)
        ]

    @cached_property
    def _smallest_in_tiles(self) -> list[Schedule]:
        return list(map(smallest_partition, self._tiled_spaces))

    def _tiled(self, limit: float, most_cycles: float) -> Schedule | None:
        key = limit, most_cycles
        if key not in self._in_tiles:
            found = (space.fastest(limit, most_cycles) for space in self._tiled_spaces)
            self._in_tiles[key] = min(filter(None, found), key=_speed_then_size, default=None)
        return self._in_tiles[key]


def _orders(graph: LoweredGraph) -> Iterable[Order]:
    if Technique.ORDER not in graph.techniques:
        return [Order(graph, graph.operators)]
    # The file's order stays in the running: it may be worse whole, but better streamed.
    distinct = dict.fromkeys(map(delay_views, (lowest_peak_order(graph), graph.operators)))
    return [Order(graph, operators) for operators in distinct]


def _speed_then_size(schedule: Schedule) -> tuple[int, int]:
    return round(schedule.cycles), schedule.peak
